# overlap, against llvm-profdata and where that is wrong.

load helpers
load instr

setup() {
    common_setup
    require "$PROFDATA" "$CLANG" python3
}

# assert_as_peer instr|sample BASE TEST
assert_as_peer() {
    run -0 "$TESTS/tools/check-overlap" "$PROFDATA" "$@"
    assert [ "$output" -gt 20 ]
}

# assert_metrics 'METRIC FRACTION'...: after `run overlap --tsv`.
assert_metrics() {
    local metric value
    for pair; do
        read -r metric value <<<"$pair"
        assert_line "$(printf '%s\t%.8f' "$metric" "$value")"
    done
}

assert_all_whole() {
    assert [ "${#lines[@]}" -ge 3 ]
    assert_equal "$(cut -f 2 <<<"$output" | sort -u)" 1.00000000
}

# The report, with single spaces.
report() {
    overlap "$@" | sed 's/^ *//; s/  */ /g'
}

@test "every figure on random profiles is llvm-profdata's, symmetric, and within 0 to 1" {
    for kind in instr samples probes contexts; do
        random_profile "$kind" 7 1 >base
        random_profile "$kind" 7 2 >./test
        assert_as_peer "$([[ $kind == instr ]] && echo instr || echo sample)" base test
        overlap --tsv base test >forth
        ingest test | overlap --tsv - <(ingest base | sort) | same_as forth
        awk -F '\t' '!($2 >= 0 && $2 <= 1) { exit 1 }' forth
        run -0 overlap --tsv base base
        assert_all_whole
    done
}

@test "every figure on real instrumentation profiles is llvm-profdata's" {
    assert_as_peer instr "$(value_profiles)".[12]
    assert_as_peer instr "$(image_profiles)".[12]
}

@test "every figure on real sample profiles is llvm-profdata's" {
    binary=$(workload image line)
    profpipe -b "$binary" -o base "$(recording image line).data"
    profpipe -b "$binary" --no-stacks -o test "$(recording image line stacks).data"
    assert_as_peer sample base test
}

@test "functions that are mismatched or in one profile are reported for both sides" {
    stream_file base 'counters f 1 2 30,30' 'counters edited 1 1 10' 'counters _Z3oldi 1 1 30'
    stream_file test 'counters f 1 2 10,70' 'counters edited 2 1 15' 'counters new 1 1 5'
    run -0 report --unmatched base test
    assert_line "edge 40.000% 100 100"
    assert_line "matched 1"
    assert_line "mismatched in base 1 10.000%"
    assert_line "mismatched in test 1 15.000%"
    assert_line "only in base 1 30.000%"
    assert_line "only in test 1 5.000%"
    assert_line "edge 0.000% 30 0 old(int) (only in base, hash 1, 1 counters)"
    refute_line --partial "f (matched"
}

@test "functions are listed by text, wildcards, demangled name and count" {
    stream_file base 'counters _ZN1A1fEi 1 2 30,30' 'counters g 1 1 10' 'icall g 1 0 h 4'
    stream_file test 'counters _ZN1A1fEi 1 2 20,60' 'counters g 1 1 15' 'icall g 1 0 h 8'
    for option in --function=1A1f '--function=A::*(int)' --function=A::f --value-cutoff=60; do
        run -0 overlap --tsv "$option" base test
        assert_metrics 'edge:_ZN1A1fEi 0.75'
        refute_line --partial :g
    done
    run -0 overlap --tsv --function g base test
    assert_metrics 'edge:g 1' 'indirect-call:g 1'
    run -0 --separate-stderr overlap --function absent base test
    assert_diagnostic "no function's name fits"
}

@test "a supplemented profile overlaps itself wholly" {
    random_profile instr 1 1 >counted
    random_profile samples 1 2 | supplement counted - 2>/dev/null | emit -o marked
    ingest marked | grep -c '^mark'
    run -0 overlap --tsv marked marked
    assert_all_whole
    run -0 report marked counted
    assert_line --regexp '^marked in base [1-9]'
    assert_line --regexp '^edge 9[0-9]\.'
}

