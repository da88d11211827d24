/* Translates one instruction into code for the machine. */
#include "filters/softlbr/aarch64/assembler.h"
#include "filters/softlbr/aarch64/instruction.h"

#include <string.h>

#define ADD_EXTENDED 0x8b200000
#define SUB 0xcb000000
#define AND_IMMEDIATE 0x92400000
#define ADR_AFTER_NEXT 0x10000040
#define CBZ 0xb4000000
#define CBNZ 0xb5000000
#define BR 0xd61f0000
#define XPACI 0xdac143e0
#define SVE_ORR 0x04603000
#define SVE_LSL 0x04038000

static const int reserved[] = {X16, X17, X18, LINK};

/* Whether the program's value is in the machine rather than in the real register. */
static bool is_stored(int number)
{
    return (number >= X16 && number <= X18) || number >= LINK;
}

/* Returns the real register that holds the program's, which is `spare` if it had to be loaded. */
static int get_base(struct word_assembler *out, int number, int spare)
{
    if (!is_stored(number))
        return number;
    put_load(out, spare, &out->machine->registers[number]);
    return spare;
}

/* The same where 31 is the zero register. */
static int get_operand(struct word_assembler *out, int number, int spare)
{
    return number == ZERO ? ZERO : get_base(out, number, spare);
}

static void set_base(struct word_assembler *out, int number, int from)
{
    if (is_stored(number))
        put_store(out, &out->machine->registers[number], from);
    else
        put_move(out, number, from);
}

static void set_operand(struct word_assembler *out, int number, int from)
{
    if (number != ZERO)
        set_base(out, number, from);
}

/* A reserved register that is no operand. No instruction that needs one names all four. */
static int choose_spare(const struct aarch64_instruction *instruction)
{
    size_t i = 0;

    while (i < COUNT_OF(reserved) - 1 && instruction->operands >> reserved[i] & 1)
        i++;
    return reserved[i];
}

/* The instruction with `spare` in these fields, and its reserved operands in their places. */
static void put_instruction(struct word_assembler *out,
                            const struct aarch64_instruction *instruction, uint32_t fields,
                            int spare)
{
    uint32_t everywhere = (uint32_t)(spare << RD | spare << RN | spare << RM);

    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if (instruction->operands >> reserved[i] & 1)
            put_load(out, reserved[i], &out->machine->registers[reserved[i]]);
    put_word(out, (instruction->run_as & ~fields) | (everywhere & fields));
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if (instruction->operands >> reserved[i] & 1)
            put_store(out, &out->machine->registers[reserved[i]], reserved[i]);
}

static void translate_copy(struct word_assembler *out,
                           const struct aarch64_instruction *instruction)
{
    int spare = choose_spare(instruction);

    if (instruction->stack_fields)
        get_base(out, STACK_POINTER, spare);
    put_instruction(out, instruction, instruction->stack_fields, spare);
    if (register_in(instruction->stack_fields, RD))
        set_base(out, STACK_POINTER, spare);
}

/* movprfx must stand right before an instruction that suits it, so it is made whole here. */
static void translate_prefix(struct word_assembler *out, uint32_t word)
{
    uint32_t source = bits(word, RN, 5), element_bits = 8U << bits(word, 22, 2);

    if (bits(word, 21, 1)) {
        put_word(out, SVE_ORR | source << RM | source << RN | bits(word, RD, 5));
        return;
    }
    put_word(out, word);
    /* A shift by 0, under the same predicate. */
    put_word(out,
             SVE_LSL | element_bits >> 5 << 22 | bits(element_bits, 0, 5) << 5 | (word & 0x1c1f));
}

static int get_access_base(struct word_assembler *out,
                           const struct aarch64_instruction *instruction, int spare)
{
    const struct memory_access *access = &instruction->access;

    if (access->mode != FROM_LITERAL)
        return get_base(out, register_in(instruction->word, access->base_field), spare);
    put_constant(out, spare, instruction->address + (uint64_t)access->offset);
    return spare;
}

