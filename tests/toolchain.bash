# The compiler and oracles of the newest LLVM here, and the flags that profiles are built with.
# shellcheck disable=SC2034 # For the scripts that source this one.

LLVM_VERSION=${LLVM_VERSION:-$(compgen -G '/usr/bin/clang-[0-9]*' | sed 's/.*-//' | sort -n | tail -n 1 || true)}
CLANG=clang${LLVM_VERSION:+-$LLVM_VERSION}
CLANGXX=clang++${LLVM_VERSION:+-$LLVM_VERSION}
LLD=ld.lld${LLVM_VERSION:+-$LLVM_VERSION}
PROFGEN=llvm-profgen${LLVM_VERSION:+-$LLVM_VERSION}
export PROFGEN
PROFDATA=llvm-profdata${LLVM_VERSION:+-$LLVM_VERSION}
BOLT=llvm-bolt${LLVM_VERSION:+-$LLVM_VERSION}
PERF2BOLT=perf2bolt${LLVM_VERSION:+-$LLVM_VERSION}

# A prefix with pyspark and Java. bootstrap makes this one.
SPARK_PREFIX=${SPARK_PREFIX:-$(dirname "${BASH_SOURCE[0]}")/../build/conda/spark}

# An arm64 kernel and busybox, unpacked. bootstrap makes this one.
export ARM64_PACKAGES=${ARM64_PACKAGES:-$(realpath -m "$(dirname "${BASH_SOURCE[0]}")/../build/arm64")}

COMMON_FLAGS=(-O2 -g -funique-internal-linkage-names -fno-omit-frame-pointer
    -mno-omit-leaf-frame-pointer)
LINE_FLAGS=("${COMMON_FLAGS[@]}" -fdebug-info-for-profiling)
PROBE_FLAGS=("${COMMON_FLAGS[@]}" -fpseudo-probe-for-profiling)
LINK_FLAGS=(-fuse-ld=lld -no-pie "-Wl,--build-id")
