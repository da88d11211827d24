/* Only what is listed here runs, so an instruction from a later architecture cannot reach memory or
 * the real stack pointer. Within a listed group, an unallocated one raises SIGILL. */
#include "filters/softlbr/aarch64/instruction.h"

#include "common/processor/processor.h"

#include <sys/auxv.h>

#define XPACLRI 0xd50320ff
#define XPACI 0xdac143e0

enum { SP_IN_RD = 0x1f << RD, SP_IN_RN = 0x1f << RN, SP_IN_RM = 0x1f << RM };

/* The first that matches counts. */
static const struct instruction_group {
    uint32_t mask, value;
    enum aarch64_treatment treatment;
    uint32_t stack_fields; /* Those in which 31 means the stack pointer. */
} groups[] = {
    {0x3f800000, 0x11000000, TREAT_COPY, SP_IN_RD | SP_IN_RN}, /* add, sub: immediate */
    {0x3f800000, 0x31000000, TREAT_COPY, SP_IN_RN},            /* adds, subs */
    {0x3fe00000, 0x0b200000, TREAT_COPY, SP_IN_RD | SP_IN_RN}, /* add, sub: extended register */
    {0x3fe00000, 0x2b200000, TREAT_COPY, SP_IN_RN},            /* adds, subs */
    {0x1f200000, 0x0b000000, TREAT_COPY, 0},                   /* add, sub: shifted register */
    {0x1f000000, 0x0a000000, TREAT_COPY, 0},                   /* and, orr, eor: register */
    {0x7f800000, 0x72000000, TREAT_COPY, 0},                   /* ands: immediate */
    {0x1f800000, 0x12000000, TREAT_COPY, SP_IN_RD},            /* and, orr, eor */
    {0x1f800000, 0x12800000, TREAT_COPY, 0},                   /* movn, movz, movk */
    {0x1f800000, 0x13000000, TREAT_COPY, 0},                   /* Bit fields. */
    {0x1f000000, 0x10000000, TREAT_ADDRESS, 0},                /* adr, adrp */
    {0x7fa00000, 0x13800000, TREAT_COPY, 0},                   /* extr */
    {0x7ff00000, 0x11c00000, TREAT_COPY, 0},                   /* min, max: immediate */
    {0x3fe00800, 0x1a800000, TREAT_COPY, 0},                   /* csel and its kin */
    {0x3fe00410, 0x3a400000, TREAT_COPY, 0},                   /* ccmp, ccmn */
    {0x7f000000, 0x1b000000, TREAT_COPY, 0},                   /* Multiplications. */
    {0x7fe0f800, 0x1ac00800, TREAT_COPY, 0},                   /* Divisions. */
    {0x7fe0f000, 0x1ac02000, TREAT_COPY, 0},                   /* Shifts. */
    {0x7fe0c000, 0x1ac04000, TREAT_COPY, 0},                   /* crc32, min, max */
    {0x7fffc000, 0x5ac00000, TREAT_COPY, 0},                   /* rev, clz and their kin */
    {0x1fe0fc00, 0x1a000000, TREAT_COPY, 0},                   /* adc, sbc */
    {0xffe07c10, 0xba000400, TREAT_COPY, 0},                   /* rmif */
    {0xffffbc1f, 0x3a00080d, TREAT_COPY, 0},                   /* setf8, setf16 */
    {0xfffffbe0, XPACI, TREAT_COPY, 0},                        /* xpaci, xpacd */
    {0x0e000000, 0x0e000000, TREAT_COPY, 0},                   /* Floating point and NEON. */

    {0xffa0f800, 0x04205000, TREAT_COPY, SP_IN_RD | SP_IN_RM}, /* addvl, addpl */
    {0xff20f800, 0x04205800, TREAT_UNSUPPORTED, 0},            /* Their forms for SME. */
    {0xff3ffc00, 0x05203800, TREAT_COPY, SP_IN_RN},            /* dup: from a register */
    {0xff3fe000, 0x0528a000, TREAT_COPY, SP_IN_RN},            /* cpy */
    {0xff3efe10, 0x2518f000, TREAT_UNSUPPORTED, 0},            /* rdffr */
    {0xff3bfe1f, 0x25289000, TREAT_UNSUPPORTED, 0},            /* wrffr, setffr */
    {0xfffffc00, 0x0420bc00, TREAT_PREFIX, 0},                 /* movprfx */
    {0xff3ee000, 0x04102000, TREAT_PREFIX, 0},                 /* movprfx: predicated */
    {0x9e000000, 0x04000000, TREAT_COPY, 0},                   /* The rest of SVE's arithmetic. */

    {0xffffffff, 0xd503201f, TREAT_SKIP, 0},               /* nop */
    {0xffffff3f, 0xd503241f, TREAT_SKIP, 0},               /* bti: our code is not guarded. */
    {0xffffffff, 0xd503203f, TREAT_SPIN, 0},               /* yield */
    {0xffffffff, 0xd503205f, TREAT_SPIN, 0},               /* wfe */
    {0xffffffdf, 0xd503209f, TREAT_SKIP, 0},               /* sev, sevl */
    {0xffffffff, 0xd50320df, TREAT_SKIP, 0},               /* dgh */
    {0xffffff1f, 0xd503221f, TREAT_SKIP, 0},               /* csdb and its kin */
    {0xfffff09f, 0xd503309f, TREAT_SKIP, 0},               /* dsb, dmb, isb, sb */
    {0xfffff0ff, 0xd503305f, TREAT_CLEAR_EXCLUSIVE, 0},    /* clrex */
    {0xfffffeff, 0xd503405f, TREAT_SKIP, 0},               /* msr dit */
    {0xffffff9f, 0xd500401f, TREAT_COPY, 0},               /* cfinv, xaflag, axflag */
    {0xfffffee0, 0xd50b7a20, TREAT_SKIP, 0},               /* dc cvac, cvau */
    {0xfffffee0, 0xd50b7c20, TREAT_SKIP, 0},               /* dc cvap, cvadp */
    {0xffffffe0, 0xd50b7e20, TREAT_SKIP, 0},               /* dc civac */
    {0xffffffe0, 0xd53bd040, TREAT_GET_THREAD_POINTER, 0}, /* mrs tpidr_el0 */
    {0xffffffe0, 0xd51bd040, TREAT_SET_THREAD_POINTER, 0}, /* msr tpidr_el0 */
    {0xffdfffe0, 0xd51b4200, TREAT_COPY, 0},               /* mrs and msr nzcv */
    {0xffdfffc0, 0xd51b4400, TREAT_COPY, 0},               /* mrs and msr fpcr, fpsr */
    {0xffffffe0, 0xd53b0020, TREAT_COPY, 0},               /* mrs ctr_el0 */
    {0xffffffe0, 0xd53b00e0, TREAT_COPY, 0},               /* mrs dczid_el0 */
    {0xfffff800, 0xd5380000, TREAT_COPY, 0},               /* mrs of identification registers */
    {0xffffffe0, 0xd53be000, TREAT_COPY, 0},               /* mrs cntfrq_el0 */
    /* The real counter: an earlier value could precede the kernel's clock data, and wrap. */
    {0xffffff60, 0xd53be040, TREAT_COPY, 0},        /* mrs cntvct_el0, cntvctss_el0 */
    {0xffe0001f, 0xd4000001, TREAT_SYSTEM_CALL, 0}, /* svc */
    {0xffe0001f, 0xd4200000, TREAT_TRAP, 0},        /* brk */
    {0xffff0000, 0x00000000, TREAT_TRAP, 0},        /* udf */
};

