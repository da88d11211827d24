#!/usr/bin/env bats

load helpers

# In this library, file offsets are link addresses.
setup() {
    common_setup
    gcc -shared -nostdlib -fuse-ld=bfd -Wl,--build-id=0x0123456789abcdef0123456789abcdef01234567 \
        -g "$PROGRAMS/flows.s" -o flows
    nm flows >symbols
    ID=0123456789abcdef0123456789abcdef01234567
}

# at LABEL [BYTES]
at() {
    printf %x $((0x$(awk -v name="$1" '$3 == name { print $1 }' symbols) + ${2-0}))
}

# spread LABEL COUNT [RETURN_LABEL...]: that many samples on each instruction of a stretch.
spread() {
    local start count=$2 stack="" label offset
    start=$(at "$1")
    for label in "${@:3}"; do stack+=,$(at "$label"); done
    for offset in 0 2 4 6 8 10 12 14; do
        if [[ $stack ]]; then
            printf 'sample %s 0x%x%s - %s\n' "$ID" $((0x$start + offset)) "$stack" "$count"
        else
            printf 'ip %s - 0x%x %s\n' "$ID" $((0x$start + offset)) "$count"
        fi
    done
}

# count LABEL [CONTEXT]: in ./out, of the label's instruction; by default, in all contexts.
count() {
    aggregate --expand out | awk -F '\t' -v at="$(at "$1")" -v context="${2-}" '
        $1 == "range" && $4 "" <= at "" && at "" <= $5 "" && (context == "" || $3 == context) { sum += $6 }
        END { print sum + 0 }'
}

# calls FROM TO: the count of that branch in ./out. FROM may be "unknown".
calls() {
    local from=0
    [[ $1 == unknown ]] || from=$(at "$1")
    awk -v from="$from" -v to="$(at "$2")" '
        $1 == "branch" && $4 "" == from "" && $6 "" == to "" { sum += $7 } END { print sum + 0 }' out
}

# assert_share PART WHOLE LEAST MOST: in percent.
assert_share() {
    ((100 * $1 >= $3 * $2 && 100 * $1 <= $4 * $2 && $2 > 0)) || fail "$1 is not $3% to $4% of $2"
}

diamond() {
    spread top 40 && spread left 30 && spread right 10 && spread join 40
}

@test "counts follow the samples, and what enters a block leaves it" {
    diamond | ip2ranges -b flows >out
    assert_share "$(count left)" "$(count top)" 68 78
    assert_same "$(count join)" "$(count top)"
    assert [ $((($(count left) + $(count right) - $(count top)) ** 2)) -le 1 ]
    assert_same "$(calls unknown choose)" "$(count top)"
    run records out
    assert_line "flag inferred"
    refute_line --regexp '^(ip|flag contexts)'
}

@test "a stalled instruction does not make its block hot" {
    { diamond && echo "ip $ID - $(at right 4) 5000"; } | ip2ranges -b flows >out
    assert_share "$(count left)" "$(count top)" 45 78
}

@test "a load that misses the cache adds next to nothing to its block" {
    quiet() {
        spread search_top 100 && spread search_work 20 && spread search_join 100
    }
    { quiet && echo "ip $ID - $(at after_load) 40"; } | ip2ranges -b flows >out
    local without=$((1000 * $(count search_work) / $(count search_top)))
    { quiet && echo "ip $ID - $(at after_load) 8000"; } | ip2ranges -b flows >out
    assert_share $((1000 * $(count search_work) / $(count search_top))) $without 85 115
}

@test "a block of one instruction may be hot without a sample" {
    for samples in 5 5000; do
        { spread skip_top $samples && spread skip_join $samples; } | ip2ranges -b flows >out
        assert_share "$(count skipped)" "$(count skip_top)" 15 50
    done
}

@test "a block without samples is rare, but not dead" {
    { spread top 400 && spread left 400 && spread join 400; } | ip2ranges -b flows >out
    assert [ "$(count right)" -gt 0 ]
    assert_share "$(count right)" "$(count top)" 0 1
}

@test "blocks that a sampled one must pass through get its count" {
    spread right 5 | ip2ranges -b flows >out
    assert_share "$(count right)" "$(count top)" 90 100
    assert_same "$(count join)" "$(count top)"
}

@test "a function is entered as often as it is called, though it is slower" {
    { diamond && spread first_work 20; } | ip2ranges -b flows >out
    assert_same "$(calls first_call choose)" "$(count first_work)"
    assert_share "$(count first_work)" "$(count top)" 90 100
}

@test "a function with callers that were not sampled keeps its own count" {
    { spread top 900 && spread left 900 && spread join 900 && spread first_work 2; } |
        ip2ranges -b flows >out
    assert_share "$(count first_work)" "$(count top)" 0 3
    assert_share "$(calls unknown choose)" "$(count top)" 97 100
}

