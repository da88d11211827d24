# The recipes of profpipe(7), run as they stand there.

load helpers

@test "a few lines of awk stand in for flatten" {
    require "$CLANG"
    "$CLANG" "${PROBE_FLAGS[@]}" "${LINK_FLAGS[@]}" "$PROGRAMS/two-callers.c" -o app
    softlbr -q -g --overhead 50 -n 200 -o perf.data -- ./app 2000000
    recipe awk >steps
    bash -eo pipefail steps
    perf2ranges perf.data | unwind -b app | symbolize -b app >contexts
    grep -q '^context' contexts
    flatten contexts | emit | cmp - app.prof
}
