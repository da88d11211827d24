/* Translates one instruction into code for the machine. */
#include "filters/softlbr/x86_64/assembler.h"
#include "filters/softlbr/x86_64/instruction.h"

enum { PREFIX_FS = 0x64, PREFIX_GS = 0x65, PREFIX_ADDRESS_SIZE = 0x67, MODRM_REG_BITS = 0x38 };
enum { SHORT_JUMP = 0xeb, SHORT_CONDITIONAL = 0x70, FIRST_LOOP = 0xe0, LAST_LOOP = 0xe3 };

/* A bit for each general register that is an operand, as opposed to part of an address. */
static unsigned operand_registers(const struct x86_instruction *instruction)
{
    unsigned used = 0;

    EACH_OPERAND(operand, instruction)
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            general_register(operand->reg.value) >= 0)
            used |= 1U << general_register(operand->reg.value);
    return used;
}

/* Whether the prefixes make the ModRM base one of r8 to r15. */
static bool extends_base(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->encoding) {
    case ZYDIS_INSTRUCTION_ENCODING_VEX:
        return !decoded->raw.vex.B;
    case ZYDIS_INSTRUCTION_ENCODING_EVEX:
        return !decoded->raw.evex.B;
    case ZYDIS_INSTRUCTION_ENCODING_XOP:
        return !decoded->raw.xop.B;
    default:
        return decoded->attributes & ZYDIS_ATTRIB_HAS_REX && decoded->raw.rex.B;
    }
}

/* A register to hold the operand's address. Taking it from the half that the prefixes select lets
 * them stay as they are. No instruction has operands in all six candidates. */
static int choose_pointer(const struct x86_instruction *instruction)
{
    const ZydisDecodedOperandMem *memory = &instruction_memory(instruction)->mem;
    unsigned taken = operand_registers(instruction);
    int pointer = extends_base(&instruction->decoded) ? 8 : 0;

    while (taken >> pointer & 1 || pointer % 8 == RSP || pointer % 8 == RBP ||
           (general_register(memory->base) == RSP && general_register(memory->index) == pointer))
        pointer++;
    return pointer;
}

static void add_segment_base(struct assembler *out, int pointer, const uint64_t *base)
{
    int other = pointer == RAX ? RCX : RAX;

    put_push(out, other);
    put_load(out, other, base);
    put_lea(out, pointer, (struct address_form){.base = pointer, .index = other}, 64);
    put_pop(out, other);
}

/* The operand's address in the program, apart from its segment. */
static void compute_offset(struct assembler *out, const struct x86_instruction *instruction,
                           int pointer)
{
    const ZydisDecodedOperand *operand = instruction_memory(instruction);
    struct address_form form = {general_register(operand->mem.base),
                                general_register(operand->mem.index), operand->mem.scale,
                                (int32_t)operand->mem.disp.value};
    ZyanU64 fixed;

    if (ZydisRegisterGetClass(operand->mem.base) == ZYDIS_REGCLASS_IP) {
        ZydisCalcAbsoluteAddress(&instruction->decoded, operand, instruction->address, &fixed);
        put_constant(out, pointer, fixed);
        return;
    }
    if (form.base == RSP) {
        put_load(out, pointer, &out->machine->registers[RSP]);
        form.base = pointer;
    }
    put_lea(out, pointer, form, instruction->decoded.address_width);
}

/* Saves a register on our stack, points it at the copy of the memory operand, and returns it. */
static int borrow_pointer(struct assembler *out, const struct x86_instruction *instruction)
{
    const ZydisDecodedOperand *operand = instruction_memory(instruction);
    int pointer = choose_pointer(instruction);

    put_push(out, pointer);
    compute_offset(out, instruction, pointer);
    if (operand->mem.segment == ZYDIS_REGISTER_FS)
        add_segment_base(out, pointer, &out->machine->fs_base);
    if (operand->mem.segment == ZYDIS_REGISTER_GS)
        add_segment_base(out, pointer, &out->machine->gs_base);
    put_push(out, pointer);
    put_push_constant(out, operand->size / 8 - 1);
    put_call(out,
             operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? runtime_write : runtime_read);
    put_pop(out, pointer);
    return pointer;
}

