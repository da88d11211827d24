#include "filters/softlbr/blocks.h"

#include "filters/softlbr/rewrite.h"

enum {
    MAX_INSTRUCTIONS = 64,
    MAX_CONDITIONALS = 4, /* Code behind more of them is seldom reached. */
    MAX_ORIGINAL_SIZE = MAX_INSTRUCTIONS * ZYDIS_MAX_INSTRUCTION_LENGTH,
    MAX_BLOCK_SIZE = (MAX_INSTRUCTIONS + 1) * MAX_REWRITTEN_SIZE,
    ROOM_FOR_A_BURST = CODE_CAPACITY / 8,
};

struct block {
    uint64_t key; /* Its address. */
    const uint8_t *code;
    uint32_t original, original_size;
};

static void empty(struct blocks *blocks)
{
    struct machine *machine = blocks->out.machine;

    blocks->out.next = (uint8_t *)machine_routine(machine, runtime_end);
    table_deinit(&blocks->by_address);
    blocks->exits.count = 0;
    blocks->operations.count = 0;
    blocks->originals.size = 0;
    memset(machine->lookup, 0, sizeof machine->lookup);
}

void blocks_init(struct blocks *blocks, struct machine *machine)
{
    *blocks = (struct blocks){.out.machine = machine, .by_address = TABLE_OF(struct block)};
    empty(blocks);
}

void blocks_deinit(struct blocks *blocks)
{
    table_deinit(&blocks->by_address);
    array_deinit(&blocks->exits);
    array_deinit(&blocks->operations);
    buffer_deinit(&blocks->originals);
    array_deinit(&blocks->volatile_code);
}

static size_t room_left(const struct blocks *blocks)
{
    return CODE_CAPACITY - (size_t)(blocks->out.next - blocks->out.machine->code);
}

void blocks_prepare(struct blocks *blocks)
{
    ARRAY_EACH(slot, &blocks->volatile_code)
        (*slot)->key = 0;
    blocks->volatile_code.count = 0;
    if (room_left(blocks) < ROOM_FOR_A_BURST)
        empty(blocks);
}

static uint32_t add_exit(struct blocks *blocks, struct block_exit exit)
{
    array_push(&blocks->exits, exit);
    return (uint32_t)blocks->exits.count - 1;
}

/* EXIT_ONWARD for what is no branch. */
static enum exit_kind exit_kind_of(const struct instruction *instruction, enum treatment treatment)
{
    bool direct = instruction->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;

    switch (treatment) {
    case TREAT_CONDITIONAL:
        return EXIT_CONDITIONAL;
    case TREAT_JUMP:
        return direct ? EXIT_JUMP : EXIT_INDIRECT_JUMP;
    case TREAT_CALL:
        return direct ? EXIT_CALL : EXIT_INDIRECT_CALL;
    case TREAT_RETURN:
        return EXIT_RETURN;
    default:
        return EXIT_ONWARD;
    }
}

static bool loads_stack_pointer(const struct instruction *instruction)
{
    const ZydisDecodedOperand *to = &instruction->operands[0], *from = &instruction->operands[1];

    return instruction->decoded.meta.category == ZYDIS_CATEGORY_DATAXFER &&
           to->type == ZYDIS_OPERAND_TYPE_REGISTER && to->reg.value == ZYDIS_REGISTER_RSP &&
           !(from->type == ZYDIS_OPERAND_TYPE_REGISTER && from->reg.value == ZYDIS_REGISTER_RBP);
}

/* Returns the address after the last instruction that it took. */
static uint64_t translate(struct blocks *blocks, struct snapshot *snapshot, uint64_t address)
{
    struct instruction instruction;
    struct block_exit exit = {.operations = (uint32_t)blocks->operations.count};
    int conditionals = 0;

    while (exit.instructions < MAX_INSTRUCTIONS && conditionals < MAX_CONDITIONALS &&
           instruction_fetch(&instruction, snapshot, address)) {
        enum treatment treatment = instruction_treatment(&instruction);

        exit.from = address;
        exit.kind = exit_kind_of(&instruction, treatment);
        exit.length = instruction.decoded.length;
        exit.instructions++;
        exit.may_switch_stacks |= loads_stack_pointer(&instruction);
        array_push(&blocks->operations, operation_of(&instruction, treatment));
        rewrite_instruction(&blocks->out, &instruction, treatment,
                            exit.kind == EXIT_ONWARD ? 0 : add_exit(blocks, exit));
        buffer_add(&blocks->originals, instruction.bytes, exit.length);
        address += exit.length;
        if (exit.kind == EXIT_CONDITIONAL)
            conditionals++;
        else if (exit.kind != EXIT_ONWARD || treatment == TREAT_END)
            return address;
    }
    exit.kind = EXIT_ONWARD;
    if (exit.instructions)
        rewrite_jump(&blocks->out, address, add_exit(blocks, exit));
    return address;
}

static bool is_current(const struct blocks *blocks, struct snapshot *snapshot,
                       const struct block *block)
{
    uint8_t bytes[MAX_ORIGINAL_SIZE];

    return block->original_size &&
           snapshot_read(snapshot, block->key, bytes, block->original_size) &&
           memcmp(bytes, blocks->originals.data + block->original, block->original_size) == 0;
}

const uint8_t *blocks_find(struct blocks *blocks, struct snapshot *snapshot, uint64_t address)
{
    struct machine *machine = blocks->out.machine;
    const struct mapping *mapping = maps_find(snapshot->source.maps, address);

    if (!mapping || !mapping->executable || room_left(blocks) < MAX_BLOCK_SIZE)
        return NULL;
    struct block *block = table_insert(&blocks->by_address, &address);
    if (!is_current(blocks, snapshot, block)) {
        block->code = blocks->out.next;
        block->original = (uint32_t)blocks->originals.size;
        block->original_size = (uint32_t)(translate(blocks, snapshot, address) - address);
    }
    if (!block->original_size)
        return NULL;
    struct lookup_slot *slot = machine_lookup_slot(machine, address);
    *slot = (struct lookup_slot){address ^ machine->space, block->code};
    if (mapping_is_volatile(mapping))
        array_push(&blocks->volatile_code, slot);
    return block->code;
}
