#!/usr/bin/env bats
# preinline's decisions, mostly on typed profiles, where a location counts as 12 bytes.

load helpers

# body CONTEXT FUNCTION COUNT [LOCATIONS]
body() {
    printf 'head\t%s\t%s\t0\t%s\n' "$1" "$2" "$3"
    for ((location = 1; location <= ${4-2}; location++)); do
        printf 'line\t%s\t%s\t0\t%s\t%s\n' "$1" "$2" "$location" "$3"
    done
}

# The bodies that are left, as "CONTEXT FUNCTION TOTAL".
bodies() {
    preinline "$@" 2>/dev/null | records | sed -n 's/^function \(.*\) 0 /\1 /p'
}

@test "a hot call is inlined, and a cold one joins its function with its callees" {
    {
        body - main 1
        body main:1 hot 100000000
        body main:2 cold 1
        body 'main:2 @ cold:1' hot 1
        body other:1 cold 2
    } >profile
    run bodies profile
    assert_output - <<-'END'
		- cold 6
		- hot 2
		- main 200000002
		main:1:inline hot 200000000
	END
    run piped 'preinline profile 2>errors | aggregate --expand | tr "\t" " "'
    assert_line "flag preinlined"
    assert_line "attributes main:1:inline hot 0 2"
    refute_line "flag contexts"
    grep -q "code sizes are guessed" errors
}

@test "contexts that are each too cold are inlined once their caller's are merged" {
    {
        body - main 100000000
        for caller in $(seq 50); do
            body "caller$caller:1" middle 10
            body "caller$caller:1 @ middle:1" leaf 2000
        done
    } >profile
    run bodies profile
    assert_line "middle:1:inline leaf 200000"
    refute_line --regexp '^- leaf'
}

@test "the most frequent calls use up the caller's room to grow" {
    {
        body - main 1 10
        for site in 1 2 3 4; do
            body "main:$site" "callee$site" "${site}000" 10
        done
    } >profile
    run bodies --growth 3 profile
    assert_line "main:4:inline callee4 40000"
    assert_line "main:3:inline callee3 30000"
    assert_line "- callee2 20000"
    assert_line "- callee1 10000"
}

@test "a call that was inlined before keeps its context when that room is used up" {
    {
        body - main 1 10
        body main:1 large 9000 40
        body main:2 former 1000
        body main:3 other 2000
        tabs <<<'attributes main:2 former 0 1'
    } >profile
    run bodies --growth 3 profile
    assert_line "main:2:inline former 2000"
    assert_line "- other 4000"
}

@test "a cycle is broken at its least frequent call, wherever it is entered" {
    {
        body - main 1
        body main:1 call 1
        body 'main:1 @ call:1' interpret 50
        body 'main:1 @ call:1 @ interpret:1' call 9000
    } >profile
    run bodies profile
    assert_line "interpret:1:inline call 18000"
}

@test "recursion is merged, not inlined and not lost" {
    {
        body - ping 1000
        body ping:1 pong 1000
        body 'ping:1 @ pong:1' ping 1000
        body 'ping:1 @ pong:1 @ ping:1' pong 1000
    } >profile
    run bodies profile
    assert_output $'- ping 8000\nping:1:inline pong 4000'
    run bodies --keep-contexts profile
    assert_output $'- ping 4000\nping:1 pong 4000'
}

@test "sizes come from the binary: a warm call inlines a small callee but not a large one" {
    require "$CLANG"
    cat >sizes.c <<-'END'
		volatile int sink;
		#define TEN(x) x x x x x x x x x x
		__attribute__((noinline)) void small(void) { sink++; }
		__attribute__((noinline)) void large(void) { TEN(TEN(sink++;)) }
		int main(void) { TEN(TEN(sink++;)) small(); large(); }
	END
    { body - main 100000 && body main:1 small 100 && body main:2 large 100 && body - rare 1; } >profile
    for kind in -fdebug-info-for-profiling -fpseudo-probe-for-profiling; do
        "$CLANG" -O2 -g "$kind" sizes.c -o sizes
        run bodies -b sizes profile
        assert_line "main:1:inline small 200"
        assert_line "- large 200"
    done
    body main:1 elsewhere 5 | sed s/main/start/ >unrelated
    run --separate-stderr preinline -b sizes unrelated
    assert_refused "sizes: none of its functions is in the profile"
}