@test "an MD5 profile overlaps its original wholly, in either order" {
    for kind in samples contexts; do
        random_profile "$kind" 2 1 >plain
        "$PROFDATA" merge --sample --extbinary --use-md5 plain -o hashed
        run -0 overlap --tsv hashed plain
        assert_all_whole
        run -0 overlap --tsv plain hashed
        assert_all_whole
    done
}

@test "a run ten times as long has the same shape and call targets" {
    random_profile samples 3 1 >once
    "$PROFDATA" merge --sample --weighted-input=10,once -o tenfold
    run -0 overlap --tsv once tenfold
    assert_metrics 'shape 1' 'call-target 1' 'similarity 1' 'block 0.1'
}

@test "behavior is the shape of the flattened profiles, whatever was inlined" {
    for kind in samples probes contexts; do
        random_profile "$kind" 7 1 | ingest >base
        random_profile "$kind" 7 2 | ingest >./test
        expected=$(overlap --tsv <(flatten base) <(flatten test) | sed -n 's/^shape/behavior/p')
        run -0 overlap --tsv base test
        assert_line --partial "${expected%????}" # Versions of a function are not told apart.
    done
    stream_file called 'line - main 0 1 50' 'line - main 0 2 50' 'line - f 0 1 50' 'line - f 0 2 900'
    stream_file inlined 'line - main 0 1 50' 'line main:2:inline f 0 1 50' 'line main:2:inline f 0 2 900'
    run -0 overlap --tsv called inlined
    assert_metrics 'behavior 1' 'shape 0.04761905'
}

@test "the manual's check ignores inlining decisions, and fails for other work" {
    app=$(workload image probe)
    profpipe -b "$app" -f stream -o contexts "$(recording image probe stacks).data"
    preinline -b "$app" contexts | emit -o in-use.prof
    flatten contexts | emit -o today.prof
    flatten contexts | awk -F '\t' -v OFS='\t' '$1 == "line" && $5 % 2 { $6 *= 9 } 1' | emit -o other.prof
    check=$(sed -n 's/^\.Dl \(overlap --threshold.*prof\)$/\1/p' "$SOURCE/man/overlap.1")
    run -1 overlap --threshold 85% in-use.prof today.prof
    run -0 bash -c "$check"
    run -1 bash -c "${check/today/other}"
}

@test "call targets count, and the functions that differ are ranked and demangled" {
    stream_file base 'line - _Z1fi 0 1 60' 'line - g 0 1 30' 'line - h 0 1 10' \
        'target - g 0 1 a 24' 'target - g 0 1 b 6'
    stream_file test 'line - _Z1fi 0 1 40' 'line - g 0 1 90' 'line - k 0 1 70' \
        'target - g 0 1 a 9' 'target - g 0 1 b 81'
    run -0 overlap --tsv base test
    assert_metrics 'shape 0.5' 'call-target 0.3' 'function 0.5'
    run -0 report --top 2 base test
    assert_equal "${lines[-2]}" "20.000% 60.000% 20.000% f(int)"
    assert_equal "${lines[-1]}" "17.500% 0.000% 35.000% k (only in test)"
    run -0 overlap --tsv --similarity-cutoff 0.7 base test
    assert_metrics 'similarity:_Z1fi 0.6'
    refute_line --partial :g
}

@test "context-sensitive counters are scored apart from the others" {
    second=$((1 << 60))
    stream_file base 'flag ir' 'flag context-sensitive' 'counters f 1 2 1,3' "counters f $second 2 50,50"
    stream_file test 'flag ir' 'flag context-sensitive' 'counters f 1 2 2,2' "counters f $second 2 10,90"
    run -0 overlap --tsv base test
    assert_output $'edge\t0.75000000'
    run -0 overlap --tsv --cs base test
    assert_output $'edge\t0.60000000'
    sed -i /context/d test
    run --separate-stderr overlap --cs base test
    assert_refused "test: --cs needs"
}

