/* The instructions whose accesses no single address covers (string operations, gathers, scatters
 * and bit tests in memory), and those that deal with time. They act on the saved registers. */
#include "filters/softlbr/x86_64/instruction.h"
#include "filters/softlbr/x86_64/vectors.h"

enum {
    FLAG_CARRY = ZYDIS_CPUFLAG_CF,
    FLAG_ZERO = ZYDIS_CPUFLAG_ZF,
    FLAG_DOWNWARD = ZYDIS_CPUFLAG_DF,
    MAX_SINGLE_REPEATS = 1 << 12,
    MAX_SPINS = 64,
    INSTRUCTIONS_PER_TICK = 2,
};

/* Opcodes of the byte forms. The wider forms are one more. */
enum { MOVS = 0xa4, CMPS = 0xa6, STOS = 0xaa, LODS = 0xac, SCAS = 0xae };

static int64_t sign_extend(uint64_t value, size_t size)
{
    unsigned unused = 64 - 8 * (unsigned)size;

    return (int64_t)(value << unused) >> unused;
}

/* Sets the flags as cmp does. */
static void compare(struct machine *machine, uint64_t left, uint64_t right, size_t size)
{
    int64_t a = sign_extend(left, size), b = sign_extend(right, size);
    int64_t difference = sign_extend(left - right, size);

    machine->flags &= ~(uint64_t)ARITHMETIC_FLAGS;
    machine->flags |= ((uint64_t)a < (uint64_t)b ? FLAG_CARRY : 0) | (a == b ? FLAG_ZERO : 0) |
                      (__builtin_parity(difference & 0xff) ? 0 : ZYDIS_CPUFLAG_PF) |
                      ((a ^ b ^ difference) & ZYDIS_CPUFLAG_AF) |
                      (difference < 0 ? ZYDIS_CPUFLAG_SF : 0) |
                      ((a < b) != (difference < 0) ? ZYDIS_CPUFLAG_OF : 0);
}

static bool string_element(struct snapshot *snapshot, int operation, size_t size)
{
    struct machine *machine = snapshot->machine;
    uint64_t *registers = machine->registers;
    uint64_t stride = machine->flags & FLAG_DOWNWARD ? -size : size;
    uint64_t source = registers[RAX], destination = 0;

    if (operation != STOS && operation != SCAS) {
        if (!snapshot_read(snapshot, registers[RSI], &source, size))
            return false;
        registers[RSI] += stride;
    }
    if (operation == LODS) {
        registers[RAX] = size == 4 ? (uint32_t)source : source;
        return true;
    }
    uint64_t address = registers[RDI];
    registers[RDI] += stride;
    if (operation == MOVS || operation == STOS)
        return snapshot_write(snapshot, address, &source, size);
    if (!snapshot_read(snapshot, address, &destination, size))
        return false;
    compare(machine, source, destination, size);
    return true;
}

/* memset and memcpy, a page at a time. */
static bool string_in_bulk(struct snapshot *snapshot, int operation, size_t size)
{
    uint64_t *registers = snapshot->machine->registers;
    uint8_t bytes[PAGE_BYTES];

    for (size_t i = 0; operation == STOS && i < PAGE_BYTES / size && i < registers[RCX]; i++)
        memcpy(bytes + i * size, &registers[RAX], size);
    while (registers[RCX]) {
        size_t count = MIN(registers[RCX], PAGE_BYTES / size), part = count * size;

        if ((operation == MOVS && !snapshot_read(snapshot, registers[RSI], bytes, part)) ||
            !snapshot_write(snapshot, registers[RDI], bytes, part))
            return false;
        registers[RSI] += operation == MOVS ? part : 0;
        registers[RDI] += part;
        registers[RCX] -= count;
    }
    return true;
}

static bool string_operation(const ZydisDecodedInstruction *decoded, struct snapshot *snapshot)
{
    struct machine *machine = snapshot->machine;
    uint64_t *registers = machine->registers;
    int operation = decoded->opcode & ~1;
    size_t size = decoded->opcode & 1 ? decoded->operand_width / 8 : 1;
    bool while_equal = decoded->attributes & ZYDIS_ATTRIB_HAS_REPE;
    bool while_unequal = decoded->attributes & ZYDIS_ATTRIB_HAS_REPNE;
    bool compares = operation == CMPS || operation == SCAS;
    bool reads_own_writes = registers[RDI] - registers[RSI] < PAGE_BYTES;

    if (!while_equal && !while_unequal && !(decoded->attributes & ZYDIS_ATTRIB_HAS_REP))
        return string_element(snapshot, operation, size);
    if (!(machine->flags & FLAG_DOWNWARD) &&
        (operation == STOS || (operation == MOVS && !reads_own_writes)))
        return string_in_bulk(snapshot, operation, size);
    for (int repeats = 0; registers[RCX]; repeats++) {
        if (repeats == MAX_SINGLE_REPEATS || !string_element(snapshot, operation, size))
            return false;
        registers[RCX]--;
        if (compares && (machine->flags & FLAG_ZERO ? while_unequal : while_equal))
            break;
    }
    return true;
}

/* The part of a memory operand's address that leaves out the index. */
static uint64_t base_address(const struct x86_instruction *instruction,
                             const struct machine *machine)
{
    const ZydisDecodedOperandMem *memory = &instruction_memory(instruction)->mem;
    uint64_t address = (uint64_t)memory->disp.value;

    if (memory->base == ZYDIS_REGISTER_RIP)
        return address + instruction_end(instruction);
    return memory->base ? address + machine->registers[general_register(memory->base)] : address;
}