@test "a call into another binary is never inlined" {
    require "$CLANG"
    "$CLANG" -O2 -g -DLIBRARY -shared -fPIC "$PROGRAMS/contexts/library.c" -o libvisit.so
    "$CLANG" -O2 -g "$PROGRAMS/contexts/library.c" libvisit.so -o program
    { body - main 1000 && body main:1 visit 1000 && body - rare 1; } >profile
    run bodies -b program -b libvisit.so profile
    assert_line "- visit 2000"
    run bodies -b program profile
    assert_line "main:1:inline visit 2000"
}

@test "a line-based profile inlines from another file only for LTO" {
    require "$CLANG"
    "$CLANG" -O2 -g -DLIBRARY -c "$PROGRAMS/contexts/library.c" -o visit.o
    "$CLANG" -O2 -g "$PROGRAMS/contexts/library.c" visit.o -o program
    { body - main 1000 && body main:1 visit 1000 && body - rare 1; } >profile
    run bodies -b program profile
    assert_line "- visit 2000"
    run bodies -b program --lto yes profile
    assert_line "main:1:inline visit 2000"
}

@test "a context's own inlinees stay in it" {
    { body - main 900 && body main:1 callee 800 && body 'main:1 @ callee:3:inline' inner 7; } >profile
    run bodies profile
    assert_line "main:1:inline callee 1614"
    assert_line "main:1:inline @ callee:3:inline inner 14"
}

@test "a profile without contexts, and other records, are passed on" {
    { body - main 5 && body main:1:inline inlinee 3 && tabs <<<'user note 1'; } >typed
    flatten --nest typed >profile
    run --separate-stderr preinline -o out profile
    assert_success
    assert_diagnostic
    records profile >left
    records out | same_as left
}

@test "--trim-cold leaves out cold functions, and emit says how many" {
    { body - main 100000 && body main:1 cold 10 && body - colder 1; } >profile
    run bodies --trim-cold profile
    assert_output "- main 200000"
    run --separate-stderr piped 'preinline --trim-cold profile | emit -f text'
    assert_diagnostic "left out 2 functions that were trimmed as cold"
}

@test "--max-size gives a file that nearly fills the budget, with the hottest counts" {
    binary=$(workload json probe)
    perf2ranges "$(recording json probe stacks).data" | unwind -b "$binary" |
        symbolize -b "$binary" >stream
    preinline -b "$binary" stream | emit -o whole.prof
    budget=$(($(stat -c %s whole.prof) / 2))
    preinline -b "$binary" --max-size "$budget" stream | emit -o half.prof
    size=$(stat -c %s half.prof)
    echo "$size of $budget"
    ((size <= budget && size > budget * 3 / 4))
    ingest whole.prof | flatten | emit -f text -o whole.txt
    ingest half.prof | flatten | emit -f text -o half.txt
    score=$("$TESTS/tools/accuracy" score whole.txt half.txt)
    echo "score $score"
    ((10#${score/./} >= 850))

    run --separate-stderr preinline -b "$binary" --max-size 100 stream
    assert_refused "not even the hottest function fits in 100 bytes"
}

@test "random profiles keep every count, in any order of their lines" {
    awk 'BEGIN {
        srand(1)
        for (body = 0; body < 3000; body++) {
            context = ""
            for (depth = int(rand() * 5); depth > 0; depth--)
                context = context (context ? " @ " : "") "f" int(rand() * 12) ":" int(rand() * 2)
            key = sprintf("%s\tf%d\t%d", context ? context : "-", rand() * 12, 1 + rand() * 1.1)
            printf "line\t%s\t%d\t%d\n", key, 5 + rand() * 3, 10 ^ (rand() * 7)
            if (rand() < 0.5)
                printf "attributes\t%s\t1\n", key
        }
    }' >profile
    preinline --keep-contexts profile 2>/dev/null >kept
    grep -q '^attributes' kept
    flatten profile | records | grep ^line >left
    flatten kept | records | grep ^line | same_as left
    preinline profile 2>/dev/null | records >left
    tac profile | preinline 2>/dev/null | records | same_as left
}

@test "a chain of 10,000 contexts needs no deep recursion" {
    awk 'BEGIN {
        for (depth = 1; depth <= 10000; depth++) {
            printf "context\t#c%d_\t%s\tf%d:1\n", depth, (depth > 1 ? "#c" depth - 1 "_" : "-"), depth
            printf "line\t#c%d_\tf%d\t0\t1\t%d\n", depth, depth + 1, 1000 + depth
        }
    }' >profile
    run piped 'preinline --growth 1000 profile 2>/dev/null | grep -c ^function'
    assert_output 10000
}