/* The instruction with (pointer) in place of its memory operand. */
static void put_with_pointer(struct assembler *out, const struct x86_instruction *instruction,
                             int pointer)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    const uint8_t *bytes = instruction->bytes;
    size_t modrm = decoded->raw.modrm.offset;
    size_t rest = modrm + 1 + (decoded->attributes & ZYDIS_ATTRIB_HAS_SIB ? 1 : 0) +
                  decoded->raw.disp.size / 8;

    for (size_t i = 0; i < modrm; i++) {
        bool in_prefixes = i < decoded->raw.prefix_count;
        bool addresses =
            bytes[i] == PREFIX_FS || bytes[i] == PREFIX_GS || bytes[i] == PREFIX_ADDRESS_SIZE;
        /* A REX byte that another prefix cancels must not come into effect. */
        bool ignored = in_prefixes && decoded->raw.prefixes[i].type == ZYDIS_PREFIX_TYPE_IGNORED &&
                       bytes[i] >> 4 == 4;

        if (!(in_prefixes && addresses) && !ignored)
            put_byte(out, bytes[i]);
    }
    put_byte(out, (bytes[modrm] & MODRM_REG_BITS) | (pointer & 7));
    put_bytes(out, bytes + rest, decoded->length - rest);
}

static void enter_program_stack(struct assembler *out)
{
    put_store(out, &out->machine->spare, RSP);
    put_load(out, RSP, &out->machine->registers[RSP]);
}

static void leave_program_stack(struct assembler *out)
{
    put_store(out, &out->machine->registers[RSP], RSP);
    put_load(out, RSP, &out->machine->spare);
}

/* The instruction itself, with (pointer) as its memory operand unless that is NO_REGISTER. */
static void put_copy(struct assembler *out, const struct x86_instruction *instruction, int pointer)
{
    bool uses_stack_pointer = operand_registers(instruction) >> RSP & 1;

    if (uses_stack_pointer)
        enter_program_stack(out);
    if (pointer == NO_REGISTER)
        put_bytes(out, instruction->bytes, instruction->decoded.length);
    else
        put_with_pointer(out, instruction, pointer);
    if (uses_stack_pointer)
        leave_program_stack(out);
}

static void translate_copy(struct assembler *out, const struct x86_instruction *instruction)
{
    int pointer = instruction_memory(instruction) ? borrow_pointer(out, instruction) : NO_REGISTER;

    put_copy(out, instruction, pointer);
    if (pointer != NO_REGISTER)
        put_pop(out, pointer);
}

static void translate_lea(struct assembler *out, const struct x86_instruction *instruction)
{
    ZydisRegister base = instruction->operands[1].mem.base;

    if (general_register(base) != RSP && ZydisRegisterGetClass(base) != ZYDIS_REGCLASS_IP) {
        put_copy(out, instruction, NO_REGISTER);
        return;
    }
    int pointer = choose_pointer(instruction);
    put_push(out, pointer);
    compute_offset(out, instruction, pointer);
    put_copy(out, instruction, pointer);
    put_pop(out, pointer);
}

static uint64_t relative_target(const struct x86_instruction *instruction)
{
    return instruction_end(instruction) + instruction->operands[0].imm.value.u;
}

/* Puts the first operand in the machine's `value`. */
static void load_value(struct assembler *out, const struct x86_instruction *instruction)
{
    const ZydisDecodedOperand *operand = &instruction->operands[0];
    const uint64_t *value = &out->machine->value;

    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        put_store_constant(out, value,
                           operand->imm.is_relative ? relative_target(instruction)
                                                    : operand->imm.value.u);
    } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        int pointer = borrow_pointer(out, instruction);

        put_dereference(out, pointer);
        put_store(out, value, pointer);
        put_pop(out, pointer);
    } else if (operand->reg.value == ZYDIS_REGISTER_RSP) {
        enter_program_stack(out);
        put_store(out, value, RSP);
        leave_program_stack(out);
    } else {
        put_store(out, value, general_register(operand->reg.value));
    }
}

static void translate_push(struct assembler *out, const struct x86_instruction *instruction)
{
    const ZydisDecodedOperand *operand = &instruction->operands[0];

    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value != ZYDIS_REGISTER_RSP) {
        put_push(out, general_register(operand->reg.value));
    } else {
        load_value(out, instruction);
        put_push_field(out, &out->machine->value);
    }
    put_call(out, runtime_push);
}

static void translate_pop(struct assembler *out, int destination)
{
    put_call(out, runtime_pop);
    if (destination == RSP)
        enter_program_stack(out);
    put_load(out, destination, &out->machine->value);
    if (destination == RSP)
        leave_program_stack(out);
}

static void go_to_value(struct assembler *out, uint32_t exit)
{
    put_push_constant(out, exit);
    put_call(out, runtime_branch);
    put_jump_through(out, (const void *)&out->machine->next);
}

static void go_to(struct assembler *out, uint64_t target, uint32_t exit)
{
    put_store_constant(out, &out->machine->value, target);
    go_to_value(out, exit);
}

