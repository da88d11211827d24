# Live recordings that hold the same kind of samples however fast or busy the machine is.

# await COMMAND...: repeats it until it succeeds, and fails after a minute.
await() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || fail "timed out waiting for: $*" || return
        sleep 0.02
    done
}

# is_under_way PID: whether it has had more user time than starting a program takes.
is_under_way() {
    awk '{ exit $14 < 3 }' "/proc/$1/stat"
}

# record_loop N FILE [OPTION...] -- COMMAND...: takes exactly N samples from the main loop of a
# command that would run for minutes. In a recording from its start, the loader may take them all.
record_loop() {
    local options=(-q --overhead 50 -n "$1" -o "$2") pid status=0
    shift 2
    while [[ $1 != -- ]]; do
        options+=("$1")
        shift
    done
    "${@:2}" >/dev/null 3>&- &
    pid=$!
    disown
    await is_under_way "$pid" && softlbr "${options[@]}" -p "$pid" || status=$?
    kill -KILL "$pid"
    return "$status"
}
