# Never run: tests type samples of it. Linked at 0x401000, an instruction after ".org N" has the
# file offset 0x1000 + N.
.macro function name, at
    .org \at, 0xcc
    .type \name, @function
\name:
    push %rbp
    mov %rsp, %rbp
.endm

.macro at offset, instruction:vararg
    .org \offset, 0x90
    \instruction
.endm

.macro end name, offset
    at \offset, pop %rbp
    ret
    .size \name, . - \name
.endm

.globl _start
function _start, 0x000
    at 0x010, call middle
end _start, 0x020

function middle, 0x100
    at 0x110, call leaf
    at 0x120, call middle
    at 0x130, call middle
end middle, 0x140

function leaf, 0x200
    at 0x210, dec %edi
    at 0x212, jnz .-2
end leaf, 0x220

function shared_leaf, 0x300
    at 0x310, dec %edi
    at 0x312, jnz .-2
end shared_leaf, 0x320

function other_start, 0x400
    at 0x410, call twice
end other_start, 0x420

function twice, 0x500
    at 0x510, call shared_leaf
    at 0x520, call shared_leaf
end twice, 0x530
