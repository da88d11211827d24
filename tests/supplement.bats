# supplement, against llvm-profdata, where that is wrong, and with clang.

load helpers
load instr

ZEROS=0,0,0,0,0,0,0,0,0,0

setup() {
    common_setup
    require "$PROFDATA" "$CLANG" python3
}

# assert_as_peer INSTRUMENTED SAMPLED 'OUR OPTIONS' 'ITS OPTIONS': and something was changed.
assert_as_peer() {
    # shellcheck disable=SC2086 # Lists of options.
    supplement $3 --report report "$1" "$2" 2>/dev/null | emit -o ours
    # shellcheck disable=SC2086
    "$PROFDATA" merge $4 --supplement-instr-with-sample="$2" "$1" -o theirs
    "$PROFDATA" merge --text ours | sort >left
    "$PROFDATA" merge --text theirs | sort | same_as left
    "$PROFDATA" show --detailed-summary ours >left
    "$PROFDATA" show --detailed-summary theirs | same_as left
    ingested ours | grep -v '^vptr' >left
    ingested theirs | grep -v '^vptr' | same_as left
    grep -qv '^skipped' report
}

# marked 'INSTRUMENTED NAME...' 'SAMPLED NAME...' [EMIT OPTION]: prints the functions that get a mark.
marked() {
    { echo 'counters busy 1 1 1000' && xargs -n 1 <<<"$1" | sed "s/.*/counters & 1 10 $ZEROS/"; } >counted
    xargs -n 1 <<<"$2" | sed 's/.*/line - & 0 1 500/' | emit "${@:3}" -o sampled
    supplement counted sampled | awk '$1 == "mark" { print $2 }' | xargs
}

# The suffix that -funique-internal-linkage-names gives the functions of a file.
unique() {
    python3 -c 'import hashlib, sys
print(f".__uniq.{int(hashlib.md5(sys.argv[1].encode()).hexdigest(), 16)}")' "$1"
}

@test "random profiles get llvm-profdata's changes" {
    random_profile instr 8 1 >counted
    for kind in samples probes contexts; do
        random_profile "$kind" 8 2 >sampled
        assert_as_peer counted sampled '' ''
    done
    assert_as_peer counted sampled '--instr-cold 300 --min-counters 2 --zero-share 0.25' \
        '--instr-prof-cold-threshold=300 --suppl-min-size-threshold=2 --zero-counter-threshold=0.25'
}

@test "a real profile gets llvm-profdata's changes" {
    profpipe -b "$(workload image line)" -o sampled "$(recording image line).data"
    assert_as_peer "$(image_profiles).1" sampled '--instr-cold 100000' \
        --instr-prof-cold-threshold=100000
}

@test "clang no longer treats as cold a function that training missed" {
    cp "$PROGRAMS/two-jobs.c" .
    "$CLANG" -O2 -fprofile-generate two-jobs.c -o instrumented
    train trained ./instrumented sum 100000
    "$CLANG" "${LINE_FLAGS[@]}" "${LINK_FLAGS[@]}" two-jobs.c -o production
    "$(stepper)" -n 100 -i 200 -o perf.data -- ./production scramble 1000000000 >/dev/null
    perf2ranges perf.data | symbolize -b production >sampled
    supplement trained sampled 2>messages | emit -o supplemented
    grep 'marked two-jobs.c;scramble: hot in the samples' messages
    for profile in trained supplemented; do
        "$CLANG" -Werror -O2 -fprofile-use="$profile" -ffunction-sections -S two-jobs.c -o "$profile.s"
    done
    grep -F .text.unlikely.scramble trained.s
    grep -F .text.hot.scramble supplemented.s
}

@test "it scales or marks by the thresholds, and says why" {
    stream_file counted 'user note 1' 'counters busy 1 1 1000000' \
        'counters _Z3hotv 1 3 7,3,1' 'icall _Z3hotv 1 0 busy 2' 'counters warm 1 3 7,3,1' \
        'counters unrun 1 3 0,0,0' 'counters patchy 1 4 2,0,0,0' 'counters small 1 1 0' \
        'counters rare 1 3 0,0,0' 'counters twice 1 3 0,0,0' 'counters twice 2 3 0,0,0'
    printf 'line - %s 0 1 %s\n' _Z3hotv 900 warm 50 unrun 100 patchy 10 small 800 rare 9 twice 700 \
        busy 1000 >sampled
    run -0 --separate-stderr supplement --instr-hot 10000 --instr-cold 14 --sample-hot 100 \
        --sample-cold 10 --min-counters 2 --report report counted sampled -o out
    assert_diagnostic "scaled hot(): hot in the samples (count 900); its largest counter was 7 and is now 30000"
    assert_diagnostic "marked patchy: warm in the samples (count 10); 3 of its 4 counters are zero"
    assert_diagnostic "skipped twice: hot in the samples (count 700); the instrumentation profile has several"
    assert_diagnostic "2 scaled, 1 marked hot, 1 marked warm, 1 left cold"
    assert_equal "$(cut -f 1,4 report | xargs)" \
        "scaled _Z3hotv skipped small skipped twice marked unrun scaled warm marked patchy"
    run -0 records out
    assert_line "counters _Z3hotv 1 3 30000,12857,4285"
    assert_line "icall _Z3hotv 1 0 busy 8571"
    assert_line "counters warm 1 3 42,18,6"
    assert_line "mark unrun 1 3 hot"
    assert_line "mark patchy 1 4 warm"
    assert_line "user note 1"
    refute_line --regexp '^mark (rare|small|twice|busy)|^line'
}

