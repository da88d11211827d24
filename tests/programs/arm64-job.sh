#!/busybox/sh
# shellcheck shell=dash
# What softlbr-aarch64.bats has its guests do. Each step leaves NAME.log, which ends with its
# status, and perhaps NAME.data. The file /steps names the groups of steps to take.

step() {
    local name=$1
    shift
    "$@" >"$name.log" 2>&1
    echo "status $?" >>"$name.log"
}

# attach NAME SAMPLES COMMAND...
attach() {
    local name=$1 samples=$2
    shift 2
    "$@" >/dev/null &
    sleep 0.05
    step "$name" softlbr -g --overhead 50 -F 20000 -n "$samples" -d 20 -o "$name.data" -p $!
    kill $!
}

# record NAME COMMAND...
record() {
    local name=$1
    shift
    step "$name" ${forbidden:+forbid "$forbidden"} \
        softlbr --overhead 80 -F 2000 -o "$name.data" -- "$@"
}

instructions() {
    attach varied 4000 varied
    step instructions try-emulator instructions 1 2500
}

scenes() {
    attach two-callers 2000 two-callers 100000000000
    step calls softlbr --overhead 80 -F 100000 -o calls.data -- scenes calls
    for scene in generated faults unsupported; do
        record $scene scenes $scene
    done
    step rotation softlbr --overhead 50 --rotate 0.05 -o rotated -- hazards effects 150
}

harm() {
    echo whole >file
    chmod a+w file .
    step confinement try-emulator confinement file
    record harm-blocked delicate 400 blocked
    record harm-signal-queue hazards signal-queue 150
    record harm-effects hazards effects 100
    for forbidden in '' perf_event_open; do
        record "harm-delicate$forbidden" delicate 400
        for hazard in sigwait seccomp transfer alarms; do
            record "harm-$hazard$forbidden" hazards $hazard 150
        done
    done
}

# shellcheck source=/dev/null
. /steps