/* Leaves it in x16. */
static void compute_address(struct word_assembler *out,
                            const struct aarch64_instruction *instruction)
{
    const struct memory_access *access = &instruction->access;
    int base = get_access_base(out, instruction, X16);

    if (access->mode == FROM_BASE) {
        put_add_offset(out, X16, base, access->offset);
    } else if (access->mode == FROM_INDEX) {
        int index = get_operand(out, register_in(instruction->word, RM), X17);

        put_word(out, ADD_EXTENDED | index << RM | access->extension << 13 | access->shift << 10 |
                          base << RN | X16);
    } else if (access->mode == FROM_BLOCK) {
        uint32_t kept = 64 - (uint32_t)__builtin_ctz(access->size);

        put_word(out, AND_IMMEDIATE | kept << 16 | (kept - 1) << 10 | base << RN | X16);
    }
}

/* A store-exclusive without its load would fail. That mostly comes of our stopping the thread in
 * between, so the retry is not worth recording. */
static void check_exclusive(struct word_assembler *out, int pointer)
{
    int other = pointer == X16 ? X17 : X16;

    put_load(out, other, &out->machine->exclusive);
    put_word(out, SUB | pointer << RM | other << RN | other);
    uint32_t *if_marked = put_forward(out, CBZ | other);
    put_jump(out, runtime_abort);
    land(out, if_marked);
    put_store(out, &out->machine->exclusive, ZERO);
}

static void update_base(struct word_assembler *out, const struct aarch64_instruction *instruction)
{
    int number = register_in(instruction->word, RN), base = get_base(out, number, X16);

    if (instruction->access.update == UPDATE_BY_STEP)
        put_add_offset(out, base, base, instruction->access.step);
    else
        put_add(out, base, base, get_operand(out, register_in(instruction->word, RM), X17));
    set_base(out, number, base);
}

/* The instruction keeps its offset or index, and gets a base that is moved as far as the copy. */
static void translate_access(struct word_assembler *out,
                             const struct aarch64_instruction *instruction)
{
    const struct memory_access *access = &instruction->access;
    int pointer = choose_spare(instruction);

    compute_address(out, instruction);
    put_constant(out, X17, access->size - 1);
    put_call(out, access->stores ? runtime_write : runtime_read);
    put_add(out, pointer, get_access_base(out, instruction, X17), X16);
    if (access->is_exclusive && access->loads)
        put_store(out, &out->machine->exclusive, pointer);
    if (access->is_exclusive && access->stores)
        check_exclusive(out, pointer);
    put_instruction(out, instruction, 0x1fU << access->base_field, pointer);
    if (access->is_exclusive && access->stores)
        set_operand(out, register_in(instruction->word, RS), ZERO);
    if (access->update)
        update_base(out, instruction);
}

/* The target is in x16. */
static void leave_block(struct word_assembler *out, uint32_t exit)
{
    put_constant(out, X17, exit);
    put_call(out, runtime_branch);
    put_word(out, BR | X17 << RN);
}

static void go_to(struct word_assembler *out, uint64_t target, uint32_t exit)
{
    put_constant(out, X16, target);
    leave_block(out, exit);
}

/* The opposite branch skips the way out of the block. */
static void translate_conditional(struct word_assembler *out,
                                  const struct aarch64_instruction *instruction, uint32_t exit)
{
    uint32_t word = instruction->word, opposite;

    if (bits(word, 30, 1))
        opposite = (word & 0xff00001f) ^ 1; /* b.cond */
    else
        opposite = ((word & (bits(word, 25, 1) ? 0xfff80000 : 0xff000000)) ^ 1 << 24) |
                   get_operand(out, register_in(word, RT), X16); /* tbz, cbz */
    uint32_t *if_not_taken = put_forward(out, opposite);
    go_to(out, instruction->target, exit);
    land(out, if_not_taken);
}

static void translate_branch(struct word_assembler *out,
                             const struct aarch64_instruction *instruction, uint32_t exit)
{
    enum exit_kind kind = instruction->kind;

    if (kind == EXIT_CONDITIONAL) {
        translate_conditional(out, instruction, exit);
        return;
    }
    if (kind == EXIT_JUMP || kind == EXIT_CALL)
        put_constant(out, X16, instruction->target);
    else
        put_move(out, X16, get_operand(out, instruction->target_register, X16));
    if (instruction->authenticates)
        put_word(out, XPACI | X16);
    if (kind == EXIT_CALL || kind == EXIT_INDIRECT_CALL) {
        put_constant(out, X17, instruction->address + WORD);
        set_base(out, LINK, X17);
    }
    leave_block(out, exit);
}

