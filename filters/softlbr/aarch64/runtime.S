/* The routines that translated code calls. They are copied to just after struct machine. They may
 * change x16, x17, x18 and x30. The other registers and the flags are the program's. */
#include "filters/softlbr/aarch64/machine.h"

#define ROUTINE(name) .globl runtime_##name; runtime_##name: .L##name
#define HOST_FRAME 176

    .arch armv8-a+sve

/* Those that are not reserved. */
.macro each_register pair, single
    \pair x0, x1, [sp, #8 * 0]
    \pair x2, x3, [sp, #8 * 2]
    \pair x4, x5, [sp, #8 * 4]
    \pair x6, x7, [sp, #8 * 6]
    \pair x8, x9, [sp, #8 * 8]
    \pair x10, x11, [sp, #8 * 10]
    \pair x12, x13, [sp, #8 * 12]
    \pair x14, x15, [sp, #8 * 14]
    \pair x19, x20, [sp, #8 * 19]
    \pair x21, x22, [sp, #8 * 21]
    \pair x23, x24, [sp, #8 * 23]
    \pair x25, x26, [sp, #8 * 25]
    \pair x27, x28, [sp, #8 * 27]
    \single x29, [sp, #8 * 29]
.endm

/* Changes x0 and x1. */
.macro each_vector single
    add x0, sp, #AT_VECTORS
    ldr x1, [sp, #AT_HAS_SVE]
    cbnz x1, 8f
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \single q\n, [x0, #16 * \n]
    .endr
    b 9f
8:  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \single z\n, [x0, #\n, mul vl]
    .endr
    addvl x0, x0, #16
    addvl x0, x0, #16
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
    \single p\n, [x0, #\n, mul vl]
    .endr
9:
.endm

/* What C expects a function to keep. x1 holds FPCR, and x18 may be a shadow call stack. */
.macro each_host_register pair
    \pair x29, x30, [sp]
    \pair x1, x18, [sp, #16]
    \pair x19, x20, [sp, #32]
    \pair x21, x22, [sp, #48]
    \pair x23, x24, [sp, #64]
    \pair x25, x26, [sp, #80]
    \pair x27, x28, [sp, #96]
    \pair d8, d9, [sp, #112]
    \pair d10, d11, [sp, #128]
    \pair d12, d13, [sp, #144]
    \pair d14, d15, [sp, #160]
.endm

.macro pause_for reason, then
    mov x17, #\reason
    adr x18, \then
    b .Lpause
.endm

/* Points x18 at the entry, less the table's offset, for the slot of the address in x16. */
.macro find_slot
    ubfx x18, x16, #PAGE_BITS, #PAGE_SLOT_BITS
    add x18, sp, x18, lsl #3
.endm

/* Sets x17 to zero if the page in x18 is that of the address in a field. */
.macro compare_page field
    ldr x17, [sp, #\field]
    eor x17, x18, x17, lsr #PAGE_BITS
.endm

/* Takes an address in x16 and its size less one in x17, and leaves the distance to its copy in x16.
 * It notes the address for the cycle model. An access that crosses pages fails the first test. */
.macro access table, reason
    and x18, x16, #UNTAGGED
    add x17, x18, x17
    stp x18, x17, [sp, #AT_ADDRESS]
    ldr x17, [sp, #AT_ACCESSES]
    str x18, [x17], #8
    str x17, [sp, #AT_ACCESSES]
    find_slot
    ldr x18, [x18, #\table]
    compare_page AT_LAST_BYTE
    cbnz x17, 2f
1:  and x17, x16, #(PAGE_SLOTS << PAGE_BITS) - 1
    ldr x18, [sp, #AT_PAGES]
    add x17, x17, x18
    sub x16, x17, x16
    ret
2:  compare_page AT_ADDRESS
    cbnz x17, 3f
    mvn x17, x16
    and x17, x17, #(PAGE_SLOTS - 1) << PAGE_BITS
    cbz x17, 3f
    find_slot
    ldr x18, [x18, #\table + 8]
    compare_page AT_LAST_BYTE
    cbz x17, 1b
3:  pause_for \reason, 1b
.endm

    .section .rodata
    .balign 64
ROUTINE(start):

/* Called from C with the machine: goes on from the last pause, and returns at the next. */
ROUTINE(resume):
    sub sp, sp, #HOST_FRAME
    mrs x1, fpcr
    each_host_register stp
    mov x1, sp
    mov sp, x0
    str x1, [sp, #AT_HOST_STACK]
    each_vector ldr
    ldp x0, x1, [sp, #AT_FPCR]
    msr fpcr, x0
    msr fpsr, x1
    ldr x0, [sp, #AT_NZCV]
    msr nzcv, x0
    each_register ldp, ldr
    ldp x16, x30, [sp, #AT_RESERVED]
    ldr x18, [sp, #AT_RESUME]
    br x18

/* Goes back to C for the reason in x17, and later on to x18 with x16 and x30 as they are. */
ROUTINE(pause):
    stp x17, x18, [sp, #AT_PAUSE]
    stp x16, x30, [sp, #AT_RESERVED]
    each_register stp, str
    mrs x0, nzcv
    str x0, [sp, #AT_NZCV]
    mrs x0, fpcr
    mrs x1, fpsr
    stp x0, x1, [sp, #AT_FPCR]
    each_vector str
    b 1f

/* Goes back to C for good, from any state. */
ROUTINE(abort):
    mov x17, #PAUSE_END
    str x17, [sp, #AT_PAUSE]
    str x29, [sp, #8 * 29]
1:  ldr x0, [sp, #AT_HOST_STACK]
    mov sp, x0
    each_host_register ldp
    msr fpcr, x1
    add sp, sp, #HOST_FRAME
    ret

    .balign 64
ROUTINE(read):
    access AT_READABLE, PAUSE_READ

    .balign 64
ROUTINE(write):
    access AT_WRITABLE, PAUSE_WRITE

/* Takes a target in x16 and an exit's number in x17, adds a step to the trace, and leaves the code
 * for the target in x17. The caller jumps there itself, so that each jump is predicted apart. */
    .balign 64
ROUTINE(branch):
    and x16, x16, #UNTAGGED
    ldr x18, [sp, #AT_TRACE]
    str w17, [x18]
    ldr w17, [sp, #AT_ACCESSES]
    str w17, [x18, #4]
    ldr x17, [sp, #AT_STACK_POINTER]
    stp x16, x17, [x18, #8]
    add x18, x18, #24
    str x18, [sp, #AT_TRACE]
    ldr x17, [sp, #AT_TRACE_LIMIT]
    sub x17, x18, x17
    tbz x17, #63, 3f
1:  eor x18, x16, x16, lsr #LOOKUP_BITS
    ubfx x18, x18, #2, #LOOKUP_BITS
    add x18, sp, x18, lsl #4
    add x18, x18, #AT_LOOKUP
    ldp x18, x17, [x18]
    eor x18, x18, x16
    cbnz x18, 2f
    ret
2:  str x16, [sp, #AT_VALUE]
    pause_for PAUSE_LOOKUP, 1b
3:  pause_for PAUSE_TRACE, 1b

ROUTINE(end):

    .section .note.GNU-stack, "", @progbits

/* Nothing here runs in place, so it must not cost the program its BTI and PAC markings. */
    .section .note.gnu.property, "a"
    .balign 8
    .long 4, 16, 5 /* NT_GNU_PROPERTY_TYPE_0 */
    .asciz "GNU"
    .long 0xc0000000, 4, 3, 0 /* GNU_PROPERTY_AARCH64_FEATURE_1_AND */
