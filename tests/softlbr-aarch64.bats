# softlbr for AArch64, on a real kernel in qemu. tests/bench/aarch64.py has the long run.

load helpers

# The first has LSE atomics. The second adds SVE, pointer authentication, BTI and memory tagging.
PLAIN=neoverse-n1
EXTENDED=max,sve256=on,pauth-impdef=on
CROSS=aarch64-linux-gnu-gcc

setup() {
    common_setup
    slow
    require qemu-system-aarch64 qemu-aarch64 cpio "$CROSS" "$CLANG" "$LLD" perf python3
    [[ -e $ARM64_PACKAGES/bin/busybox ]] || lacking "no arm64 kernel: run ./bootstrap check"
}

build_recorder() {
    mkdir -p "$1"
    make -s -j 2 -C "$1" -f "$TESTS/tools/arm64-recorder.mk" SOURCE="$SOURCE" CONFIG="$BUILD/config.h"
}

# compile_two_callers FLAG...
compile_two_callers() {
    "$CLANG" --target=aarch64-linux-gnu "${PROBE_FLAGS[@]}" "$PROGRAMS/two-callers.c" \
        -momit-leaf-frame-pointer -static -fuse-ld=lld -Wl,--build-id "$@"
}

# build_root PROCESSOR ROOT
build_root() {
    local recorder name flags=(-O2 "-Wl,--build-id" -mbranch-protection=standard)
    recorder=$(fresh_fixture recorder build_recorder) && mkdir -p "$2"/{bin,lib} &&
        cp "$recorder"/{softlbr,try-emulator} "$2/bin" &&
        cp "$PROGRAMS/arm64-job.sh" "$2/job" || return
    for name in ld-linux-aarch64.so.1 libc.so.6 libm.so.6; do
        cp "$("$CROSS" -print-file-name=$name)" "$2/lib" || return
    done
    if [[ $1 == "$EXTENDED" ]]; then
        echo instructions >"$2/steps"
        flags+=(-march=armv8.5-a)
    else
        echo 'instructions; scenes; harm' >"$2/steps"
        for name in scenes hazards delicate forbid; do
            "$CROSS" "${flags[@]}" "$PROGRAMS/$name.c" -o "$2/bin/$name" || return
        done
        compile_two_callers -o "$2/bin/two-callers" || return
    fi
    "$CROSS" "${flags[@]}" -static "$PROGRAMS/varied.c" -o "$2/bin/varied"
}

run_guest() {
    local options=(-cpu "$1")
    [[ $1 == "$PLAIN" ]] || options+=(-M mte=on)
    build_root "$1" "$2/root" && "$TESTS/tools/arm64-guest" "$2/root" "$2" "${options[@]}"
}

# enter PROCESSOR: goes to the results of that guest, whose files are in root/.
enter() {
    local results
    results=$(fresh_fixture "${1%%,*}" run_guest "$1") && cd "$results" || return
}

# assert_step NAME: it has succeeded. What it printed is then the output.
assert_step() {
    run -0 cat "$1.log"
    assert_line 'status 0'
}

# show NAME PERF OPTION...
show() {
    perf script --symfs root -i "$1.data" "${@:2}"
}

compare_with_qemu() {
    local stepped=$BATS_TEST_TMPDIR/stepped recorded=$BATS_TEST_TMPDIR/recorded
    enter "$1"
    assert_step varied
    refute_output --partial "cannot be emulated"
    LLVM_VERSION=$LLVM_VERSION QEMU_CPU=$1 "$TESTS/tools/qemu-samples" root/bin/varied 3 >"$stepped"
    perf script -i varied.data -F ip,brstack >"$recorded"
    run -0 "$PROGRAMS/compare-traces.py" root/bin/varied "$stepped" "$recorded"
    assert_output "4000 samples, 0 false, 0 wrong stacks, 0 unseen"
    (($(wc -l <"$recorded") > 4 * 4000))
}

@test "each sample and stack is a stretch of qemu's own trace, glibc's routines included" {
    compare_with_qemu "$PLAIN"
}

@test "so they are with SVE, pointer authentication and BTI" {
    compare_with_qemu "$EXTENDED"
}

@test "random instructions do in the emulator what they do on the processor" {
    for processor in "$EXTENDED" "$PLAIN"; do
        enter "$processor"
        assert_step instructions
        assert_line --regexp '^[0-9]{3} of 2500 touched the copy$'
    done
}

@test "no program is harmed, with the timer or without" {
    enter "$PLAIN"
    logs=(harm-*.log)
    assert_equal "${#logs[@]}" 13
    for log in "${logs[@]}"; do
        assert_step "${log%.log}"
        assert_line ok
    done
    assert_step confinement
    assert_equal "$(<file)" whole
}

@test "bursts go through system calls and the vDSO's clock, and end at faults" {
    enter "$PLAIN"
    assert_step calls
    refute_output --partial "cannot be emulated"
    # No 32 branches in a row are without both.
    (($(show calls -F brstacksym | grep in_main | grep getppid | grep -c clock_gettime) > 50))
    assert_step faults
    run -0 show faults -F brstacksym
    assert_output --partial in_main
    refute_output --partial never_runs
}

@test "an instruction that cannot be emulated ends the burst, and is counted" {
    enter "$PLAIN"
    assert_step unsupported
    assert_line --regexp ': [0-9]{2,} of the bursts ended at an instruction that cannot be emulated'
}

@test "new code at an old address is seen, and recordings rotate" {
    enter "$PLAIN"
    assert_step generated
    assert_equal "$(show generated -F ip,sym | grep -oE 'in_main|in_child' | uniq | xargs)" \
        "in_main in_child"
    assert_step rotation
    (($(find rotated -name '*.data' | wc -l) >= 2))
    perf2ranges --list rotated/*.data | grep /bin/hazards
}

@test "clang applies a profile whose contexts tell the callers of a leaf apart" {
    enter "$PLAIN"
    assert_step two-callers
    profile=$BATS_TEST_TMPDIR/profile binary=root/bin/two-callers
    perf2ranges two-callers.data | unwind -b $binary | symbolize -b $binary | emit -f text -o "$profile"
    # total CALLER
    total() {
        sed -n "s/^\[.*main:[0-9]* @ $1:[0-9]* @ step\]:\([0-9]*\):.*/\1/p" "$profile"
    }
    (($(total gentle) > 1000 && $(total rough) > 3 * $(total gentle)))
    run -1 grep -E '^\[(step|.*main:[0-9]+ @ step)\]' "$profile"
    run -0 compile_two_callers -fprofile-sample-use="$profile" -Rpass-analysis=sample-profile \
        -o "$BATS_TEST_TMPDIR/optimized"
    assert_output --partial "samples from profile"
    assert_same "$(qemu-aarch64 "$BATS_TEST_TMPDIR/optimized" 999)" "$(qemu-aarch64 $binary 999)"
}
