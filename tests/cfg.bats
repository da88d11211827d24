#!/usr/bin/env bats
# Control-flow graphs, through tests/tools/list-blocks.c.

load helpers

# The addresses that the compiler's own assembly lists in its jump tables.
listed_cases() {
    sed -nE 's/^\s+\.(quad|xword|long|word|hword|2byte|byte)\s+\(?(\.L(BB)?[0-9_]+).*/\2/p' \
        switches.s >labels
    "llvm-nm${LLVM_VERSION:+-$LLVM_VERSION}" --special-syms switches |
        awk 'NR == FNR { listed[$1]; next } $3 in listed { sub(/^0+/, "", $1); print $1 }' labels - |
        sort -u
}

# check_tables COMPILER FLAG...: clang would rename the labels .LtmpN as it assembles them.
check_tables() {
    "$@" -S "$PROGRAMS/switches.c" -o - | sed 's/\.Ltmp/.LBB_/g' >switches.s
    "$@" -w -Wa,-L -c switches.s
    "$LLD" switches.o -o switches --discard-none --defsym=use=plain -e plain
    list-blocks switches >blocks
    awk '$4 == "switches" { for (i = 5; i <= NF; i++) print $i }' blocks | sort -u >found
    listed_cases | diff - found || fail "$*: the targets differ"
    assert_equal "$*: $(awk '$4 == "switches" { print $1 }' blocks | uniq | sort | xargs)" \
        "$*: masked nested plain threaded wide"
    assert_equal "$*: $(grep -E 'guesses|orphan' blocks)" "$*: "
}

@test "x86-64 jump tables have the targets that the compiler listed" {
    require "$CLANG" gcc "$LLD"
    for compiler in "$CLANG" gcc; do
        for flags in "-O2 -fpie" "-O2 -fno-pie" "-Os -fpie -fcf-protection"; do
            # shellcheck disable=SC2086 # Several flags.
            check_tables "$compiler" $flags
        done
    done
}

@test "AArch64 jump tables have the targets that clang listed" {
    require "$CLANG" "$LLD"
    for flags in "-O2 -fpie" "-O2 -fno-pie" "-Os -mbranch-protection=standard"; do
        # shellcheck disable=SC2086 # Several flags.
        check_tables "$CLANG" --target=aarch64-linux-gnu $flags
    done
}

@test "AArch64 jump tables have the targets that GCC listed" {
    require aarch64-linux-gnu-gcc "$LLD"
    for level in -O0 -O2 -Os; do
        check_tables aarch64-linux-gnu-gcc "$level"
    done
}

# endings FUNCTION: how each of its blocks in ./program ends, padding aside.
endings() {
    list-blocks program "$1" | awk '$4 != "padding" { print $4 }' | sort | xargs
}

@test "a call that never returns ends its block" {
    cat >program.c <<'EOF'
#include <stdio.h>
#include <stdlib.h>
__attribute__((noinline)) void die(void) { puts("no"); exit(1); }
__attribute__((noinline)) void warn_only(void) { puts("no"); }
void own(int x) { if (x) die(); puts("a"); }
void imported(int x) { if (x) abort(); puts("a"); }
void returning(int x) { if (x) warn_only(); puts("a"); }
int main(void) {}
EOF
    for flag in -fplt -fno-plt -fcf-protection; do
        gcc -O0 "$flag" program.c -o program
        assert_equal "$(endings own)" "branches returns,leaves stops,leaves"
        assert_equal "$(endings imported)" "branches returns,leaves stops,leaves"
        assert_equal "$(endings returning)" "branches falls returns,leaves"
    done
}

@test "a cold part belongs to its function, and a landing pad is an orphan" {
    cat >program.c <<'EOF'
#include <stdio.h>
__attribute__((cold, noinline)) void rare(void) { puts("rare"); }
void split(int x) { if (x) { rare(); puts("b"); } puts("a"); __asm__(""); }
static void clean(int *x) { printf("%d", *x); }
void guarded(void (*f)(void)) { __attribute__((cleanup(clean))) int x = 0; f(); }
int main(void) {}
EOF
    gcc -O2 -fexceptions program.c -o program
    nm program | grep ' split\.cold$'
    assert_equal "$(endings split)" "branches jumps returns,leaves"
    assert_regex "$(endings guarded)" orphan
}

@test "a jump through an unknown table may go to any block that nothing else reaches" {
    cat >program.s <<'EOF'
    .globl f
    .type f, @function
f:  jmp *(%rdi)
    inc %eax
    ret
    nop
    dec %eax
    ret
    .size f, . - f
EOF
    gcc -nostdlib -static -Wl,-e,f,-Ttext=0x1000,-z,noexecstack program.s -o program
    run list-blocks program
    assert_output "f 1000 1000 guesses,leaves 1002 1006
f 1002 1004 returns,leaves,orphan
f 1005 1005 padding
f 1006 1008 returns,leaves,orphan"
}