static void decode_listed(struct aarch64_instruction *instruction)
{
    static const uint32_t fields[] = {SP_IN_RD, SP_IN_RN, SP_IN_RM};
    const struct instruction_group *group = groups;
    uint32_t word = instruction->word;

    while (!matches(word, group->mask, group->value))
        if (++group == groups + COUNT_OF(groups))
            return;
    instruction->treatment = group->treatment;
    /* It does no harm to take a constant or a vector for a general register. */
    instruction->operands =
        operand_in(word, RD) | operand_in(word, RN) | operand_in(word, RA) | operand_in(word, RM);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (matches(word & group->stack_fields, fields[i], fields[i]))
            instruction->stack_fields |= fields[i];
}

static void strip(struct aarch64_instruction *instruction, uint32_t run_as, int pointer)
{
    instruction->treatment = TREAT_COPY;
    instruction->run_as = run_as;
    instruction->operands = operand_in((uint32_t)pointer, 0);
}

/* We lack the program's keys. So return addresses stay unsigned, and authenticating a pointer only
 * strips it. Signing any other pointer is unsupported, since the program might compare it. */
static bool decode_authentication(struct aarch64_instruction *instruction)
{
    uint32_t word = instruction->word;

    if (matches(word, 0xffffff9f, 0xd503231f) || matches(word, 0xfffffbff, 0xdac103fe)) {
        instruction->treatment = TREAT_SKIP; /* paciasp and its kin */
    } else if (matches(word, 0xffffff9f, 0xd503239f) || word == XPACLRI) {
        strip(instruction, XPACLRI, LINK); /* autiasp and its kin */
    } else if (matches(word, 0xffffd000, 0xdac11000)) {
        strip(instruction, XPACI | bits(word, 11, 1) << 10 | bits(word, RD, 5),
              register_in(word, RD));                   /* autia, autda and their kin */
    } else if (matches(word, 0xffffff3f, 0xd503211f)) { /* pacia1716, autia1716 and their kin */
        if (!(getauxval(AT_HWCAP) & HWCAP_PACA))
            instruction->treatment = TREAT_SKIP;
        else if (bits(word, 7, 1))
            strip(instruction, XPACI | X17, X17);
    } else {
        return false;
    }
    return true;
}