@test "a mark is never scaled or taken for a count" {
    stream_file counted 'counters busy 1 1 1000' 'mark f 1 10 warm' 'counters f 1 10 1,1,1,1,1,1,1,1,1,1'
    run -0 --separate-stderr piped "emit counted | supplement - <(echo 'line - f 0 1 9') -o out"
    assert_diagnostic "counters are cold up to 1000 and hot from 1000"
    run -0 --separate-stderr supplement <(cat counted - <<<'flag front-end') <(echo 'line - f 0 1 9')
    assert_diagnostic "clang takes a mark for a huge entry count"
    run -0 records out
    assert_line "counters f 1 10 0,1,1,1,1,1,1,1,1,1"
    assert_line "mark f 1 10 warm"
}

@test "static functions match for any suffix and either separator" {
    names='a.cxx;f1 b.c:f2 c/d.C;f3 d.mm;f4 e.inc:f5 no-suffix;f6'
    run -0 --separate-stderr marked "$names" 'f1 f2 f3 f4 f5 f6'
    assert_output "$names"
    run -0 --separate-stderr marked "$names" 'f1 f2 f3 f4 f5 f6' --md5
    assert_output "$names"
    printf 'counters\t%s\t1\t10\t%s\n' 'a.m:-[A b:]' "$ZEROS" '-[A c:]' "$ZEROS" >counted
    printf 'line\t-\t%s\t0\t1\t5\n' '-[A b:]' ']' >sampled
    run -0 --separate-stderr piped "supplement counted sampled | grep -c ^mark"
    assert_output 1
}

@test "static functions match with unique names on either side or both" {
    a=$(unique a.c) b=$(unique b.c)
    while IFS='|' read -r instrumented sampled expected option; do
        run -0 --separate-stderr marked "$instrumented" "$sampled" ${option:+"$option"}
        assert_output "$expected"
    done <<END
a.c;f b.c;f|f$b|b.c;f
a.c;f b.c;f|f$b|b.c;f|--md5
a.c;f b.c;f|_ZL1fi$a|a.c;f
a.c;_ZL1fi$a b.c;_ZL1fi$b|_ZL1fi$b|b.c;_ZL1fi$b
a.c;_ZL1fi$a|f|a.c;_ZL1fi$a
a.cc;_ZL1fi$a|_ZL1fi|a.cc;_ZL1fi$a
a.cc;_ZL1fi$a|f|
../a.c;f|_ZL1fi$a|../a.c;f
a.c;f b.c;g|f$b|
a.c;f|g$a f$b f|
a.c;f f|f|f
END
}

@test "a name that fits several static functions changes none, and is reported" {
    run -0 --separate-stderr marked 'a.c;f b.c;f' f
    assert_output ""
    assert_diagnostic "skipped f: hot in the samples (count 500); the name is ambiguous"
}

@test "an inlinee without counters gives its largest count, but not its entries, to its caller" {
    stream_file counted 'counters busy 1 1 1000' "counters f 1 10 $ZEROS" 'counters a.c;g 1 1 0' \
        'counters b.c;g 1 1 0'
    stream_file sampled 'line - f 0 1 1' 'line f:2:inline g 0 1 60' 'line f:3:inline g 0 1 50'
    supplement --sample-hot 100 --report report counted sampled >/dev/null
    assert_equal "$(cut -f 1-4 report | xargs)" "marked warm 60 f"
}

@test "wrong inputs are named, and leave the output as it was" {
    stream_file counted 'counters f 1 1 5'
    stream_file sampled 'line - g 0 1 5'
    echo old >out
    run --separate-stderr supplement sampled counted -o out
    assert_refused "swap the two"
    run --separate-stderr supplement counted counted -o out
    assert_refused "the second operand must be a sample profile"
    assert_equal "$(<out)" old
    run -2 supplement counted
    run -2 supplement --report out -o out counted sampled
    run -2 supplement --report ./out -o out counted sampled
    ln -s new link
    run -2 supplement --report link -o "$PWD/new" counted sampled
    run -0 --separate-stderr supplement counted sampled
    assert_diagnostic "no function in common"
}
