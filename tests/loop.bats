# From production's recordings of several builds to the next build: profpipe --for, match --check.

load helpers
load live
load softlbr

# edition N: the source of a release. Each moves the lines of the one before, and adds a branch.
edition() {
    local script='s/^__attribute__/static &/' i
    for ((i = 1; i < $1; i++)); do
        script+="; s/    if (!mixes)/\\n    if (mixes == 9$i)\\n        puts(\"$i\");\\n&/"
    done
    sed "$script" "$PROGRAMS/two-callers.c"
}

# build_edition N OUTPUT FLAG...
build_edition() {
    edition "$1" >app.c
    "$CLANG" "${@:3}" "${LINK_FLAGS[@]}" app.c -o "$2"
}

# Two releases ran at one path, which now holds neither.
make_history() (
    mkdir -p "$1"/{builds,recordings} && cd "$1" || return
    for n in 1 2; do
        build_edition "$n" app "${PROBE_FLAGS[@]}"
        cp app "builds/v$n"
        record_loop 200 "recordings/$n.data" -g -- ./app 50000000000
    done
    record_loop 200 recordings/2-plain.data -- ./app 50000000000
    perf record -qN -g -e cpu-clock:u -o timer.data -- ./app 20000000
    build_edition 1 app "${LINE_FLAGS[@]}"
    record_loop 100 lines.data -- ./app 50000000000
    mv app builds/lines
    build_edition 3 app-new "${PROBE_FLAGS[@]}"
)

