#!/usr/bin/env bats
# Recordings with stacks, from perf2ranges to the compiler.

load helpers

contexts() {
    perf2ranges "$2" | unwind -b "$1" | symbolize -b "$1"
}

flat_text() {
    flatten | emit -f text 2>/dev/null
}

sum_of_counts() {
    awk '/^ [0-9.]+: / { sum += $2 } END { print sum }' "$1"
}

@test "contexts and pre-inlining keep the counts of the profile without stacks" {
    for name in js json image; do
        binary=$(workload "$name" probe)
        data=$(recording "$name" probe stacks).data
        perf2ranges --no-stacks "$data" | symbolize -b "$binary" | flat_text >stackless
        contexts "$binary" "$data" >stream
        flat_text <stream >raw
        preinline -b "$binary" stream | flat_text >preinlined
        for profile in raw preinlined; do
            share=$((1000 * $(sum_of_counts "$profile") / $(sum_of_counts stackless)))
            score=$("$TESTS/tools/accuracy" score "$profile" stackless)
            echo "$name, $profile: $share per mille, score $score"
            ((share >= 990 && share < 1010 && 10#${score/./} >= 980))
        done
    done
}

# Prints the path of a build of two_ways.c, beside which lies its recording.
two_ways() {
    fixture "two_ways.$1" record_two_ways "$1"
}

record_two_ways() {
    compile_halves "$1" -o "$2"
    "$(stepper)" -g -n 150 -i 0 -o "$2.data" -- "$2" 1000000000
}

# compile_halves one|two|thin|line [FLAG...]: as one file, as two, as two with ThinLTO, or as one
# without probes.
compile_halves() {
    local layout=$1 flags=("${PROBE_FLAGS[@]}" "${LINK_FLAGS[@]}" -I"$PROGRAMS/contexts")
    local sources=(callee.c callers.c)
    shift
    printf '#define CALLEE\n#include "two_ways.c"\n' >callee.c
    printf '#define CALLERS\n#include "two_ways.c"\n' >callers.c
    [[ $layout == two || $layout == thin ]] || sources=("$PROGRAMS/contexts/two_ways.c")
    [[ $layout != line ]] || flags=("${LINE_FLAGS[@]}" "${LINK_FLAGS[@]}")
    [[ $layout != thin ]] || flags+=(-flto=thin)
    "$CLANG" "${flags[@]}" "${sources[@]}" "$@"
}

# The likely path comes first in the code.
first_callee_in() {
    objdump --disassemble="$2" "$1" | sed -n 's/.*call.*<\(.*\)>$/\1/p' | sed -n 1p
}

# assert_optimized_for_each_caller LAYOUT PROFILE [FLAG...]
assert_optimized_for_each_caller() {
    run compile_halves "$1" -fprofile-sample-use="$2" -mllvm -report-profile-staleness \
        -mllvm -salvage-stale-profile=false "${@:3}" -o rebuilt
    assert_success
    assert_line --regexp "^\(0/[0-9]+\) of (functions|callsites)' profile are invalid"
    refute_line --regexp '^\([1-9]|warning'
    assert_same "$(first_callee_in rebuilt upward)" rise
    assert_equal "$(first_callee_in rebuilt downward)" fall
}

# assert_every_layout_works LAYOUT [FLAG...]: the flags are for the profiles that have contexts.
assert_every_layout_works() {
    local binary
    require "$CLANG" objdump
    binary=$(two_ways "$1")
    assert_equal "$(first_callee_in "$binary" upward)" route
    contexts "$binary" "$binary.data" >stream
    emit -o raw.prof stream
    flatten --nest stream | emit -o nested.prof
    preinline -b "$binary" stream | emit -o preinlined.prof
    preinline -b "$binary" --keep-contexts stream | emit --md5 -o kept.prof
    assert_optimized_for_each_caller "$1" raw.prof "${@:2}"
    assert_optimized_for_each_caller "$1" nested.prof
    assert_optimized_for_each_caller "$1" preinlined.prof
    assert_optimized_for_each_caller "$1" kept.prof "${@:2}"
}

@test "clang optimizes a callee for each caller from raw, nested and pre-inlined profiles" {
    assert_every_layout_works one
}

@test "line-based contexts do so too" {
    binary=$(two_ways line)
    contexts "$binary" "$binary.data" | emit -o raw.prof
    assert_optimized_for_each_caller line raw.prof
}

@test "ThinLTO does so too, across files" {
    assert_every_layout_works thin -Wl,-mllvm,-overwrite-existing-weights
}

@test "without contexts, both callers get the same code" {
    binary=$(two_ways one)
    contexts "$binary" "$binary.data" | flatten | emit -o flat.prof
    compile_halves one -fprofile-sample-use=flat.prof -o rebuilt
    assert_same "$(first_callee_in rebuilt upward)" "$(first_callee_in rebuilt downward)"
}

@test "a callee in another file keeps a profile of its own, unless the build has LTO" {
    binary=$(two_ways two)
    contexts "$binary" "$binary.data" >stream
    preinline stream >preinlined
    run records preinlined
    assert_line --regexp '^attributes .*upward:[^ ]* route [0-9]+ 6$'
    assert_line --regexp '^head - route '
    assert_line "$(flatten stream | records | grep -E '^line - route [0-9]+ 1 ')"

    preinline --lto yes stream >preinlined
    run records preinlined
    assert_line --regexp '^attributes .*upward:[^ ]* route [0-9]+ 2$'
    refute_line --regexp '^head - route '
}