@test "values count even where the counters are zero, so that order does not matter" {
    stream_file base 'counters f 1 1 5' 'counters g 1 1 5' 'memop f 1 0 8 5'
    stream_file test 'counters f 1 1 0' 'counters g 1 1 5' 'memop f 1 0 8 5'
    run -0 overlap --tsv base test
    assert_metrics 'memop 1'
    assert_output "$(overlap --tsv test base)"
}

@test "counters and samples are compared by function" {
    stream_file counted 'counters main 1 2 10,40' 'counters a.cxx;helper 1 1 50' 'counters idle 1 1 0'
    stream_file sampled 'line - main 0 1 10' 'line main:2:inline tiny 0 1 10' \
        'line main:3:inline helper 0 1 60' 'line - idle 0 1 20'
    run -0 overlap --tsv --function idle counted sampled
    assert_metrics 'shape 0.7' 'function 0.666666667' 'hot-function 0.666666667' 'share-ratio:idle 0'
    assert_output "$(overlap --tsv --function idle sampled counted)"
    run -0 report counted sampled
    assert_line "10.000% 0.000% 20.000% idle (only in test)"
}

@test "sample profiles of different layouts are brought to a common one" {
    stream_file contexts 'line main:1 f 0 1 10' 'line main:2 f 0 1 30' 'line - main 0 1 60'
    stream_file flat 'line - f 0 1 4' 'line - main 0 1 6'
    stream_file probes 'line - f 77 5 4' 'line - main 88 9 6'
    run -0 --separate-stderr overlap --tsv contexts flat
    assert_metrics 'shape 1'
    assert_diagnostic "both are flattened first"
    run -0 --separate-stderr overlap --tsv probes flat
    assert_metrics 'shape 1'
    assert_diagnostic "only functions are compared"
}

@test "versions of a function pair by checksum, and a changed checksum is pointed out" {
    stream_file both 'line - f 1 1 10' 'line - f 2 1 30'
    stream_file second 'line - f 2 1 30'
    run -0 --separate-stderr overlap --tsv both second
    assert_metrics 'shape 0.75'
    assert_diagnostic
    run -0 --separate-stderr overlap --tsv second <(echo 'line - f 3 1 30')
    assert_diagnostic "1 functions have different checksums"
}

@test "a threshold makes it a check" {
    stream_file base 'line - f 0 1 1' 'line - f 0 2 3'
    stream_file test 'line - f 0 1 2' 'line - f 0 2 2'
    run -0 overlap --threshold 0.75 --threshold Function=100% base test
    run --separate-stderr overlap --tsv --threshold 76% -o out base test
    assert_refused "the shape overlap is 75.000%, below the threshold of 76.000%"
    grep -q '^shape' out
    run --separate-stderr overlap --threshold edge=0.1 base test
    assert_refused 'no metric "edge"'
    for wrong in 90 0,9 shape= nan; do
        run -2 --separate-stderr overlap --threshold "$wrong" base test
        assert_diagnostic "invalid --threshold"
    done
}

@test "what is no single profile is refused, and zero counts are pointed out" {
    stream_file good 'line - f 0 1 1'
    while IFS='|' read -r first second message; do
        stream_file bad "$first" "$second"
        run --separate-stderr overlap good bad
        assert_refused "$message"
        assert_output ""
    done <<'END'
line - f 0 1 1|counters f 1 1 1|bad: this holds both
range app - 10 20 1|samples app 1|run symbolize
%profpipe 1|~end|bad: the profile holds no function
%profpipe 1|line - f 0 1 1|no ~end line
END
    run -2 overlap good
    run -2 overlap - - <good
    run -0 --separate-stderr overlap --tsv good <(echo 'line - f 0 1 0')
    assert_metrics 'shape 0'
    assert_diagnostic "every count is zero"
}