static void translate_conditional(struct assembler *out, const struct x86_instruction *instruction,
                                  uint32_t exit)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;

    if (decoded->opcode >= FIRST_LOOP && decoded->opcode <= LAST_LOOP) {
        /* loop and jrcxz have no opposites, so they hop over a jump. Any other prefix is left out,
         * since AMD's processors would cut the hop's target to 16 bits for one of them. */
        if (decoded->address_width != 64)
            put_byte(out, PREFIX_ADDRESS_SIZE);
        put_byte(out, decoded->opcode);
        put_byte(out, 2);
        put_byte(out, SHORT_JUMP);
    } else {
        put_byte(out, SHORT_CONDITIONAL | ((decoded->opcode & 0xf) ^ 1));
    }
    uint8_t *distance = out->next++;
    go_to(out, relative_target(instruction), exit);
    *distance = (uint8_t)(out->next - distance - 1);
}

static void put_pause(struct assembler *out, uint64_t value, int reason)
{
    put_store_constant(out, &out->machine->value, value);
    put_store_constant(out, &out->machine->pause, (uint64_t)reason);
    put_call(out, runtime_pause);
}

static void put_translation(struct assembler *out, const struct x86_instruction *instruction,
                            enum treatment treatment, uint32_t exit)
{
    switch (treatment) {
    case TREAT_END:
        put_pause(out, instruction->address, PAUSE_UNSUPPORTED);
        break;
    case TREAT_SYSTEM_CALL:
        put_pause(out, instruction_end(instruction), PAUSE_SYSTEM_CALL);
        break;
    case TREAT_SKIP:
        break;
    case TREAT_COPY:
        translate_copy(out, instruction);
        break;
    case TREAT_INTERPRET:
        put_pause(out, instruction->address, PAUSE_INTERPRET);
        break;
    case TREAT_ADDRESS:
        translate_lea(out, instruction);
        break;
    case TREAT_PUSH:
        translate_push(out, instruction);
        break;
    case TREAT_POP:
        translate_pop(out, general_register(instruction->operands[0].reg.value));
        break;
    case TREAT_LEAVE:
        put_store(out, &out->machine->registers[RSP], RBP);
        translate_pop(out, RBP);
        break;
    case TREAT_CONDITIONAL:
        translate_conditional(out, instruction, exit);
        break;
    case TREAT_JUMP:
        load_value(out, instruction);
        go_to_value(out, exit);
        break;
    case TREAT_CALL:
        load_value(out, instruction);
        put_push_constant(out, instruction_end(instruction));
        put_call(out, runtime_push);
        go_to_value(out, exit);
        break;
    case TREAT_RETURN:
        put_call(out, runtime_pop);
        go_to_value(out, exit);
        break;
    }
}

/* EXIT_ONWARD for what is no branch. */
static enum exit_kind exit_kind_of(const struct x86_instruction *instruction,
                                   enum treatment treatment)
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

static bool loads_stack_pointer(const struct x86_instruction *instruction)
{
    const ZydisDecodedOperand *to = &instruction->operands[0], *from = &instruction->operands[1];

    return instruction->decoded.meta.category == ZYDIS_CATEGORY_DATAXFER &&
           to->type == ZYDIS_OPERAND_TYPE_REGISTER && to->reg.value == ZYDIS_REGISTER_RSP &&
           !(from->type == ZYDIS_OPERAND_TYPE_REGISTER && from->reg.value == ZYDIS_REGISTER_RBP);
}

bool translate_instruction(struct snapshot *snapshot, uint64_t address, uint32_t exit,
                           uint8_t **code, struct translation *translation)
{
    struct assembler out = {snapshot->machine, *code};
    struct x86_instruction instruction;

    if (!instruction_fetch(&instruction, snapshot, address))
        return false;
    enum treatment treatment = instruction_treatment(&instruction);
    *translation = (struct translation){
        .length = instruction.decoded.length,
        .kind = exit_kind_of(&instruction, treatment),
        .ends_run = treatment == TREAT_END || treatment == TREAT_SYSTEM_CALL,
        .may_switch_stacks = loads_stack_pointer(&instruction),
        .model = instruction_model(&instruction, treatment),
    };
    memcpy(translation->original, instruction.bytes, translation->length);
    put_translation(&out, &instruction, treatment, exit);
    *code = out.next;
    return true;
}

void translate_jump(struct machine *machine, uint64_t target, uint32_t exit, uint8_t **code)
{
    struct assembler out = {machine, *code};

    go_to(&out, target, exit);
    *code = out.next;
}
