# softlbr against the stepper and perf, and on programs that are easy to disturb.

load helpers
load live

setup() {
    common_setup
    [[ $(uname -m) == x86_64 ]] || skip "softlbr records only on x86-64"
}

teardown() {
    [[ -z ${background-} ]] || kill -KILL "$background" 2>/dev/null || true
}

# program NAME [FLAG...]: prints the path of one of tests/programs.
program() {
    fixture "softlbr-$1-$(cksum <"$PROGRAMS/$1.c" | tr -d ' ')${2-}" \
        cc -O2 -fno-omit-frame-pointer -Wl,--build-id "${@:2}" "$PROGRAMS/$1.c" -pthread -ldl -o
}

record() {
    softlbr --overhead 50 -F 5000 -o perf.data "$@"
}

# The sampled functions, once each.
functions() {
    perf script -G -i perf.data -F ip,sym | awk '!seen[$2]++ { print $2 }'
}

# Starts the endless form of varied.c as $background.
start_varied() {
    local varied
    varied=$(program varied -static)
    "$varied" 3>&- &
    background=$!
    disown
    await is_under_way "$background"
}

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
        "$@" --overhead 50 -F 20000 -n 4000 -o perf.data -p "$background"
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

# record_delicate REMARK MODE SOFTLBR...: ever longer runs, until one has been stopped often enough
# for that remark. Each must go well.
record_delicate() {
    for milliseconds in 700 3000 12000 50000; do
        run -0 --separate-stderr "${@:3}" -o perf.data -- "$(program delicate)" $milliseconds ${2:+"$2"}
        assert_output ok
        [[ ${stderr-} != *"$1"* ]] || break
    done
    assert_diagnostic "$1"
}

@test "blocking calls, signals, errno and children behave as without it" {
    record_delicate " samples from " "" softlbr --overhead 50 -F 5000
}

@test "so they do in threads that block every signal" {
    record_delicate "interrupted them with ptrace instead" blocked softlbr --overhead 50 -F 5000
}

@test "so they do where a container forbids the timer" {
    run -0 --separate-stderr "$(program forbid)" perf_event_open \
        softlbr --overhead 50 -F 100 -o perf.data -- "$(program delicate)" 700
    assert_output ok
    assert_diagnostic "allow it in the seccomp filter); interrupting threads with ptrace instead"
}

@test "the program lives on when the recorder is killed" {
    run -0 "$TESTS/tools/stress-softlbr" "$(program delicate)" 5
    assert_output "5 of 5 rounds passed"
}

@test "a program in seccomp's strict mode is recorded" {
    require perf
    "$(program scenes)" confined 1 || skip "a seccomp filter rules out strict mode"
    # It cannot ask how often it has been stopped.
    for rounds in 200000000 2000000000 20000000000; do
        record -- "$(program scenes)" confined $rounds
        run -0 functions
        [[ $output != *in_main* ]] || break
    done
    assert_line in_main
}

@test "the command's streams, status and signal settings are its own" {
    run -3 --separate-stderr record -q -- sh -c 'cat; echo complaint >&2; exit 3' <<<"input"
    assert_output input
    assert_diagnostic complaint
    # shellcheck disable=SC2016
    run -143 record -- sh -c 'kill -TERM $$'
    settings=(grep -hE 'Sig(Blk|Ign)|open files' /proc/self/status /proc/self/limits)
    wrapper=(env "--ignore-signal=CHLD,XFSZ" --block-signal=USR1)
    run -0 --separate-stderr "${wrapper[@]}" softlbr -o perf.data -- "${settings[@]}"
    assert_output "$("${wrapper[@]}" "${settings[@]}")"
    run -0 --separate-stderr record -- ls /proc/self/fd
    assert_output "$(ls /proc/self/fd)"
}

@test "a command that cannot be run leaves the old file" {
    echo old >perf.data
    run -127 --separate-stderr record -- ./missing
    assert_diagnostic "softlbr: cannot run ./missing: No such file or directory"
    run -126 record -- ./perf.data
    assert_equal "$(cat perf.data)" old
    assert_equal "$(find . -name '.profpipe*')" ""
}

@test "a signal to the recorder reaches the command, and the recording is kept" {
    require perf
    mkfifo ready
    softlbr -o perf.data -- sh -c 'trap "exit 9" TERM; echo; while :; do :; done' >ready 3>&- &
    read -r <ready
    kill -TERM $!
    wait $! || status=$?
    assert_equal "$status" 9
    perf evlist -i perf.data
}

# has_written BYTES: whether the unfinished recording has reached that size.
has_written() {
    [[ $(find . -name '.profpipe*' -size "+$(($1 - 1))c") ]]
}

@test "-p records for a stated time or until a signal, and leaves the process running" {
    start_varied
    for seconds in 0.2 2 20; do
        run -0 softlbr --overhead 50 -d $seconds -o perf.data -p "$background"
        [[ $output == *"no samples"* ]] || break
    done
    assert_output --regexp "perf.data: [0-9]+ samples from [0-9]+ bursts"
    softlbr --overhead 50 -o again.data -p "$background" 2>summary 3>&- &
    await has_written 10000
    kill -TERM $!
    wait $!
    assert_regex "$(<summary)" "again.data: [0-9]+ samples"
    run -0 grep -E '^(State|TracerPid)' "/proc/$background/status"
    assert_output $'State:\tR (running)\nTracerPid:\t0'
}

@test "the budget bounds the number of bursts" {
    start_varied
    # No burst is charged less than 100 microseconds, which leaves room for 5. The default takes 30.
    run -0 softlbr --overhead 0.1 -F 20000 -d 0.5 -o perf.data -p "$background"
    assert_output --regexp "no samples|samples from [1-5] bursts"
}

@test "a full disk fails the recording, after the command has finished" {
    echo old >perf.data
    export -f has_written
    run --separate-stderr bash -c 'ulimit -f 64; "$@"' - softlbr --overhead 50 -o perf.data -- \
        bash -c 'until has_written 65536 || ((SECONDS > 60)); do for _ in {1..20000}; do :; done; done
            sleep 0.2; echo >finished'
    assert_refused "perf.data: cannot write: File too large"
    [[ -e finished ]]
    assert_equal "$(cat perf.data)" old
}

@test "what is in the way is named, and the command is not run" {
    run -0 softlbr --check
    for call in ptrace process_vm_readv; do
        run --separate-stderr "$(program forbid)" "$call" softlbr --check
        assert_refused "allow both in the seccomp filter"
        run --separate-stderr "$(program forbid)" "$call" softlbr -o perf.data -- touch ran
        assert_refused "cannot record here"
    done
    run --separate-stderr softlbr -o - -- touch ran
    assert_refused "cannot be written to a pipe"
    run --separate-stderr softlbr -o missing/perf.data -- touch ran
    assert_refused "missing/perf.data: cannot write"
    run --separate-stderr softlbr -o perf.data -p 2000000000
    assert_refused "there is no process 2000000000"
    [[ ! -e ran && ! -e perf.data ]]
}

@test "wrong usage" {
    run -2 softlbr -o perf.data
    run -2 softlbr -- true
    run -2 softlbr -o perf.data -p 2000000000 -- true
    run -2 softlbr --overhead 0 -o perf.data -- true
}
