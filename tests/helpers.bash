# Loaded by every test file. Each test starts in an empty directory of its own, with pipefail set.
# shellcheck disable=SC2034 # For the test files.

bats_require_minimum_version 1.7.0
bats_load_library bats-support
bats_load_library bats-assert

TESTS=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
SOURCE=$(dirname "$TESTS")
PROGRAMS=$TESTS/programs
# Outside test data, which need not exist.
SHARED=${PROFPIPE_SHARED:-$SOURCE/../shared}
# shellcheck source=tests/toolchain.bash
source "$TESTS/toolchain.bash"

# A file with a setup of its own calls this first.
common_setup() {
    set -o pipefail
    cd "$BATS_TEST_TMPDIR" || return
}

setup() {
    common_setup
}

# lacking REASON: skips the test, or fails it in CI, which installs all that the tests need.
lacking() {
    [[ -z ${CI-} ]] || fail "$1" || return
    skip "$1"
}

# require PROGRAM...
require() {
    local program
    for program; do
        command -v "$program" >/dev/null || lacking "$program is not installed" || return
    done
}

# Newer systems no longer offer it, so it may be missing even in CI.
require_llvm_14() {
    command -v llvm-profdata-14 >/dev/null || skip "this system has no LLVM 14"
}

# COMMAND | same_as FILE: the two are equal, and not empty. Unlike in `diff <(A) <(B)`, a command
# that fails on either side fails the test.
same_as() {
    diff -u "$1" - && { [[ -s $1 ]] || fail "both sides are empty"; }
}

# assert_same A B: for two computed values, which would also be equal if both were missing.
assert_same() {
    assert_equal "$1" "$2" && { [[ -n $1 && $1 != 0 ]] || fail "both values are \"$1\""; }
}

# piped 'A | B': for `run`, which takes no pipeline.
piped() {
    bash -o pipefail -c "$1"
}

# assert_refused PATTERN: after `run --separate-stderr`; status 1, and a message with that text.
assert_refused() {
    assert_failure 1
    assert_diagnostic "$1"
}

# assert_diagnostic TEXT: standard error holds the text. With no TEXT, it is empty.
assert_diagnostic() {
    if (($# == 0)); then
        assert_equal "${stderr-}" ""
    elif [[ ${stderr-} != *"$1"* ]]; then
        fail "standard error lacks \"$1\": ${stderr-}"
    fi
}

# Joins words with tabs, so that a test can type records with spaces.
tabs() {
    sed -E 's/^ +//; s/ @ /\x01/g; s/ +/\t/g; s/\x01/ @ /g'
}

# The records of a stream, spelled out and sorted, with spaces for tabs.
records() {
    aggregate --expand "$@" | sed '/^[%~]/d' | tr '\t' ' '
}

# make_once PATH COMMAND...: prints the path, after running `COMMAND... PATH` to make it if no test
# has yet. Test files run side by side, and must not change what it made.
make_once() {
    mkdir -p "$(dirname "$1")"
    (
        flock 9
        [[ -e $1.done ]] || { "${@:2}" "$1" >&2 && touch "$1.done"; }
    ) 9>"$1.lock" && echo "$1"
}

# fixture NAME COMMAND...: make_once, kept until the calling file or a test program or tool changes.
fixture() {
    local key
    key=$(cksum - <<<"$TEST_SOURCES ${*:2} $(<"${BASH_SOURCE[1]}")")
    make_once "$FIXTURES/${key%% *}/$1" "${@:2}"
}

# fresh_fixture NAME COMMAND...: make_once in every run, for what the programs under test make.
fresh_fixture() {
    make_once "$BATS_FILE_TMPDIR/$1" "${@:2}"
}

# workload js|json|image line|probe: prints the path of that program.
workload() {
    make_once "$FIXTURES/$1.$2" build_workload "$1" "$2"
}

build_workload() {
    local flags=("${LINE_FLAGS[@]}")
    [[ $2 == line ]] || flags=("${PROBE_FLAGS[@]}")
    CC=$CLANG CXX=$CLANGXX "$TESTS/workloads/build" "$1" "$3" "${flags[@]}" "${LINK_FLAGS[@]}"
}

# Prints the path of the reference recorder.
stepper() {
    make_once "$FIXTURES/steplbr" cc -O2 "$TESTS/tools/steplbr.c" -o
}

# recording js|json|image line|probe [stacks]: prints a path P, where P.data is the reference
# recorder's perf.data of that workload and P.txt the same samples as llvm-profgen takes them.
recording() {
    make_once "$FIXTURES/$1.$2.${3-stackless}" record_workload "$1" "$2" "${3-}"
}

record_workload() {
    local command=("$(workload "$1" "$2")")
    [[ $1 != js ]] || command+=("$TESTS/workloads/mix.js")
    "$(stepper)" ${3:+-g} -n 600 -i 500 -t "$4.txt" -o "$4.data" -- "${command[@]}" 100000 >/dev/null
}

# For tests that AddressSanitizer cannot pass, such as any under `ulimit -v`.
require_no_sanitizer() {
    ! grep -q __asan_init "$BUILD/aggregate" || skip "built with AddressSanitizer"
}

# For end-to-end tests, which take long and spend it in compilers rather than in our code.
slow() {
    ! grep -q __asan_init "$BUILD/aggregate" || skip "slow, so run only without sanitizers"
}

# recipe NAME: prints the commands that follow the comment "recipe: NAME" in the manual.
recipe() {
    sed -n "/^\\.\\\\\" recipe: $1\$/,/^\\.Ed/p" "$SOURCE"/man/*.[17] |
        sed '/^\./d; s/\\&//g; s/\\e/\\/g' | grep .
}
