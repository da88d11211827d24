load helpers

@test "inlinees become calls, and measured heads are kept" {
    run -0 records < <(tabs <<'END' | flatten
function - main 0 1000
head - main 0 7
line - main 0 1 50
function main:4:inline f 0 500
line main:4:inline f 0 1 200
head - f 0 3
line - f 0 2 10
range app - 1 2 3
END
    )
    assert_output - <<'END'
function - f 0 510
function - main 0 700
head - f 0 203
head - main 0 7
line - f 0 1 200
line - f 0 2 10
line - main 0 1 50
line - main 0 4 200
range app - 1 2 3
target - main 0 4 f 200
END
}

@test "a context that was copied to its base counts once" {
    tabs >contexts <<'END'
line - main 0 3 9
target - main 0 3 f 9
head main:3 f 0 9
line main:3 f 0 1 9
line main:3 @ f:2 g 0 1 4
END
    flatten --nest --copy-to-base contexts >nested
    run -0 records nested
    assert_line 'attributes main:3:inline f 0 4'
    assert_line 'line - g 0 1 4'
    run -0 records < <(flatten nested)
    assert_line 'line - f 0 1 9'
    assert_line 'line - g 0 1 4'
}

# Heads aside, as llvm-profdata replaces them.
assert_layout_agrees() {
    local layout=$1 profile=$2
    "$PROFDATA" merge --sample --text --convert-sample-profile-layout="$layout" "$profile" -o peer
    ingest "$profile" | flatten "${@:3}" | records | grep -v '^head' >left
    ingest peer | records | grep -v '^head' | same_as left
}

@test "both layouts agree with llvm-profdata on real profiles" {
    require "$CLANG" "$PROFGEN" "$PROFDATA"
    for kind in line probe; do
        convert=("$PROFGEN" --binary="$(workload image "$kind")" --format=text)
        "${convert[@]}" --perfscript="$(recording image "$kind").txt" -o nested 2>/dev/null
        "${convert[@]}" --perfscript="$(recording image "$kind" stacks).txt" -o contexts \
            --csspgo-preinliner=0 --gen-cs-nested-profile=0 --csprof-merge-cold-context=0 2>/dev/null
        grep -q ' @ ' contexts
        assert_layout_agrees flat nested
        assert_layout_agrees flat contexts
        assert_layout_agrees nest contexts --nest
    done
}

@test "flattening twice changes nothing more" {
    for seed in 1 2 3; do
        python3 "$PROGRAMS/random-stream.py" "$seed" | flatten | aggregate >once
        refute grep -q ':inline\|^context' once
        flatten once | aggregate | cmp - once
    done
}

@test "address frames in a profile are refused" {
    run --separate-stderr flatten <<<'line app:0x10 f 0 1 5'
    assert_refused 'stdin:1: the context of a line record must name functions'
}
