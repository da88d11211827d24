# softlbr against the stepper, perf and exact counts.
# shellcheck disable=SC2154 # softlbr.bash sets started and background.

load softlbr

step_varied() {
    "$(stepper)" -i 0 -t "$1" -o /dev/null -- "$(program varied -static)" 3
}

# compare_with_stepper SOFTLBR...
compare_with_stepper() {
    require perf objdump python3
    stepped=$(fixture "$(basename "$(program varied -static)").stepped" step_varied)
    start_varied
    # Slow bursts are short, and more of them are needed to see every branch.
    for round in {1..20}; do
        "$@" --overhead 50 -F 20000 -n 4000 -o perf.data -p "$started"
        perf script -i perf.data -F ip,brstack >>recorded
        run -0 "$PROGRAMS/compare-traces.py" "$(program varied -static)" "$stepped" recorded
        [[ $output == *' 0 false, 0 wrong stacks, '[1-9]* ]] || break
    done
    assert_output "$((4000 * round)) samples, 0 false, 0 wrong stacks, 0 unseen"
}

@test "each sample is a stretch of the stepped run, vector code included" {
    compare_with_stepper softlbr
}

@test "each stack is the one at the sample's newest branch" {
    compare_with_stepper softlbr -g
    (($(wc -l <recorded) > 4 * 4000))
}

@test "samples are as true without the timer" {
    compare_with_stepper "$(program forbid)" perf_event_open softlbr -g
}

@test "perf and llvm-profgen read the recording, with build-ids" {
    require perf "$PROFGEN" "$CLANG"
    binary=$(workload json line)
    record_loop 2000 perf.data -F 10000 -- "$binary" 100000000
    run -0 perf buildid-list -i perf.data
    assert_line "$(readelf -n "$binary" | sed -n 's/.*Build ID: //p') $binary"
    run -0 perf report -i perf.data --stdio --sort symbol_from
    assert_output --partial "nlohmann"
    run -0 --separate-stderr "$PROFGEN" --binary="$binary" --perfdata=perf.data --format=text -o prof
    refute_regex "${stderr-}" "boundary|bogus|mismatch"
    grep -q '^_ZN8nlohmann' prof
}

@test "threads, children, orphans, new programs and loaded libraries are followed" {
    require perf
    library=$(program scenes -shared -fPIC)
    record -- "$(program scenes)" family "$library"
    run -0 piped "perf script -i perf.data -F ip,sym,dso | cut -c 17- | sort -u"
    for function in in_main in_thread in_child in_orphan in_new_program; do
        assert_output --partial "$function ($(program scenes))"
    done
    assert_output --partial "in_library ($library)"
}

@test "an exec from a thread other than the first does not swell the recording" {
    require perf
    # At 5,000 samples a second, 100 MB would take 25 seconds.
    run -0 bash -c 'ulimit -f 100000; "$@"' - \
        softlbr --overhead 50 -F 5000 -o perf.data -- "$(program scenes)" exec-from-thread
    run -0 functions
    assert_line in_new_program
}

@test "a burst ends where the program faults" {
    require perf
    record -- "$(program scenes)" faults
    run -0 functions
    assert_line in_main
    refute_output --partial never_runs
}

@test "other threads' writes neither invent branches nor prevent recording" {
    require perf
    record -- "$(program scenes)" races
    run -0 functions
    assert_line in_thread
    refute_output --partial never_runs
}

@test "code that is generated again at the same address is seen to change" {
    require perf
    record -- "$(program scenes)" generated
    run -0 piped "perf script -i perf.data -F ip,sym | grep -oE 'in_main|in_child' | uniq"
    assert_output $'in_main\nin_child'
}

@test "samples follow how often code runs, not how long it takes" {
    require perf
    record -F 20000 -- "$(program scenes)" two-speeds
    # The samples of a burst share its time.
    perf script -i perf.data --ns -F time,ip,sym | awk '{ print $1, $3 }' | uniq -c | sort -n >bursts
    median() {
        awk -v name="$1" '$3 == name { counts[n++] = $1 } END { print counts[int(n / 2)] }' bursts
    }
    fast=$(median in_fast_loop) slow=$(median in_slow_loop)
    # The model makes it twelve times as many, on any processor. By time alone, they would be equal.
    ((fast > 3 * slow && fast < 48 * slow)) || fail "a burst gives $fast if fast, and $slow if slow"
}

@test "the cost of a cache miss is learned from where bursts start" {
    # A round takes 50 cycles besides its miss, for which the first guess is 140.
    for seed in 1 2 3; do
        for stall in 0 20 400; do
            run -0 try-stall-model "$seed" "$stall"
            ((output * 10 > (50 + stall) * 8 && output * 10 < (50 + stall) * 12)) ||
                fail "a miss of $stall cycles makes a round $output"
        done
    done
}

@test "code that causes page faults is not credited with their time" {
    require perf
    [[ $(uname -m) == x86_64 ]] || skip "only x86-64 shows that a thread has come from a fault"
    # This holds only if the recorder has a processor other than the thread's; see softlbr(1).
    read -r ours theirs _ < <(python3 -c 'import os; print(*os.sched_getaffinity(0))')
    [[ $theirs ]] || skip "there is only one processor"
    for _ in 1 2 3; do
        taskset -c "$ours" softlbr --overhead 50 -F 5000 -o perf.data -- \
            taskset -c "$theirs" "$(program scenes)" fresh-pages
        perf script -G -i perf.data -F ip,sym >sampled
        touching=$(grep -c in_fresh_pages sampled) || true
        computing=$(grep -c in_main sampled)
        ((touching * 100 >= computing * 12)) || return 0
    done
    fail "$touching samples beside $computing, for a true 1%"
}

