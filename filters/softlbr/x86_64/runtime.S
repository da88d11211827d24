/* The routines that translated code calls. They are copied to just after struct machine. Unless
 * one says otherwise, it keeps every register and flag, since those are the program's. */
#include "filters/softlbr/x86_64/machine.h"

#define STATE(offset) (.Lstart - MACHINE_SIZE + (offset))(%rip)
#define REGISTER(number) STATE(AT_REGISTERS + 8 * (number))
#define ROUTINE(name) .globl runtime_##name; runtime_##name: .L##name

/* Frees %rax, %rcx, %rdx and the flags, for 24 bytes of stack. popf would be many times slower. */
.macro borrow
    push %rax
    push %rcx
    push %rdx
    lahf
    seto %al
.endm

.macro give_back
    add $127, %al
    sahf
    pop %rdx
    pop %rcx
    pop %rax
.endm

.macro each_register operation
    .set number, 0
    .irp name, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    .if number != 4
    \operation \name
    .endif
    .set number, number + 1
    .endr
.endm

.macro load name
    mov REGISTER(number), %\name
.endm

.macro store name
    mov %\name, REGISTER(number)
.endm

/* Turns the address in %rcx, whose last byte is at %rdx, into that of its copy. An access that
 * crosses pages fails the first test, and so takes the second. Changes %rdx and the flags. */
.macro redirect table, reason
    mov %rcx, STATE(AT_ADDRESS)
    mov %rdx, STATE(AT_LAST_BYTE)
    push %rbx
    lea STATE(\table), %rbx
    shr $PAGE_BITS, %rcx
    shr $PAGE_BITS, %rdx
    and $PAGE_SLOTS - 1, %ecx
    cmp (%rbx, %rcx, 8), %rdx
    je 2f
    dec %rdx
    cmp (%rbx, %rcx, 8), %rdx
    jne 1f
    inc %rdx
    cmp 8(%rbx, %rcx, 8), %rdx
    jne 1f
    cmp $PAGE_SLOTS - 1, %ecx
    jne 2f
1:  movq $\reason, STATE(AT_PAUSE)
    call .Lpause
2:  pop %rbx
    mov STATE(AT_ADDRESS), %ecx
    and $(PAGE_SLOTS << PAGE_BITS) - 1, %ecx
    add STATE(AT_PAGES), %rcx
.endm

/* Takes an address and then its size less one from the stack, and leaves the copy's address.
 * It notes the address for the cycle model. */
.macro access table, reason
    borrow
    mov 40(%rsp), %rcx
    mov 32(%rsp), %rdx
    add %rcx, %rdx
    redirect \table, \reason
    mov %rcx, 40(%rsp)
    mov STATE(AT_ACCESSES), %rdx
    mov STATE(AT_ADDRESS), %rcx
    mov %rcx, (%rdx)
    add $8, %rdx
    mov %rdx, STATE(AT_ACCESSES)
    give_back
    ret $8
.endm

    .section .rodata
    .balign 64
ROUTINE(start):

/* Called from C: goes on from the last pause, and returns at the next. */
ROUTINE(resume):
    .irp name, rbx, rbp, r12, r13, r14, r15
    push %\name
    .endr
    stmxcsr STATE(AT_HOST_MXCSR)
    mov %rsp, STATE(AT_HOST_STACK)
    mov STATE(AT_OWN_STACK), %rsp
    mov $VECTOR_COMPONENTS, %eax
    xor %edx, %edx
    xrstor64 STATE(AT_VECTORS)
    pushq STATE(AT_FLAGS)
    popf
    each_register load
    ret

/* Goes back to C, for the reason in `pause`. */
ROUTINE(pause):
    each_register store
    pushf
    popq STATE(AT_FLAGS)
    mov $VECTOR_COMPONENTS, %eax
    xor %edx, %edx
    xsave64 STATE(AT_VECTORS)
    mov %rsp, STATE(AT_OWN_STACK)
    jmp 1f

/* Goes back to C for good, from any state. */
ROUTINE(abort):
    movq $PAUSE_END, STATE(AT_PAUSE)
1:  mov STATE(AT_HOST_STACK), %rsp
    cld
    ldmxcsr STATE(AT_HOST_MXCSR)
    /* x87 exceptions may be pending, and C expects an empty x87 stack. */
    fnclex
    emms
    .irp name, r15, r14, r13, r12, rbp, rbx
    pop %\name
    .endr
    ret

    .balign 64
ROUTINE(read):
    access AT_READABLE, PAUSE_READ

    .balign 64
ROUTINE(write):
    access AT_WRITABLE, PAUSE_WRITE

/* Moves a word from our stack to the program's. */
    .balign 64
ROUTINE(push):
    borrow
    mov REGISTER(4), %rcx
    lea -1(%rcx), %rdx
    sub $8, %rcx
    mov %rcx, REGISTER(4)
    redirect AT_WRITABLE, PAUSE_WRITE
    mov 32(%rsp), %rdx
    mov %rdx, (%rcx)
    give_back
    ret $8

/* Moves a word from the program's stack to `value`. */
    .balign 64
ROUTINE(pop):
    borrow
    mov REGISTER(4), %rcx
    lea 7(%rcx), %rdx
    addq $8, REGISTER(4)
    redirect AT_READABLE, PAUSE_READ
    mov (%rcx), %rdx
    mov %rdx, STATE(AT_VALUE)
    give_back
    ret

/* Takes an exit's number from the stack, adds a step to the trace, and sets `next` to the code for
 * `value`. The caller jumps there itself, so that each jump is predicted on its own. */
    .balign 64
ROUTINE(branch):
    borrow
    mov STATE(AT_TRACE), %rcx
    mov 32(%rsp), %rdx
    mov %edx, (%rcx)
    mov STATE(AT_ACCESSES), %edx
    mov %edx, 4(%rcx)
    mov REGISTER(4), %rdx
    mov %rdx, 16(%rcx)
    mov STATE(AT_VALUE), %rdx
    mov %rdx, 8(%rcx)
    add $24, %rcx
    mov %rcx, STATE(AT_TRACE)
    cmp STATE(AT_TRACE_LIMIT), %rcx
    jb 1f
    movq $PAUSE_TRACE, STATE(AT_PAUSE)
    call .Lpause
1:  mov %rdx, %rcx
    shr $15, %rcx
    xor %edx, %ecx
    and $LOOKUP_SLOTS - 1, %ecx
    shl $4, %ecx
    push %rbx
    lea STATE(AT_LOOKUP), %rbx
    cmp (%rbx, %rcx), %rdx
    jne 3f
2:  mov 8(%rbx, %rcx), %rdx
    mov %rdx, STATE(AT_NEXT)
    pop %rbx
    give_back
    ret $8
3:  movq $PAUSE_LOOKUP, STATE(AT_PAUSE)
    call .Lpause
    jmp 2b

ROUTINE(end):

    .section .note.GNU-stack, "", @progbits
