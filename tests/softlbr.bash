# What the tests of softlbr share.

load helpers
load live

setup() {
    common_setup
    [[ $(uname -m) =~ x86_64|aarch64 ]] || skip "softlbr records only on x86-64 and AArch64"
    background=()
}

teardown() {
    ((${#background[@]} == 0)) || kill -KILL "${background[@]}" 2>/dev/null || true
}

# program NAME [FLAG...]: prints the path of one of tests/programs.
program() {
    fixture "softlbr-$1${2-}" \
        cc -O2 -fno-omit-frame-pointer -Wl,--build-id "${@:2}" "$PROGRAMS/$1.c" -pthread -ldl -o
}

record() {
    softlbr --overhead 50 -F 5000 -o perf.data "$@"
}

# functions [FILE]: the sampled functions, once each.
functions() {
    perf script -G -i "${1-perf.data}" -F ip,sym | awk '!seen[$2]++ { print $2 }'
}

# start COMMAND...: runs it in the background until the test ends, as $started.
start() {
    "$@" 3>&- &
    started=$!
    background+=("$started")
}

# start_busy COMMAND...: the same, and waits until it is past its start.
start_busy() {
    start "$@"
    disown
    await is_under_way "$started"
}

# Starts the endless form of varied.c.
start_varied() {
    start_busy "$(program varied -static)"
}

# child_named NAME PID: prints the id of that child of the process, or fails.
child_named() {
    local child
    # shellcheck disable=SC2013 # One line of ids.
    for child in $(cat "/proc/$2"/task/*/children); do
        [[ $(cat "/proc/$child/comm") != "$1" ]] || { echo "$child" && return; }
    done 2>/dev/null
    return 1
}

# has_written BYTES PID: whether that softlbr's open recording has reached the size.
has_written() {
    local tracer
    tracer=$(child_named lbr-tracer "$2") &&
        [[ $(find -L "/proc/$tracer/fd" -maxdepth 1 -type f -links 0 -size "+$(($1 - 1))c") ]]
}

has_ended() {
    ! grep -qs '^State:.[^Z]' "/proc/$1/status"
}