static void decode_indirect_branch(struct aarch64_instruction *instruction, enum exit_kind kind)
{
    uint32_t word = instruction->word;
    bool returns_signed = matches(word, 0xfffffbff, 0xd65f0bff);

    instruction->authenticates = returns_signed || matches(word, 0xfedff800, 0xd61f0800);
    instruction->target_register = returns_signed ? LINK : register_in(word, RN);
    if (instruction->authenticates || matches(word, 0xff9ffc1f, 0xd61f0000))
        instruction->kind = kind;
}

static bool decode_branch(struct aarch64_instruction *instruction, struct text code)
{
    struct instruction flow = processor_aarch64.decode(code, instruction->address);

    if (flow.kind == INSTRUCTION_JUMP)
        instruction->kind = EXIT_JUMP;
    else if (flow.kind == INSTRUCTION_CALL)
        instruction->kind = EXIT_CALL;
    else if (flow.kind == INSTRUCTION_CONDITIONAL && bits(instruction->word, 25, 6) != 0x3a)
        instruction->kind = EXIT_CONDITIONAL; /* All but those that compare two values. */
    else if (flow.kind == INSTRUCTION_INDIRECT_JUMP)
        decode_indirect_branch(instruction, EXIT_INDIRECT_JUMP);
    else if (flow.kind == INSTRUCTION_INDIRECT_CALL)
        decode_indirect_branch(instruction, EXIT_INDIRECT_CALL);
    else if (flow.kind == INSTRUCTION_RETURN)
        decode_indirect_branch(instruction, EXIT_RETURN);
    instruction->target = flow.target;
    return instruction->kind != EXIT_ONWARD;
}

static void decode_zeroing(struct aarch64_instruction *instruction, const struct machine *machine)
{
    if (register_in(instruction->word, RT) == ZERO)
        return;
    instruction->treatment = TREAT_ACCESS;
    instruction->access = (struct memory_access){
        .mode = FROM_BLOCK, .base_field = RT, .size = machine->zero_block, .stores = true};
}

bool instruction_fetch(struct aarch64_instruction *instruction, struct snapshot *snapshot,
                       uint64_t address)
{
    const struct machine *machine = snapshot->machine;
    uint32_t word;
    struct text code = {(const char *)&word, sizeof word};

    if (address % WORD || !snapshot_is_executable(snapshot, address) ||
        !snapshot_read(snapshot, address, &word, sizeof word))
        return false;
    *instruction = (struct aarch64_instruction){.address = address,
                                                .word = word,
                                                .run_as = word,
                                                .is_sve = matches(word, 0x1e000000, 0x04000000)};
    if (matches(word, 0x0a000000, 0x08000000))
        instruction->treatment = decode_access(instruction);
    else if (matches(word, 0x9e000000, 0x84000000))
        instruction->treatment = decode_sve_access(instruction, machine->vector_length);
    else if (matches(word, 0xffffffe0, 0xd50b7420)) /* dc zva */
        decode_zeroing(instruction, machine);
    else if (matches(word, 0x1c000000, 0x14000000) && decode_branch(instruction, code))
        instruction->treatment = TREAT_BRANCH;
    else if (!decode_authentication(instruction))
        decode_listed(instruction);
    if (instruction->treatment == TREAT_ADDRESS)
        instruction->target = processor_aarch64.operation(code, address).constant;
    return true;
}
