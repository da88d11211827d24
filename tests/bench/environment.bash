# source environment.bash BUILD_DIRECTORY: the variables that harness.py reads.

# shellcheck source=tests/toolchain.bash
source "$(dirname "${BASH_SOURCE[0]}")/../toolchain.bash"
BUILD=$(realpath "$1")
export BUILD BENCH_WORK=${BENCH_WORK:-$BUILD/bench-work} PATH=$BUILD:$PATH
export LLVM_VERSION BOLT PERF2BOLT CLANG CLANGXX PROFGEN PROFDATA PYTHONDONTWRITEBYTECODE=1
export LINE_BUILD="${LINE_FLAGS[*]} ${LINK_FLAGS[*]}" PROBE_BUILD="${PROBE_FLAGS[*]} ${LINK_FLAGS[*]}"
unset DEBUGINFOD_URLS