static void put_pause(struct word_assembler *out, int reason)
{
    put_constant(out, X17, (uint64_t)reason);
    put_word(out, ADR_AFTER_NEXT | X18);
    put_jump(out, runtime_pause);
}

/* Translations outlast a thread, and each thread has a vector length of its own. */
static void require_sve(struct word_assembler *out)
{
    put_load(out, X16, &out->machine->has_sve);
    uint32_t *if_present = put_forward(out, CBNZ | X16);
    put_pause(out, PAUSE_UNSUPPORTED);
    land(out, if_present);
}

static void put_translation(struct word_assembler *out,
                            const struct aarch64_instruction *instruction, uint32_t exit)
{
    int operand = register_in(instruction->word, RD), result = is_stored(operand) ? X16 : operand;

    switch (instruction->treatment) {
    case TREAT_UNSUPPORTED:
        put_pause(out, PAUSE_UNSUPPORTED);
        break;
    case TREAT_TRAP:
        put_pause(out, PAUSE_END);
        break;
    case TREAT_SYSTEM_CALL:
        put_constant(out, X16, instruction->address + WORD);
        put_store(out, &out->machine->value, X16);
        put_pause(out, PAUSE_SYSTEM_CALL);
        break;
    case TREAT_SKIP:
        break;
    case TREAT_SPIN:
        put_pause(out, PAUSE_INTERPRET);
        break;
    case TREAT_COPY:
        translate_copy(out, instruction);
        break;
    case TREAT_PREFIX:
        translate_prefix(out, instruction->word);
        break;
    case TREAT_ACCESS:
        translate_access(out, instruction);
        break;
    case TREAT_ADDRESS:
        put_constant(out, result, instruction->target);
        set_operand(out, operand, result);
        break;
    case TREAT_GET_THREAD_POINTER:
        put_load(out, result, &out->machine->thread_pointer);
        set_operand(out, operand, result);
        break;
    case TREAT_SET_THREAD_POINTER:
        put_store(out, &out->machine->thread_pointer, get_operand(out, operand, X16));
        break;
    case TREAT_CLEAR_EXCLUSIVE:
        put_store(out, &out->machine->exclusive, ZERO);
        break;
    case TREAT_BRANCH:
        translate_branch(out, instruction, exit);
        break;
    }
}

/* A move from anywhere but the frame pointer, or the addition with which libgcc unwinds. Epilogues
 * of large frames add a higher register. */
static bool loads_stack_pointer(uint32_t word)
{
    int source = register_in(word, RN);

    return (matches(word, 0xfffffc1f, 0x9100001f) && source != FRAME_POINTER) ||
           matches(word, 0xfff8ffff, 0x8b2063ff);
}

/* Flushing the instruction cache is slow, so machine_run does it once for all that is new. */
static void finish(const struct word_assembler *out, uint8_t **code)
{
    struct machine *machine = out->machine;
    uint8_t *end = (uint8_t *)out->next;

    machine->written_from = machine->written_to ? MIN(machine->written_from, *code) : *code;
    machine->written_to = machine->written_to ? MAX(machine->written_to, end) : end;
    *code = end;
}

bool translate_instruction(struct snapshot *snapshot, uint64_t address, uint32_t exit,
                           uint8_t **code, struct translation *translation)
{
    struct word_assembler out = {snapshot->machine, (uint32_t *)*code};
    struct aarch64_instruction instruction;

    if (!instruction_fetch(&instruction, snapshot, address))
        return false;
    *translation = (struct translation){
        .length = WORD,
        .kind = instruction.kind,
        .ends_run = instruction.treatment <= TREAT_SYSTEM_CALL,
        .may_switch_stacks = loads_stack_pointer(instruction.word),
        .model = instruction_model(&instruction),
    };
    memcpy(translation->original, &instruction.word, WORD);
    if (instruction.is_sve && !translation->ends_run)
        require_sve(&out);
    put_translation(&out, &instruction, exit);
    finish(&out, code);
    return true;
}

void translate_jump(struct machine *machine, uint64_t target, uint32_t exit, uint8_t **code)
{
    struct word_assembler out = {machine, (uint32_t *)*code};

    go_to(&out, target, exit);
    finish(&out, code);
}
