/* The part of varied.c that is particular to AArch64. */
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define SCRATCH "x9", "x10", "x11", "x16", "x17", "x18", "x30", "cc", "memory"
#define VECTORS "v0", "v1", "v2", "v3", "v16", "v17", "v30"

static unsigned char *const edge = bytes + PAGE - 24;

static void fill(unsigned char *to, size_t size)
{
    for (size_t i = 0; i < size; i += sizeof state) {
        uint64_t word = next();

        memcpy(to + i, &word, sizeof word);
    }
}

/* The registers that softlbr reserves, the stack pointer, and flags across accesses and calls. */
APART static void integers(void)
{
    uint64_t a = next(), b = next() | 1;

    observe(a / (b >> 40) + a % 1000003 + (uint64_t)((unsigned __int128)a * b >> 64));
    __asm__("mov x16, %0; ror x17, x16, 9; madd x18, x16, x17, %1; eor x30, x18, x17;"
            "adds x30, x30, x30; stp x30, x16, [sp, -32]!; b 1f; 1: ldp x17, x18, [sp], 32;"
            "adc %0, x17, x18; tbz x30, 40, 2f; add %0, %0, 3; 2: cbz w16, 3f; cinc %0, %0, vs; 3:"
            "mov x9, sp; sub sp, sp, 48; and sp, x9, -16; sub x9, sp, x9; add %0, %0, x9;"
            "adr x30, 4f; blr x30; b 5f; 4: ldr x16, 6f; add %0, %0, x16; ret; 6: .quad 77; 5:"
            : "+r"(a)
            : "r"(b)
            : SCRATCH);
    thread_local_word = a;
    observe(*(volatile uint64_t *)&thread_local_word);
}

APART static void floating_point(void)
{
    volatile long double wide = (long double)next();
    double narrow = (double)(next() >> 20);
    uint64_t rounded;

    observe((uint64_t)(wide / 7 + narrow * 1.5L));
    /* Rounding up, with a branch in between. */
    __asm__("mrs x9, fpcr; orr x10, x9, 1 << 22; msr fpcr, x10; b 1f; 1: fmov d30, 3.0;"
            "fdiv d30, %d1, d30; fmov %0, d30; msr fpcr, x9"
            : "=r"(rounded)
            : "w"(narrow)
            : SCRATCH, VECTORS);
    observe(rounded);
}

/* Pages that share a slot, accesses across pages, a tagged pointer, and NEON's structures. */
APART static void memory(void)
{
    volatile unsigned char *far = bytes;
    uint64_t word = next();

    for (int i = 0; i < 3; i++)
        far[i * FAR + 64] = (unsigned char)next();
    observe(far[64] + 3 * far[FAR + 64] + 5 * far[2 * FAR + 64]);
    fill(edge, 128);
    __asm__(
        "orr x16, %1, 0x3c << 56; str %0, [x16, 21]!; mov w17, -2; ldrsh %0, [x16, w17, sxtw 1];"
        "add %0, %0, x16, lsr 56; mov x30, %1; ld3 {v0.8h-v2.8h}, [x30], 48;"
        "mla v0.8h, v1.8h, v2.8h; ld1r {v16.4s}, [x30]; tbl v17.16b, {v0.16b}, v16.16b;"
        "mov x18, -29; st2 {v16.s, v17.s}[1], [x30], x18; st1 {v0.16b, v1.16b}, [x30]"
        : "+r"(word)
        : "r"(edge)
        : SCRATCH, VECTORS);
    observe_bytes(edge, 128);
    observe(word);
}

/* glibc's routines, at lengths that take their different paths. */
APART static void strings(void)
{
    static const unsigned short lengths[] = {0, 3, 7, 13, 31, 60, 97, 200, 700};
    char *one = (char *)bytes + 2 * PAGE - 45, *other = (char *)bytes + FAR + 5;

    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        size_t length = ((const volatile unsigned short *)lengths)[i];

        memset(one, 'a', length + 2);
        one[next() % (length + 1)] = 'b';
        one[length + 1] = '\0';
        memcpy(other, one, length + 2);
        memmove(other + 1, other, length);
        uint64_t sum = strlen(one) + strnlen(other, 90) + (size_t)(strchr(one, 'b') - one) +
                       (memchr(other, 'b', length) != NULL) + (memcmp(one, other, length) < 0) +
                       2 * (strncmp(one, other, length) < 0) + strspn(one, "ac");
        observe(sum + (size_t)(stpcpy(other, one) - other));
    }
}