static bool bit_test(const struct x86_instruction *instruction, struct snapshot *snapshot)
{
    struct machine *machine = snapshot->machine;
    const ZydisDecodedOperandMem *memory = &instruction->operands[0].mem;
    int64_t number =
        sign_extend(machine->registers[general_register(instruction->operands[1].reg.value)],
                    instruction->decoded.operand_width / 8);
    uint64_t address = base_address(instruction, machine) + (uint64_t)(number >> 3);
    uint8_t byte, bit = 1 << (number & 7);

    if (memory->index)
        address += machine->registers[general_register(memory->index)] * memory->scale;
    if (!snapshot_read(snapshot, address, &byte, 1))
        return false;
    machine->flags = (machine->flags & ~(uint64_t)FLAG_CARRY) | (byte & bit ? FLAG_CARRY : 0);
    switch (instruction->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_BTC:
        byte ^= bit;
        break;
    case ZYDIS_MNEMONIC_BTR:
        byte &= ~bit;
        break;
    case ZYDIS_MNEMONIC_BTS:
        byte |= bit;
        break;
    default:
        return true;
    }
    return snapshot_write(snapshot, address, &byte, 1);
}

/* Clears the mask of a gather or scatter, and returns a bit for each element that it selected. */
static uint64_t take_mask(const struct x86_instruction *instruction, struct machine *machine,
                          size_t element_size)
{
    union vector_register mask;
    uint64_t bits = 0;

    if (instruction->decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX)
        return vectors_take_mask(machine, ZydisRegisterGetId(instruction->decoded.avx.mask.reg));
    int number = (uint8_t)ZydisRegisterGetId(instruction->operands[2].reg.value);
    vectors_get(machine, number, &mask);
    for (size_t i = 0; i < sizeof mask / element_size; i++)
        bits |= (uint64_t)(mask.bytes[(i + 1) * element_size - 1] >> 7) << i;
    vectors_set(machine, number, &(union vector_register){0});
    return bits;
}

static bool gather_or_scatter(const struct x86_instruction *instruction, struct snapshot *snapshot)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    const ZydisDecodedOperandMem *memory = &instruction_memory(instruction)->mem;
    struct machine *machine = snapshot->machine;
    bool scatters = decoded->meta.category == ZYDIS_CATEGORY_SCATTER;
    bool evex = decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
    size_t element_size = (evex ? decoded->raw.evex.W : decoded->raw.vex.W) ? 8 : 4;
    size_t index_size = decoded->opcode & 1 ? 8 : 4;
    size_t count = decoded->avx.vector_length / 8 / MAX(element_size, index_size);
    int data_number =
        (uint8_t)ZydisRegisterGetId(instruction->operands[scatters ? 2 : 0].reg.value);
    uint64_t base = base_address(instruction, machine);
    union vector_register data, indices;

    vectors_get(machine, data_number, &data);
    vectors_get(machine, ZydisRegisterGetId(memory->index), &indices);
    uint64_t selected = take_mask(instruction, machine, element_size);
    for (size_t i = 0; i < count; i++) {
        int64_t index = index_size == 8 ? indices.quadwords[i] : indices.doublewords[i];
        uint64_t address = base + (uint64_t)index * memory->scale;
        uint8_t *element = data.bytes + i * element_size;

        if (selected >> i & 1 &&
            !(scatters ? snapshot_write(snapshot, address, element, element_size)
                       : snapshot_read(snapshot, address, element, element_size)))
            return false;
    }
    memset(data.bytes + count * element_size, 0, sizeof data - count * element_size);
    if (!scatters)
        vectors_set(machine, data_number, &data);
    return true;
}

static bool access_memory(const struct x86_instruction *instruction, struct snapshot *snapshot)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;

    if (decoded->address_width != 64 || decoded->meta.isa_set == ZYDIS_ISA_SET_AVX512PF_512 ||
        decoded->attributes & (ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS))
        return false;
    if (decoded->meta.category == ZYDIS_CATEGORY_STRINGOP)
        return string_operation(decoded, snapshot);
    if (instruction_memory(instruction)->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
        return vectors_can_run(decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX) &&
               gather_or_scatter(instruction, snapshot);
    return bit_test(instruction, snapshot);
}

/* The time that it would have been, had the thread not been stopped. */
static void read_timestamp(struct machine *machine, uint64_t instructions)
{
    uint64_t timestamp = ++machine->timestamp + instructions / INSTRUCTIONS_PER_TICK;

    machine->registers[RAX] = (uint32_t)timestamp;
    machine->registers[RDX] = timestamp >> 32;
}

bool interpret_instruction(struct snapshot *snapshot, uint64_t instructions)
{
    struct machine *machine = snapshot->machine;
    struct x86_instruction instruction;

    if (!instruction_fetch(&instruction, snapshot, machine->value) ||
        instruction_treatment(&instruction) != TREAT_INTERPRET)
        return false;
    switch (instruction.decoded.mnemonic) {
    case ZYDIS_MNEMONIC_PAUSE:
        /* In our copy, no other thread will ever end the wait. */
        return ++machine->spins < MAX_SPINS;
    case ZYDIS_MNEMONIC_RDTSCP:
        machine->registers[RCX] = 0; /* The processor's number. */
        read_timestamp(machine, instructions);
        return true;
    case ZYDIS_MNEMONIC_RDTSC:
        read_timestamp(machine, instructions);
        return true;
    default:
        return access_memory(&instruction, snapshot);
    }
}