@test "a burst goes on through system calls and readings of the clock" {
    require perf
    record -F 50000 -- "$(program scenes)" calls
    # No 32 branches in a row are without both.
    run -0 piped "perf script -i perf.data -F brstacksym | grep in_main | grep getppid | grep -c clock"
    ((output > 100))
}

# assert_accurate WORKLOAD ROUNDS FLOOR: a line profile of its main loop, against exact counts.
assert_accurate() {
    local binary exact score
    binary=$(workload "$1" line)
    exact=$(fixture "$1.exact" count_exactly "$binary" "$2")
    # Samples come from ever more bursts, until chance is no excuse.
    for take in {1..6}; do
        record_loop 8000 "$take.data" --seed "$take" -F 6000 -- "$binary" 1000000000
        perf2ranges ./*.data | symbolize -b "$binary" | emit -f text -o line.prof
        score=$("$TESTS/tools/accuracy" score line.prof "$exact")
        [[ $score < $3 ]] || return 0
    done
    fail "$1 scores $score"
}

count_exactly() {
    "$TESTS/tools/accuracy" exact "$3" "$1" "$2"
}

@test "counts are close to the exact ones" {
    slow
    require valgrind "$PROFGEN" "$CLANG"
    assert_accurate json 300 0.920
}

@test "so they are in a service that makes system calls and misses the caches" {
    slow
    require valgrind "$PROFGEN" "$CLANG"
    assert_accurate service 30000 0.860
}

@test "a command that cannot be run leaves the old file" {
    echo old >perf.data
    run -127 --separate-stderr record -- ./missing
    assert_diagnostic "softlbr: cannot run ./missing: No such file or directory"
    run -126 record -- ./perf.data
    assert_equal "$(cat perf.data)" old
    assert_equal "$(find . -name '.profpipe*')" ""
}

@test "-p records for a stated time or until a signal, and leaves the process running" {
    start_varied
    for seconds in 0.2 2 20; do
        run -0 softlbr --overhead 50 -d $seconds -o perf.data -p "$started"
        [[ $output == *"no samples"* ]] || break
    done
    assert_output --regexp "perf.data: [0-9]+ samples from [0-9]+ bursts"
    softlbr --overhead 50 -o again.data -p "$started" 2>summary 3>&- &
    await has_written 10000 $!
    kill -TERM $!
    wait $!
    assert_regex "$(<summary)" "again.data: [0-9]+ samples"
    run -0 grep -E '^(State|TracerPid)' "/proc/$started/status"
    assert_output $'State:\tR (running)\nTracerPid:\t0'
}

# sampled_processes FILE: their ids, in order.
sampled_processes() {
    perf script -i "$1" -F pid | sort -nu | xargs
}

@test "-p may be repeated" {
    require perf
    start_varied
    start_varied
    record -n 6000 -p "${background[0]}" -p "${background[1]}"
    assert_equal "$(sampled_processes perf.data)" "$(printf '%s\n' "${background[@]}" | sort -n | xargs)"
}

@test "the budget bounds the number of bursts" {
    start_varied
    # No burst is charged less than 100 microseconds, which leaves room for 5. The default takes 30.
    run -0 softlbr --overhead 0.1 -F 20000 -d 0.5 -o perf.data -p "$started"
    assert_output --regexp "no samples|samples from [1-5] bursts"
}

@test "a full disk fails the recording, after the command has finished" {
    echo old >perf.data
    export -f has_written child_named
    # shellcheck disable=SC2016
    run --separate-stderr bash -c 'ulimit -f 64; RELAY=$$ exec "$@"' - softlbr --overhead 50 -o perf.data -- \
        bash -c 'until has_written 65536 "$RELAY" || ((SECONDS > 60)); do for _ in {1..20000}; do :; done; done
            sleep 0.2; echo >finished'
    assert_refused "perf.data: cannot write: File too large"
    [[ -e finished ]]
    assert_equal "$(cat perf.data)" old
}

@test "what is in the way is named, and the command is not run" {
    run -0 softlbr --check
    ASAN_OPTIONS+=:detect_leaks=0 # The check for leaks needs ptrace too.
    for call in ptrace process_vm_readv; do
        run --separate-stderr "$(program forbid)" "$call" softlbr --check
        assert_refused "allow both in the seccomp filter"
        run --separate-stderr "$(program forbid)" "$call" softlbr -o perf.data -- touch ran
        assert_refused "cannot record here"
    done
    mkfifo pipe
    run --separate-stderr softlbr -o pipe -- touch ran
    assert_refused "pipe is a pipe; use -o -"
    run --separate-stderr softlbr -o missing/perf.data -- touch ran
    assert_refused "missing/perf.data: cannot write"
    run --separate-stderr softlbr -o perf.data -p 2000000000
    assert_refused "there is no process 2000000000"
    [[ ! -e ran && ! -e perf.data ]]
}

@test "another namespace's /proc is named as the cause" {
    unshare -rpf true || skip "this system allows no new namespaces"
    run --separate-stderr unshare -rpf softlbr -o perf.data -- touch ran
    assert_refused "/proc belongs to another PID namespace"
    [[ ! -e ran ]]
}

@test "wrong usage" {
    run -2 softlbr -o perf.data
    run -2 softlbr -- true
    run -2 softlbr -o perf.data -p 2000000000 -- true
    run -2 softlbr --overhead 0 -o perf.data -- true
    run -2 softlbr -o perf.data -p 2000000000,2000000001
    run -2 softlbr -o perf.data --cgroup group -- true
    run -2 softlbr -o - --rotate 1 -- true
    run -2 softlbr -o perf.data --max-size 1 -- true
}