setup() {
    common_setup
    require "$CLANG" perf
    cp -r "$(fresh_fixture history make_history)"/* .
}

# matched BUILD RECORDING...
matched() {
    perf2ranges "${@:2}" | unwind -b "$1" | symbolize -b "$1" | match -b app-new --old "$1"
}

counts() {
    records "$@" | grep -E '^(head|line|target) '
}

# The loop is on line 16 of the third edition.
assert_clang_applies() {
    edition 3 >app.c
    run -0 "$CLANG" "${PROBE_FLAGS[@]}" -fprofile-sample-use="$1" -Rpass-analysis=sample-profile -c app.c
    assert_line --regexp '^app.c:16:.* Applied [1-9][0-9]* samples from profile'
}

@test "each build is converted with its own binary, matched and merged" {
    matched builds/v1 recordings/1.data >first
    matched builds/v2 recordings/2*.data >second
    counts first second >left
    for jobs in 1 3; do
        profpipe -j "$jobs" --for app-new --debug-path builds -f stream recordings | counts | same_as left
    done
    run -0 --separate-stderr profpipe --for app-new -b builds/v1 -b builds/v2 -o app.prof recordings
    assert_diagnostic 'using 200 samples of builds/v1'
    assert_diagnostic 'using 400 samples of builds/v2'
    assert_clang_applies app.prof
}

@test "one stream of several builds, or a pipe, or the printed pipeline, gives the same profile" {
    arguments=(--for app-new --debug-path builds -f text)
    profpipe "${arguments[@]}" -o expected recordings
    profpipe -f addresses recordings | zstd | profpipe "${arguments[@]}" - | same_as expected
    piped "$(profpipe -n "${arguments[@]}" recordings)" | same_as expected
}

@test "timer samples and last week's profile join in" {
    profpipe -b builds/v1 -o last.prof recordings/1.data
    for input in timer.data last.prof; do
        profpipe --for app-new --debug-path builds -o app.prof "$input"
        assert_clang_applies app.prof
    done
    run -0 --separate-stderr profpipe --for app-new --debug-path builds -o app.prof timer.data \
        last.prof recordings
    assert_diagnostic 'only some recordings have branches'
    assert_clang_applies app.prof
}

@test "a build that cannot be used is named, and fails the command if it has most samples" {
    run -0 --separate-stderr profpipe --for app-new -b builds/v2 -b builds/lines -o out recordings lines.data
    assert_diagnostic "left out: the build $(symbolize --list -b builds/v1 | cut -f 1) of "
    assert_diagnostic 'builds/lines was built without -fpseudo-probe-for-profiling'
    rm out
    run --separate-stderr profpipe --for app-new -b builds/v1 -o out recordings
    assert_refused "67% of the program's samples are in builds that were left out"
    assert [ ! -e out ]
}

@test "a build is known by its code under any name, and another program is left out" {
    cp builds/v1 server
    record_loop 100 server.data -- ./server 50000000000
    record_loop 100 other.data -- "$(workload image probe)" 1000000
    run -0 --separate-stderr profpipe --for app-new -o out server.data other.data
    assert_diagnostic "samples of $PWD/server"
    assert_diagnostic 'which belong to other programs and libraries'
    run --separate-stderr profpipe --for app-new -o out other.data
    assert_refused 'no sampled binary looks like a build of app-new'
}

@test "for a build without probes, all builds are counted by line" {
    build_edition 3 app-new "${LINE_FLAGS[@]}"
    profpipe --for app-new --debug-path builds -f stream -o out recordings lines.data
    run -1 grep '^flag.probes' out
    run -0 explain -f source -b app-new out
    assert_line --regexp '^ +[1-9][0-9]* +16 \| +value = value % 7'
}

@test "the check names static functions that a path has renamed, and --flags avoids that" {
    profpipe -b builds/v1 -o app.prof recordings/1.data
    edition 1 >app.c
    eval "$(profpipe --flags "$CLANG")"
    for removal in '' '-mllvm -sample-profile-remove-probe'; do
        [[ $FINAL_FLAGS == *"$removal"* ]] || continue
        read -ra flags <<<"${PROBE_FLAGS[*]} -fprofile-sample-use=app.prof $removal"
        "$CLANG" "${flags[@]}" app.c -o final
        match --check -b final app.prof
        "$CLANG" "${flags[@]}" "$PWD/app.c" -o final
        run --separate-stderr match --check -b final app.prof
        assert_refused "hashes the source's path as it was typed"
        assert_output ""
    done
    read -ra flags <<<"$FINAL_FLAGS"
    "$CLANG" -O2 "${flags[@]}" "$PWD/app.c" -o final
    match --check -b final app.prof
    run --separate-stderr match --check -b app-new app.prof
    assert_refused 'of the samples are stale'
    [[ ${stderr-} != *path* ]]
}

# has_served BUILD: whether finished recordings hold a few hundred of its samples.
has_served() {
    local id
    id=$(readelf -n "$1" | sed -n 's/.*Build ID: //p')
    compgen -G 'recordings/*.data' >/dev/null &&
        perf2ranges --list recordings/*.data | awk -v id="$id" '$2 == id { n = $1 } END { exit n < 400 }'
}

@test "the weekly loop: a service is recorded through an upgrade and a kill, and rebuilt" {
    slow
    require hyperfine
    rm -r recordings builds/*
    mkdir -p bin slice/app.service
    touch slice/app.service/cgroup.procs
    eval "$(profpipe --flags "$CLANG")"
    read -ra flags <<<"-O2 $PROFILED_FLAGS"
    start softlbr -q -g --overhead 50 --rotate 0.2 -o recordings --cgroup slice/app.service
    recorder=${started:?}
    disown
    for n in 1 2; do
        build_edition "$n" app "${flags[@]}"
        start_busy ./app 50000000000
        echo "$started" >slice/app.service/cgroup.procs
        await has_served app
        ((n == 2)) || kill "$started"
        rm app
    done
    finished=(recordings/*.data)
    cksum "${finished[@]}" >before
    kill -KILL "$recorder"
    await has_ended "$recorder"
    cksum "${finished[@]}" | same_as before
    kill "$started" # It has outlived its recorder.

    edition 3 >app.c
    printf '#!/bin/sh\nexec %s -Rpass-analysis=sample-profile "$@"\n' "$(command -v "$CLANG")" >bin/clang
    printf '#!/bin/sh\nexec %s -N --runs 2 "$@"\n' "$(command -v hyperfine)" >bin/hyperfine
    chmod +x bin/*
    recipe weekly >steps
    PATH=$PWD/bin:$PATH run -0 bash -eo pipefail steps
    assert_equal "$(grep -c 'using [0-9]* samples of .*recordings/.build-id/' <<<"$output")" 2
    assert_line --regexp '^app.c:16:.* Applied [1-9][0-9]* samples from profile'
    assert_line --partial 'the profile fits app'
}
