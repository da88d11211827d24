# symbolize against llvm-profgen, on the same samples.

load helpers

RAW=(--csspgo-preinliner=0 --gen-cs-nested-profile=0 --csprof-merge-cold-context=0)
AARCH64=(--target=aarch64-linux-gnu -DBARE -nostdlib -static -fuse-ld=lld -e start)

setup() {
    common_setup
    require "$CLANG" "$PROFGEN" python3
    export LLVM_VERSION
}

# convert BINARY SCRIPT [OPTION...]: writes the text profiles `ours` and `peer`. The options are
# symbolize's; those of llvm-profgen are in PEER.
convert() {
    perf2ranges "$2" | unwind -b "$1" | symbolize -b "$1" "${@:3}" | emit -f text -o ours
    "$PROFGEN" --binary="$1" --perfscript="$2" --format=text -o peer "${RAW[@]}" "${PEER[@]}"
}

assert_same_as_peer() {
    convert "$@"
    assert [ "$(grep -c '^ .*: [1-9]' peer)" -ge 20 ]
    diff peer ours
}

# assert_walks_agree COMPILER FLAG...: builds assorted.c, and compares on random walks through it.
assert_walks_agree() {
    "$@" "$PROGRAMS/assorted.c" -o app
    "$TESTS/tools/walk-samples" app 1 400 >script
    assert_same_as_peer app script "${OURS[@]}"
}

@test "stackless profiles of the workloads equal llvm-profgen's, by line and by probe" {
    for name in js json image; do
        for kind in line probe; do
            assert_same_as_peer "$(workload $name $kind)" "$(recording $name $kind).txt"
        done
    done
}

@test "random walks through all of a program, cold code too, give llvm-profgen's profile" {
    for kind in line probe; do
        "$TESTS/tools/walk-samples" "$(workload image $kind)" 7 3000 >script
        assert_same_as_peer "$(workload image $kind)" script
    done
}

@test "DWARF 4 and 5, 64-bit DWARF, PIE and shared libraries agree with llvm-profgen" {
    for flags in '-gdwarf-4 -no-pie' '-gdwarf-5 -fPIE -pie -fuse-ld=lld' '-gdwarf64 -no-pie' \
        '-fPIC -shared -Wl,-Bsymbolic'; do
        # shellcheck disable=SC2086 # Several flags.
        assert_walks_agree "$CLANG" "${LINE_FLAGS[@]}" $flags
    done
}

@test "flow-sensitive discriminators are kept whole and flagged" {
    assert_walks_agree "$CLANG" "${LINE_FLAGS[@]}" -mllvm -enable-fs-discriminator
    grep -Eq '^ +[0-9]+\.[0-9]{4,}: ' ours
    perf2ranges script | symbolize -b app | records | grep -x 'flag flow-sensitive'
}

@test "--no-probes counts a probe build by line" {
    OURS=(--no-probes) PEER=(--use-dwarf-correlation)
    assert_walks_agree "$CLANG" "${PROBE_FLAGS[@]}"
    run ! grep CFGChecksum ours
}

@test "a function in several sections is one function" {
    assert_walks_agree "$CLANG" "${LINE_FLAGS[@]}" -fbasic-block-sections=all
    nm app | grep 'main\.__part\.'
}

@test "a gcc build with a cold part agrees with llvm-profgen" {
    assert_walks_agree gcc -O2 -g
    nm app | grep 'sum\.cold$'
    run ! grep cold ours
}

@test "names that ThinLTO promoted lose their suffix, by line and by probe" {
    cat >promoted.c <<<'extern volatile unsigned sink;
        __attribute__((noinline)) static void hidden(void) { while (sink % 7) sink++; }
        void shown(void) { hidden(); sink++; }'
    cat >user.c <<<'void shown(void); void use(void) { shown(); shown(); }'
    for flag in -fdebug-info-for-profiling -fpseudo-probe-for-profiling; do
        assert_walks_agree "$CLANG" -O2 -g $flag -fno-unique-internal-linkage-names -flto=thin \
            -fuse-ld=lld -rdynamic promoted.c user.c
        nm app | grep 'hidden\.llvm\.'
        grep '^hidden:' ours
    done
}

