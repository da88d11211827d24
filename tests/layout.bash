# What the tests of layout share. Their program is programs/scattered.c.
# shellcheck disable=SC2034 # For the test files.

HOT_FUNCTIONS='hash|hash_step|count_bits|count_bit'

# functions_in BINARY: the program's own functions and their parts, as they lie.
functions_in() {
    nm -n "$1" | awk '$2 ~ /^[tT]$/ { print $3 }' | grep -E '^(main|hash|count|unused)' | xargs
}

# assert_gathered BINARY: nothing unused lies among the hot functions.
assert_gathered() {
    local order
    order=$(functions_in "$1" | tr ' ' '\n' | sed -nE "s/^($HOT_FUNCTIONS)\$/h/p; s/^unused.*/u/p" | tr -d '\n')
    [[ $order == *hhhh* ]] || fail "the hot functions are apart: $(functions_in "$1")"
}

# record BINARY: BINARY.ranges gets all the branches of 50 rounds.
record() {
    "$(stepper)" -i 0 -o "$1.data" -- "./$1" 50 >/dev/null 2>&1
    perf2ranges "$1.data" >"$1.ranges"
}

# taken_branches BINARY: how many it takes in 50 rounds.
taken_branches() {
    record "$1"
    perf2ranges --list "$1.data" | awk -F '\t' -v path="$PWD/$1" '$3 == path { print 32 * $1 }'
}

# assert_straightened OLD NEW: the same result, with at least a tenth fewer taken branches.
assert_straightened() {
    local old new
    assert_same "$("./$1" 50)" "$("./$2" 50)"
    old=$(taken_branches "$1") new=$(taken_branches "$2")
    ((new > 0 && new * 10 < old * 9)) || fail "$old branches became $new"
}