APART static void exclusives(void)
{
    static _Alignas(16) uint64_t pair[2];

    pair[0] = next();
    pair[1] = next();
    __asm__("1: ldaxr x16, [%0]; add x16, x16, 5; stlxr w17, x16, [%0]; cbnz w17, 1b;"
            "2: ldxp x9, x30, [%0]; stxp w18, x30, x9, [%0]; cbnz w18, 2b; dmb ish"
            :
            : "r"(pair)
            : SCRATCH);
    observe_bytes(pair, sizeof pair);
    if (!(getauxval(AT_HWCAP) & HWCAP_ATOMICS))
        return;
    __asm__(".arch_extension lse; ldp x16, x17, [%0]; mov x10, 9; mov x11, 8;"
            "casp x16, x17, x10, x11, [%0]; ldaddal x16, x30, [%0]; swpb w30, w18, [%0];"
            "cas x18, x17, [%0]; stsmax x18, [%0]"
            :
            : "r"(pair)
            : SCRATCH);
    observe_bytes(pair, sizeof pair);
}

/* qemu's user mode has larger blocks for dc zva than its system mode, so only 64 bytes count. */
APART static void zeroing(void)
{
    fill(bytes + 2048, 64);
    __asm__("dc zva, %0; prfm pldl1keep, [%0]" : : "r"(bytes + 2048 + 9) : "memory");
    observe_bytes(bytes + 2048, 64);
}

APART static void scalable_vectors(void)
{
    uint64_t sum;

    fill(edge, 256);
    __asm__(".arch_extension sve; mov x16, 3; whilelo p1.s, xzr, x16; ptrue p2.s, vl4;"
            "ld1sh z0.s, p2/z, [%1, x16, lsl 1]; ld1w z30.s, p1/z, [%1]; b 1f; 1:"
            "movprfx z1.s, p1/z, z0.s; mul z1.s, p1/m, z1.s, z30.s; addvl sp, sp, -1;"
            "str z1, [sp]; ldr z2, [sp]; addvl sp, sp, 1; movprfx z3, z2; add z3.s, z3.s, 7;"
            "st2w {z2.s, z3.s}, p2, [%1]; uaddv d0, p2, z3.s; fmov %0, d0"
            : "=r"(sum)
            : "r"(edge)
            : SCRATCH, VECTORS);
    observe_bytes(edge, 64);
    observe(sum);
}

/* ptrace shows a false x7 at the end of a system call. */
APART static void system_call(void)
{
    uint64_t kept = next();

    __asm__ volatile("mov x7, %0; mov x8, %1; svc 0; mov %0, x7"
                     : "+r"(kept)
                     : "i"(SYS_getppid)
                     : "x0", "x7", "x8");
    observe(kept);
}

/* It has the largest page to itself, so that BTI can guard it alone. */
uint64_t guarded(uint64_t value);
__asm__(".pushsection .text.guarded, \"ax\"; .balign 65536; guarded: bti c; adr x1, 1f; br x1;"
        "1: bti j; add x0, x0, 1; ret; .balign 65536; .popsection");

__attribute__((constructor)) static void guard(void)
{
    if (getauxval(AT_HWCAP2) & HWCAP2_BTI &&
        mprotect((void *)guarded, 65536, PROT_READ | PROT_EXEC | PROT_BTI) != 0)
        abort();
}

APART static void extensions(void)
{
    uint64_t (*volatile const indirect)(uint64_t) = guarded;

    observe(indirect(next()));
    system_call();
    exclusives();
    zeroing();
    if (getauxval(AT_HWCAP) & HWCAP_SVE)
        scalable_vectors();
    observe(4);
}