@test "--symbol-list lists what llvm-profgen does" {
    assert_walks_agree "$CLANG" "${LINE_FLAGS[@]}"
    "$PROFGEN" --binary=app --perfscript=script --populate-profile-symbol-list -o peer.prof
    perf2ranges script | symbolize -b app --symbol-list | records | grep '^symbol ' >ours
    ingest peer.prof | records | grep '^symbol ' | diff - ours
}

@test "line contexts of the workloads equal llvm-profgen's where its faults do not reach" {
    for name in js image; do
        binary=$(workload $name line)
        "$TESTS/tools/unspoiled-samples" "$binary" line <"$(recording $name line stacks).txt" >script
        assert_same_as_peer "$binary" script
        grep -q '^\[main:.* @ ' ours
    done
}

@test "probe contexts equal llvm-profgen's there too, with recursion and tail calls" {
    "$CLANG" "${PROBE_FLAGS[@]}" "${LINK_FLAGS[@]}" -DROUNDS=4000000000 -nostdlib -static -e main \
        "$PROGRAMS/assorted.c" -o app
    "$(stepper)" -g -n 150 -i 0 -t recorded -o perf.data -- ./app
    "$TESTS/tools/unspoiled-samples" app probe <recorded >script
    assert_same_as_peer app script
    grep -E '^\[main:[0-9]+ @ hop:[0-9]+ @ leaf\]' ours
    grep -E '^\[main:[0-9]+ @ descend:[0-9]+ @ descend\]' ours
}

@test "AArch64 traces give llvm-profgen's profiles, with and without contexts" {
    require qemu-aarch64
    for kind in probe line; do
        declare -n flags=${kind^^}_FLAGS
        # In later DWARF we would find the probes of calls, which the peer lacks.
        version=$([[ $kind == probe ]] && echo 3 || echo 5)
        "$CLANG" "${flags[@]}" "-gdwarf-$version" "${AARCH64[@]}" "$PROGRAMS/assorted.c" -o app
        "$TESTS/tools/qemu-samples" app >script
        assert_same_as_peer app script
        "$TESTS/tools/qemu-samples" -g app | "$TESTS/tools/unspoiled-samples" app $kind >script
        assert_same_as_peer app script --no-tail-calls
    done
    grep -E '^\[start:[0-9]+ @ main:[0-9]+ @ sum\]' ours
}

# call_sites < PROFILE: each context with a location that has targets, and those without counts.
call_sites() {
    awk '/^\[/ { sub(/\]:.*/, "]"); context = $0 }
        /^ [0-9]+: [0-9]+ [^ ]/ { for (i = 3; i <= NF; i++) { sub(/:[0-9]+$/, "", $i); print context, $1, $i } }' |
        sort
}

@test "calls on AArch64 get the probes and contexts that llvm-profgen gives them on x86-64" {
    require qemu-aarch64
    sed 's/^NOINLINE unsigned hop/__attribute__((always_inline)) unsigned hop/' "$PROGRAMS/assorted.c" >app.c
    flags=("${PROBE_FLAGS[@]}" -fno-optimize-sibling-calls)
    "$CLANG" "${flags[@]}" "${LINK_FLAGS[@]}" app.c -o app
    "$(stepper)" -g -i 0 -t recorded -o perf.data -- ./app
    "$TESTS/tools/unspoiled-samples" app probe <recorded >script
    assert_same_as_peer app script
    call_sites <ours >expected
    grep -E '^\[main:[0-9]+ @ hop\] [0-9]+: leaf' expected
    "$CLANG" "${flags[@]}" "${AARCH64[@]}" app.c -o app
    "$TESTS/tools/qemu-samples" -g app | perf2ranges | unwind -b app | symbolize -b app |
        emit -f text | call_sites | sed '/^\[start\]/d; s/start:[0-9]* @ //' | sort -u | same_as expected
}

@test "AArch64 branches of every kind are decoded as llvm-profgen does" {
    assert_walks_agree "$CLANG" "${LINE_FLAGS[@]}" "${AARCH64[@]}" -O3
}

@test "AVX-512 instructions are decoded like any other" {
    assert_walks_agree "$CLANG" "${LINE_FLAGS[@]}" -O3 -march=sapphirerapids -mprefer-vector-width=512
    objdump --disassemble app | grep zmm
}
