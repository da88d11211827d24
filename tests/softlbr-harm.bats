# softlbr on programs that are easy to disturb, as a wrapper, and as a runner of foreign code.
# shellcheck disable=SC2154 # softlbr.bash sets started and background.

load softlbr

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
    record_delicate " samples from " blocked softlbr --overhead 50 -F 5000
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

# survives NAME MILLISECONDS [ARGUMENT]: one of hazards.c, under many stops.
survives() {
    run -0 --separate-stderr softlbr --overhead 80 -F 500 -o perf.data -- "$(program hazards)" "$@"
    assert_output ok
}

@test "a program that waits for any signal gets none" {
    survives sigwait 500
    survives sigwait 500 threaded
}

@test "a program that leaves no room for queued signals is not killed" {
    survives signal-queue 500
}

@test "a sleep is not resumed by a call that the program's filter forbids" {
    survives seccomp 500
    run -0 "$(program forbid)" perf_event_open \
        softlbr --overhead 80 -F 500 -o perf.data -- "$(program hazards)" seccomp 500
}

@test "a wait that a signal ends is not made again" {
    run -0 "$(program forbid)" perf_event_open \
        softlbr --overhead 80 -F 500 -o perf.data -- "$(program hazards)" alarms 300
}

@test "a child's end does not wake a thread that waits on a socket" {
    survives fork 700 read
    survives fork 700 accept
}

@test "large transfers of a single thread are whole" {
    survives transfer 700
    run -0 "$(program forbid)" perf_event_open \
        softlbr --overhead 80 -F 500 -o perf.data -- "$(program hazards)" transfer 700
}

@test "a program with LeakSanitizer is left alone, unless that is turned off" {
    require "$CLANG"
    cc -O2 -fsanitize=address "$PROGRAMS/hazards.c" -o dynamic
    "$CLANG" -fsanitize=leak "$PROGRAMS/hazards.c" -o static
    for sanitized in ./dynamic ./static; do
        run -0 --separate-stderr env -u ASAN_OPTIONS \
            softlbr --overhead 50 -o perf.data -- "$sanitized" sigwait 600 threaded
        assert_diagnostic "left alone because LeakSanitizer needs to trace it"
    done
    start_busy env ASAN_OPTIONS=detect_leaks=0 ./dynamic effects 60000
    run -0 record -n 100 -d 30 -p "$started"
    assert_output --partial "100 samples"
}

@test "a process with 60,000 mappings is recorded without reading them at each burst" {
    start_busy "$(program hazards)" pauses 60000 60000
    await has_mappings 60000 "$started"
    # A burst stands for the time since the last one, and 30 ms would give it 150 samples.
    run -0 record -n 3000 -p "$started"
    [[ $output =~ from\ ([0-9]+) ]]
    ((BASH_REMATCH[1] > 40)) || fail "$output"
}

has_mappings() {
    (($(wc -l <"/proc/$2/maps") >= $1))
}

# signalled_once HOW: sends SIGTERM to softlbr, its group or both, by the function of that name.
# shellcheck disable=SC2094 # The function and its pipe share a name.
signalled_once() {
    mkfifo "$1"
    setsid softlbr --overhead 50 -o perf.data -- "$(program hazards)" count-signals 300 >"$1" 3>&- &
    {
        read -r
        "$1" $!
        assert_equal "$(cat)" ok
    } <"$1"
    wait $!
}

to_recorder() {
    kill -TERM "$1"
}

to_group() {
    kill -TERM -- "-$1"
}

as_timeout_does() {
    kill -TERM -- "$1" "-$1"
}

@test "a signal arrives once, whether it is sent to softlbr, its group or both" {
    program hazards
    signalled_once to_recorder
    signalled_once to_group
    signalled_once as_timeout_does
}

@test "SIGTERM finishes the recording even if the command goes on" {
    start softlbr --overhead 50 -o perf.data -- bash -c 'trap "" TERM; until [[ -e stop ]]; do :; done'
    await has_written 10000 "$started"
    kill -TERM "$started"
    await test -e perf.data
    touch stop
    wait "$started"
}

@test "Ctrl-C ends a shell loop around it" {
    # shellcheck disable=SC2016
    start setsid env --default-signal=INT bash -c 'for turn in 1 2; do
        softlbr -o perf.data -- sh -c "touch turn$turn; exec sleep 30"; done'
    await test -e turn1
    kill -INT -- "-$started"
    await has_ended "$started"
    [[ -e perf.data && ! -e turn2 ]]
}

@test "a closed standard error does not change the status" {
    run -5 piped "softlbr -o perf.data -- sh -c 'until [ -e closed ]; do :; done; exit 5' 2>&1 |
        { exec <&-; touch closed; }"
    [[ -e perf.data ]]
}

@test "a descriptor that the command closes is closed" {
    mkfifo pipe
    softlbr -o perf.data -- sh -c 'exec 7>&- >&-; until [ -e stop ]; do sleep 0.02; done' \
        7>pipe >&7 3>&- &
    run timeout 30 cat pipe
    touch stop
    await test -e perf.data
    assert_success
}

user_ticks_exceed() {
    (($(cut -d ' ' -f 14 "/proc/$2/stat") > $1))
}

@test "stopping softlbr does not stop the program, and killing it leaves nothing behind" {
    start_varied
    varied=$started
    mkdir out
    start softlbr --overhead 90 -F 1000 -o out/perf.data -p "$varied"
    disown
    await has_written 10000 "$started"
    tracer=$(child_named lbr-tracer "$started")
    emulator=$(child_named lbr-emulator "$tracer")
    for signal in STOP TSTP STOP STOP TTOU STOP; do
        kill -"$signal" "$started"
        await user_ticks_exceed $(($(cut -d ' ' -f 14 "/proc/$varied/stat") + 1)) "$varied"
        kill -CONT "$started"
    done
    kill -KILL "$started"
    await has_ended "$tracer"
    await has_ended "$emulator"
    assert_equal "$(ls -A out)" ""
}

@test "what the emulator runs has no effect on the program or its files" {
    survives effects 500
}

@test "no instruction reaches memory outside the emulator's copy" {
    require_no_sanitizer # Its shadow memory lies where the test maps its own.
    run -0 try-emulator instructions 1 100000
    assert_output --regexp '^[0-9]{5} of 100000 touched the copy$'
}

@test "the emulator can make no system call that acts on anything else" {
    require_no_sanitizer # Its runtime needs calls that the filter forbids.
    echo whole >file
    chmod a+w file .
    try-emulator confinement file
    assert_equal "$(<file)" whole
}

@test "the emulator runs confined, and is replaced if it dies" {
    start_varied
    start softlbr --overhead 50 -F 5000 -o perf.data -p "$started"
    await has_written 10000 "$started"
    tracer=$(child_named lbr-tracer "$started")
    emulator=$(child_named lbr-emulator "$tracer")
    run -0 cat "/proc/$emulator/status"
    assert_line $'Seccomp:\t2'
    assert_line $'NoNewPrivs:\t1'
    assert_line --regexp $'^CapPrm:\t0+$'
    refute_line --regexp $'^Uid:.*\t0\\b'
    kill -KILL "$emulator"
    await has_written 2000000 "$started"
    kill -TERM "$started"
    wait "$started"
}
