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

# require PROGRAM...: a missing one skips the test, or fails it in CI.
require() {
    local program
    for program; do
        command -v "$program" >/dev/null && continue
        [[ -z ${CI-} ]] || fail "$program is not installed" || return
        skip "$program is not installed"
    done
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

# fixture NAME COMMAND...: prints the path $FIXTURES/NAME, after running `COMMAND... PATH` to make
# it if no test has yet. Test files run side by side, and must not change a fixture.
fixture() {
    local path=$FIXTURES/$1
    shift
    (
        flock 9
        [[ -e $path.done ]] || { "$@" "$path" >&2 && touch "$path.done"; }
    ) 9>"$path.lock" && echo "$path"
}

# workload js|json|image line|probe: prints the path of that program.
workload() {
    fixture "$1.$2" build_workload "$1" "$2"
}

build_workload() {
    local flags=("${LINE_FLAGS[@]}")
    [[ $2 == line ]] || flags=("${PROBE_FLAGS[@]}")
    CC=$CLANG CXX=$CLANGXX "$TESTS/workloads/build" "$1" "$3" "${flags[@]}" "${LINK_FLAGS[@]}"
}

# Prints the path of the reference recorder.
stepper() {
    fixture steplbr cc -O2 "$TESTS/tools/steplbr.c" -o
}

# recording js|json|image line|probe [stacks]: prints a path P, where P.data is the reference
# recorder's perf.data of that workload and P.txt the same samples as llvm-profgen takes them.
recording() {
    fixture "$1.$2.${3-stackless}" record_workload "$1" "$2" "${3-}"
}

record_workload() {
    local command=("$(workload "$1" "$2")")
    [[ $1 != js ]] || command+=("$TESTS/workloads/mix.js")
    "$(stepper)" ${3:+-g} -n 600 -i 500 -t "$4.txt" -o "$4.data" -- "${command[@]}" 100000 >/dev/null
}

# For tests under `ulimit -v`, which AddressSanitizer's shadow memory cannot pass.
require_no_sanitizer() {
    ! grep -q __asan_init "$BUILD/aggregate" || skip "built with AddressSanitizer"
}

# recipe NAME: prints the commands that follow the comment "recipe: NAME" in profpipe(7).
recipe() {
    sed -n "/^\\.\\\\\" recipe: $1\$/,/^\\.Ed/p" "$SOURCE/man/profpipe.7" |
        sed '/^\./d; s/\\&//g; s/\\e/\\/g' | grep .
}