@test "each sample stands for a thousand instructions, even in a loop without end" {
    spread spin_work 90 | ip2ranges -b flows >out
    assert_share $((9 * $(count spin_work))) $((8 * 90 * 1000)) 99 101
    echo "ip $ID - $(at left) 18446744073709551615" | ip2ranges -b flows >out
    assert_share "$(awk '$1 == "range" { print length($6) }' out | sort -n | tail -n 1)" 20 100 100
}

two_contexts() {
    spread first_work 30 && spread second_work 10
    spread top 30 first_return && spread left 30 first_return && spread join 30 first_return
    spread top 10 second_return && spread right 10 second_return && spread join 10 second_return
}

@test "stacks give each caller its own counts, which add up to those without stacks" {
    two_contexts | ip2ranges -b flows --max-depth 0 >out
    assert_equal "$(grep -c context out)" 0
    local whole first second
    whole=$(count left)
    first=$ID:0x$(at first_call) second=$ID:0x$(at second_call)
    two_contexts | ip2ranges -b flows >out
    assert_share "$(count left "$first")" "$(count top "$first")" 90 100
    assert_share "$(count right "$second")" "$(count top "$second")" 90 101
    assert [ "$(count right "$first")" -gt 0 ]
    assert [ $((($(count left) - whole) ** 2)) -le 1 ]
    assert_equal "$(count top -)" 0
}

@test "a call with few samples has no context" {
    { spread top 30 first_return && spread top 1 second_return && spread second_work 1; } |
        ip2ranges -b flows >out
    assert [ "$(count top -)" -gt 0 ]
    assert_equal "$(count top "$ID:0x$(at second_call)")" 0
}

@test "symbolize gives such a call's entries to the callee's own profile" {
    "$CLANG" "${LINE_FLAGS[@]}" "${LINK_FLAGS[@]}" "$PROGRAMS/two-callers.c" -o app
    nm app >symbols
    local back
    back=$(objdump --disassemble=rough app | awk '/call/ { getline; print $1 }')
    ip2ranges -b app <<EOF | symbolize -b app | records >profile
sample [absolute] $(list-blocks app step | awk '{ last = $2 } NR == 3 { print last }'),${back%:} - 500
ip [absolute] - $(at gentle) 20
ip [absolute] - $(at step) 20
EOF
    assert_equal "$(awk '$1 == "head" && $3 == "step" { print $2 }' profile | cut -d: -f1 | xargs)" \
        "- rough"
}

@test "stacks name the targets of an indirect call" {
    { spread dispatch_work 40 && spread first_work 30 dispatch_return &&
        spread second_work 10 dispatch_return; } | ip2ranges -b flows >out
    assert_share "$(calls dispatch_call first)" "$(count dispatch_work)" 70 80
    assert_share "$(calls dispatch_call second)" "$(count dispatch_work)" 20 30
}

@test "neither a prologue nor a tail call invents a target" {
    {
        spread forward_work 30 dispatch_return && spread first_work 30 dispatch_return
        echo "sample $ID $(at choose),$(at dispatch_return) - 100"
    } | ip2ranges -b flows >out
    assert_equal "$(calls dispatch_call choose) $(calls dispatch_call first)" "0 0"
    assert_share "$(calls dispatch_call forward)" "$(count dispatch_work)" 99 100
    assert_same "$(calls forward_jump first)" "$(count forward_work)"
}

@test "a stack that holds no return addresses counts as its sampled address" {
    diamond | ip2ranges -b flows | records >expected
    { spread top 40 left && spread left 30 left && spread right 10 top && spread join 40 top; } |
        ip2ranges -b flows | records | diff expected -
}

@test "the order of the records does not matter" {
    { two_contexts && spread first_work 9 dispatch_return && echo "binary $ID $PWD/flows"; } >in
    ip2ranges -b flows in | records >expected
    tac in | ip2ranges -b flows | records | diff expected -
    ip2ranges in | records | diff expected -
}

@test "several binaries are taken at once, and other records are passed on" {
    gcc -shared -nostdlib -fuse-ld=bfd -Wl,--build-id=none "$PROGRAMS/flows.s" -o other
    cat >others <<EOF
samples $ID 7
ip /lib/foreign - 0x10 3
range $ID - 0x1 0x2 4
sample $ID $(at top) $(at left)>$(at top) 5
sample /lib/foreign,$ID 0x10,1:$(at first_return) - 6
line - main 0 1 2
EOF
    { diamond && diamond | sed "s|$ID|/elsewhere/other|" && cat others; } |
        ip2ranges -b flows -b other | records >all
    assert_equal "$(records others | grep -vxFf all)" ""
    assert_equal "$(grep -c '^range /elsewhere/other ' all)" 4
    records others >left
    ip2ranges -b flows others | records | same_as left
}

