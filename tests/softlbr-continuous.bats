# softlbr on a service: rotation, pipes, control groups and containers.
# shellcheck disable=SC2154 # softlbr.bash sets started and background.

load softlbr

has_recordings() {
    (($(compgen -G 'out/*.data' | wc -l) >= $1))
}

build_id() {
    readelf -n "$1" | sed -n 's/.*Build ID: //p'
}

# kept_copy DIRECTORY BINARY: where it should be.
kept_copy() {
    build_id "$2" | sed -E "s|(..)|$1/.build-id/\\1/|"
}

@test "each rotated recording stands alone, and a kill loses only the open one" {
    require perf
    start_varied
    start softlbr --overhead 50 --rotate 0.1 -o out -p "$started"
    disown
    await has_recordings 3
    tracer=$(child_named lbr-tracer "$started")
    kill -KILL "$started" "$tracer"
    await has_ended "$tracer"
    varied=$(program varied -static)
    for file in out/*.data; do
        assert_regex "$file" '^out/[0-9]{8}T[0-9]{6}\.[0-9]{3}Z\.data$'
        run -0 perf2ranges --list "$file"
        assert_output --regexp "^[0-9]+.$(build_id "$varied").$varied\$"
        run -0 perf script -i "$file" -F comm
        assert_output --partial softlbr-varied
    done
    assert_equal "$(find out -type f ! -name '*.data')" "$(kept_copy out "$varied")"
}

@test "the cap removes the oldest recordings and their binaries, and nothing else" {
    mkdir -p out/.build-id/ab
    truncate -s 900000 out/20200101T000000.000Z.data out/.build-id/ab/cdef
    touch -d 2020-01-01 out/.build-id/ab/cdef
    touch -d 2020-01-02 out/20200101T000000.000Z.data
    truncate -s 9000000 out/perf.data out/.build-id/ab/cdef.debug
    start_varied
    # Recordings end by their size here, and 10,000 samples take 8 MB.
    softlbr -q --overhead 50 -F 20000 -n 10000 --rotate 1000 --max-size 3 -o out -p "$started"
    rm out/perf.data out/.build-id/ab/cdef.debug
    [[ ! -e out/20200101T000000.000Z.data && ! -e out/.build-id/ab/cdef ]]
    has_recordings 2
    total=$(find out -type f -printf '%s\n' | awk '{ sum += $1 } END { print sum }')
    ((total > 1500000 && total <= 3000000)) || fail "$total bytes are left"
    cmp "$(kept_copy out "$(program varied -static)")" "$(program varied -static)"
}

@test "an idle program leaves no empty recordings" {
    start sleep 60
    run -0 softlbr --rotate 0.02 -d 0.2 -o new/out -p "$started"
    assert_equal "$output$(ls -A new/out)" ""
}

@test "a pipe carries the recording, and the command's output goes to standard error" {
    require perf
    varied=$(program varied -static)
    # shellcheck disable=SC2016
    softlbr -g --overhead 50 -n 500 -o - -- sh -c 'echo hello; "$0" &
        until [ -e stop ]; do sleep 0.02; done; kill $!' "$varied" 2>errors |
        { cat >piped.data && touch stop; }
    assert_equal "$(head -n 1 errors)" hello
    run -0 perf2ranges --list - <piped.data
    assert_output --regexp "[0-9]{3}.$(build_id "$varied").$varied"
    run -0 piped "cat piped.data | perf script -i - -G -F brstack | grep -c 0x"
    assert_output 500
}

@test "a reader that stalls costs samples, not memory, and one that leaves is an error" {
    start_varied
    varied=$started
    mkfifo stalled
    exec 7<>stalled
    start softlbr --overhead 50 -F 1000000 -d 1.5 -o - -p "$varied" >stalled 2>errors
    await child_named lbr-tracer "$started"
    tracer=$(child_named lbr-tracer "$started")
    sleep 1
    (($(awk '/^RssAnon/ { print $2 }' "/proc/$tracer/status") < 100000))
    kill -TERM "$started"
    wait "$started" || status=$?
    assert_equal "$status" 1
    assert_regex "$(<errors)" "the reader takes no more"
    run --separate-stderr piped "softlbr --overhead 50 -o - -p $varied | head -c 1 >/dev/null"
    assert_refused "standard output: cannot write: Broken pipe"
}

is_recorded() {
    has_recordings 1 && perf2ranges --list out/*.data | grep "$(build_id "$1")" >/dev/null
}

# The directories stand in for those of the kernel, which only root may make.
@test "a control group is followed through a restart" {
    first=$(program varied -static) second=$(program hazards)
    mkdir slice
    touch slice/cgroup.procs
    start softlbr --overhead 50 --rotate 0.1 -o out --cgroup slice/app.service 2>errors
    recorder=$started
    await grep -q "slice/app.service does not exist yet" errors
    start_busy "$first"
    mkdir slice/app.service
    echo "$started" >slice/app.service/cgroup.procs
    await is_recorded "$first"
    kill "$started"
    rm -r slice/app.service
    start_busy "$second" effects 60000
    mkdir -p slice/app.service/workers
    echo "$started" >slice/app.service/workers/cgroup.procs
    await is_recorded "$second"
    kill -TERM "$recorder"
    wait "$recorder"
    run --separate-stderr softlbr -o perf.data --cgroup out/nothing
    assert_refused "out/nothing is not a control group"
}

@test "a binary that only the process can see is kept, and then found by its build-id" {
    unshare -rm true || skip "this system allows no new namespaces"
    cc -O2 -g -Wl,--build-id "$PROGRAMS/hazards.c" -pthread -o original
    mkdir private
    start_busy unshare -rm sh -c \
        'mount -t tmpfs none private && cp original private/app && exec private/app pauses 60000'
    record -n 300 --keep-binaries kept -p "$started"
    kill "$started"
    cmp original "$(kept_copy kept original)"
    [[ ! -e private/app && ! -x $(kept_copy kept original) ]]
    rm original
    run -0 piped "perf2ranges perf.data | symbolize --debug-path kept | emit -f text"
    assert_line --regexp '^compute'
}

@test "the systemd unit's command records a service" {
    unit=$BUILD/filters/softlbr/softlbr@.service
    start_varied
    mkdir -p system.slice/app.service
    echo "$started" >system.slice/app.service/cgroup.procs
    read -ra words < <(sed -n 's/^ExecStart=[^ ]*softlbr //p' "$unit" |
        sed "s|/sys/fs/cgroup/||; s|%S|$PWD|; s|%i|app|g; s|\\\$SOFTLBR_OPTIONS|--overhead 50 -n 100|")
    softlbr "${words[@]}"
    run -0 perf2ranges --list softlbr/app/*.data
    assert_output --regexp "^100.$(build_id "$(program varied -static)")"
}
