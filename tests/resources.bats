# Every program under a lack of memory, and with its standard descriptors closed.

load helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    set -o pipefail
    ln -s "$(workload image line)" app
    ln -s "$(recording image line stacks).data" perf.data
    perf2ranges perf.data >samples
    perf2ranges --no-branches perf.data >ips
    unwind -b app samples >ranges
    symbolize -b app ranges >profile
    emit profile -o profile.prof
    # A program with many units, so that memory runs out deep inside libdw.
    for unit in {1..12}; do
        seq -f "int f${unit}_%g(int x) { return x * x + 1; }" 150 >"unit$unit.c"
    done
    echo 'int main(void) { return 0; }' | cc -g -gz unit*.c -x c - -o large
    nm large | awk -v path="$PWD/large" '$3 ~ /^f[0-9]/ { print "ip", path, "-", $1, 1 }' >large.ips
    ip2ranges large.ips >large.ranges
    printf '%s\n' 'flag ir' 'counters main 1 2 0,0' >counters
}

COMMANDS=(
    'perf2ranges perf.data' 'unwind samples' 'unwind -b app samples' 'ip2ranges ips'
    'ip2ranges large.ips' 'ip2ranges -b large large.ips' 'symbolize ranges' 'symbolize large.ranges'
    'symbolize -b large large.ranges' 'aggregate profile ranges' 'flatten profile'
    'preinline -b app profile' 'match -b app profile' 'overlap profile profile.prof'
    'supplement counters profile' 'ingest -b app profile.prof' 'emit --compress profile'
    'explain -b app -f source profile' 'explain -f source ranges' 'layout -b app -f symbols ranges'
)

# limited KIB COMMAND...
limited() {
    (ulimit -v "$1" && exec "${@:2}" -o "$BATS_TEST_TMPDIR/out") 2>"$BATS_TEST_TMPDIR/messages"
}

@test "the sweeps cover every filter" {
    for directory in "$SOURCE"/filters/*/; do
        name=$(basename "$directory")
        [[ $name == profpipe* || $name == softlbr || " ${COMMANDS[*]}" == *" $name "* ]] || fail "$name is missing"
    done
}

@test "under any limit of memory, a filter gives its whole result or says that memory ran out" {
    require_no_sanitizer
    local out=$BATS_TEST_TMPDIR refusals
    cd "$BATS_FILE_TMPDIR"
    for command in "${COMMANDS[@]}"; do
        read -ra words <<<"$command"
        limited unlimited "${words[@]}"
        mv "$out/out" "$out/expected"
        refusals=0
        # From where the loader fails, up to the third success.
        for ((limit = 2048, successes = 0; successes < 3; limit += 64 + limit / 24)); do
            status=0
            limited $limit "${words[@]}" || status=$?
            if ((status == 0)); then
                cmp "$out/expected" "$out/out" || fail "$command gave another result under $limit KiB"
                rm "$out/out"
                successes=$((successes + 1))
            elif ((status == 1)); then
                grep -qiE 'out of memory|cannot allocate' "$out/messages" || fail "$command, $limit KiB: $(<"$out/messages")"
                refusals=$((refusals + 1))
            elif (limited $limit "${words[0]}" --version >/dev/null); then
                fail "$command ended with status $status under $limit KiB"
            fi
            [[ ! -e $out/out ]] || fail "$command left a file under $limit KiB"
        done
        ((refusals > 0)) || fail "$command never ran out"
    done
}

@test "with its standard descriptors closed, every filter writes the same file" {
    local out=$BATS_TEST_TMPDIR
    cd "$BATS_FILE_TMPDIR"
    for command in "${COMMANDS[@]}" 'profpipe -b app perf.data'; do
        read -ra words <<<"$command"
        "${words[@]}" -o "$out/expected" 2>/dev/null
        "${words[@]}" -o "$out/out" <&- >&- 2>&-
        cmp "$out/expected" "$out/out"
    done
    run -1 piped 'flatten profile >&-'
    run -1 piped 'flatten <&-'
}