@test "samples that are at no instruction are counted as left out" {
    { diamond && echo "ip $ID - $(at top 1) 3" && echo "ip $ID - 0x7777777 2"; } >in
    ip2ranges -b flows in >out
    run records out
    assert_line "skipped $ID samples in the middle of an instruction 3"
    assert_line "skipped $ID samples outside any function 2"
}

@test "another build is refused, with or without build-ids, and the output file is kept" {
    echo old >out
    run --separate-stderr ip2ranges -b flows -o out <<<"ip /bin/flows - $(at top 1) 30"
    assert_refused "flows: 100% of its samples are at none of its instructions"
    run --separate-stderr ip2ranges -b flows -o out <<<"binary ${ID/0/f} /bin/flows"
    assert_refused "give the very build that was recorded"
    run --separate-stderr ip2ranges -b flows -o out <<<"ip [absolute] - 0x555555554000 1"
    assert_refused "--show-mmap-events"
    assert_equal "$(cat out)" old
}

@test "symbolize names the missing stage, with or without stacks" {
    for stack in "" first_return; do
        run --separate-stderr symbolize -b flows < <(spread top 1 $stack)
        assert_refused "put ip2ranges -b flows before symbolize"
    done
}

# random_function SEED BLOCKS REACH: writes ./out.
random_function() {
    python3 "$PROGRAMS/random-flow.py" make "$@"
    gcc -nostdlib -static -Wl,-e,f,-Ttext=0x10000,-z,noexecstack flow.s -o flow
    ip2ranges -b flow flow.samples >out
}

@test "random functions get a consistent flow, 15 points nearer the truth than block means" {
    local gain=0
    for seed in 1 2 3 4 5 6; do
        random_function "$seed" $((seed * 60)) $((seed * 3))
        run -0 python3 "$PROGRAMS/random-flow.py" judge out
        assert_line consistent
        gain=$((gain + lines[0] - lines[1]))
    done
    assert [ "$gain" -ge 90 ]
}

@test "a function of thousands of blocks that jump anywhere still gets its counts" {
    random_function 1 5000 5000
    assert [ "$(grep -c '^range' out)" -eq 5000 ]
    run -0 python3 "$PROGRAMS/random-flow.py" judge out
    assert [ "${lines[0]}" -gt "${lines[1]}" ]
}

# record_timer BINARY ARGUMENT...: writes perf.data, with stacks.
record_timer() {
    require perf
    perf record -q -e cpu-clock:u -o perf.data -- true || lacking "perf may not record here"
    perf record -q -e cpu-clock:u -c 100003 -g -o perf.data -- "$@" >/dev/null
}

@test "timer samples of a real program come close to its exact profile" {
    require valgrind "$PROFGEN"
    local json
    json=$(workload json line)
    record_timer "$json" 8000
    perf2ranges --no-stacks perf.data | ip2ranges -b "$json" | symbolize -b "$json" |
        emit -f text -o timer.prof
    "$TESTS/tools/accuracy" exact exact.prof "$json" 300
    run -0 "$TESTS/tools/accuracy" score timer.prof exact.prof
    assert [ "${output#0.}" -ge 750 ]
    run -0 "$TESTS/tools/accuracy" missed timer.prof exact.prof
    assert [ "${output#0.}" -le 100 ]
}

@test "clang takes line and probe profiles with contexts from timer samples" {
    for flag in -fdebug-info-for-profiling -fpseudo-probe-for-profiling; do
        "$CLANG" "${COMMON_FLAGS[@]}" "$flag" "$PROGRAMS/two-callers.c" -o app
        record_timer ./app 10000000
        perf2ranges perf.data | ip2ranges -b app | symbolize -b app >profile
        records profile | grep -E '^function .*main:[0-9.]+ @ rough:[0-9.]+ step '
        preinline -b app profile | emit -o app.prof
        run -0 --separate-stderr "$CLANG" "${COMMON_FLAGS[@]}" "$flag" -fprofile-sample-use=app.prof \
            -S -emit-llvm "$PROGRAMS/two-callers.c" -o -
        assert_diagnostic
        assert_output --regexp '"function_entry_count", i64 [1-9]'
        assert_output --partial branch_weights
    done
}

@test "an AArch64 program's samples are fitted to its graph" {
    require "$CLANG" "$LLD"
    "$CLANG" --target=aarch64-linux-gnu -O2 -c "$PROGRAMS/switches.c"
    "$LLD" switches.o -o switches --defsym=use=plain -e plain
    local start jump hot
    read -r _ start jump _ _ _ hot _ < <(list-blocks switches masked | grep switches)
    printf 'ip [absolute] - 0x%s 50\n' "$start" "$jump" "$hot" | ip2ranges -b switches >out
    run awk -v jump="$jump" '$1 == "branch" && $4 "" == jump "" { print $7, $6 }' out
    assert_equal "$(sort -n <<<"$output" | awk 'END { print $2 }')" "$hot"
}
