#!/usr/bin/env bats
# Input past a stated limit is refused at once, and long input within them needs no more memory.
# shellcheck disable=SC2154 # `run` sets stderr.

load helpers

setup() {
    common_setup
    require_no_sanitizer
}

# confined MIB 'A | B': runs the pipeline with that much address space for each stage.
confined() {
    run --separate-stderr piped "ulimit -v $(($1 * 1024)); ulimit -t 20; $2"
}

# words NUMBER...: as 64-bit little-endian.
words() {
    python3 -c 'import struct, sys
sys.stdout.buffer.write(b"".join(struct.pack("<Q", int(n, 0)) for n in sys.argv[1:]))' "$@"
}

@test "an endless line is refused by every reader of text" {
    for reader in perf2ranges aggregate ingest; do
        confined 256 "yes 1 | tr -d '\n' | $reader"
        assert_diagnostic "limit of 64 MiB"
    done
}

@test "perf2ranges refuses endless stacks, branches and junk" {
    confined 32 "yes $'\t401000' | perf2ranges"
    assert_diagnostic "stdin:8193: more than the limit of 8192 frames"
    confined 32 "seq -f ' 0x10/0x%g' 5000 | tr -d '\n' | cat - <(echo) | perf2ranges"
    assert_refused "stdin:1: more than the limit of 4096 branch entries"
    confined 32 "yes 'not perf' | perf2ranges"
    assert_diagnostic "neither perf.data nor the text of perf script"
}

@test "perf2ranges refuses a header that promises more than it may hold" {
    { printf PERFILE2 && words 104 144 104 0x10000000000 104 8 0 0 0 0 0 0; } >perf.data
    confined 32 "cat perf.data /dev/zero | perf2ranges"
    assert_diagnostic "limit of 256 MiB"
}

@test "perf2ranges refuses a compressed record that expands without bound" {
    require zstd
    # Bytes of 0xff are records of an unknown type.
    head -c 300M /dev/zero | tr '\0' '\377' | zstd -1 >packed
    { printf PERFILE2 && words 16 $((($(wc -c <packed) + 8) << 48 | 81)) && cat packed; } >perf.data
    confined 32 "perf2ranges perf.data"
    assert_refused "expands past the limit of 256 MiB"
}

@test "perf2ranges reads a recording far larger than its memory from a pipe" {
    local branches
    branches=$(printf '401050>401020,%.0s' {1..32})
    for fields in ip,tid,branch_stack ip,tid,time,branch_stack; do
        { echo "event cycles fields=$fields" && echo "mmap 1 401000 1000 1000 /app time=0" &&
            yes "sample 1 401030 branches=$branches" | head -n 500; } >description || true
        "$TESTS/tools/make-perf-data" <description >perf.data
        run piped "'$TESTS/tools/repeat-samples' 500 perf.data /dev/stdout |
            (ulimit -v 65536; perf2ranges)"
        assert_success
        assert_line $'range\t/app\t-\t1020\t1050\t7750000'
    done
}

@test "endless nesting is refused in streams and text profiles" {
    confined 64 "awk 'BEGIN { print \"f:1:1\"; for (;;) print (indent = indent \" \") \"1: f:1\" }' | ingest"
    assert_diagnostic "nested deeper than the limit of 2048"
    local frames
    frames=$(printf 'f:1 @ %.0s' {1..17000})
    echo "[${frames}f]:1:1" >text
    confined 64 "ingest text"
    assert_refused "limit of 16384 frames"
    printf 'head\t%s\tf\t0\t1\n' "${frames}f:1" >stream
    confined 64 "aggregate stream"
    assert_refused "limit of 16384 frames"
}

@test "a compressed section of extbinary is refused before its size is allocated" {
    emit -o whole.prof <<<"function - main 0 1"
    # The magic number and version, then one compressed section of names, of 4 GiB.
    { head -c 10 whole.prof && words 1 2 1 50 7 && printf '\x80\x80\x80\x80\x10\x01\x00'; } >bomb.prof
    confined 64 "ingest bomb.prof"
    assert_refused "decompresses to more than the limit of 2048 MiB"
}
