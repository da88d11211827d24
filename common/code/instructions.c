#include "common/code/instructions.h"

#include "common/base/range_map.h"
#include "common/elf/kernel.h"
#include "common/processor/processor.h"

struct operation operation_of(const struct binary *binary, const struct instruction *instruction)
{
    if (instruction->kind == INSTRUCTION_CALL_PADDING)
        return (struct operation){.base = REGISTER_NONE, .index = REGISTER_NONE};
    return binary->processor->operation(binary_code_at(binary, instruction->address),
                                        instruction->address);
}

bool binary_decode(const struct binary *binary, uint64_t address, struct instruction *instruction)
{
    struct text code = binary_code_at(binary, address);

    if (code.size)
        *instruction = binary->processor->decode(code, address);
    return code.size != 0;
}

typedef ARRAY(struct instruction) instruction_array;

/* The call then returns to the padding if it was patched, and to what follows that if not. */
static void add_instruction(instruction_array *decoded, struct binary *binary,
                            struct instruction instruction, uint32_t *run)
{
    uint8_t whole_size = instruction.size;

    if (binary->kind != BINARY_PROGRAM)
        instruction.size = kernel_allow_for_patches(binary, &instruction);
    instruction.run = *run;
    *run += instruction_ends_range(&instruction);
    array_push(decoded, instruction);
    if (instruction.size < whole_size)
        array_push(decoded,
                   (struct instruction){instruction.address + instruction.size, .run = *run,
                                        .size = (uint8_t)(whole_size - instruction.size),
                                        .kind = INSTRUCTION_CALL_PADDING});
}

static void decode_function(struct function *function)
{
    struct binary *binary = function->binary;
    instruction_array decoded = {0};
    uint32_t run = 0;

    for (size_t i = 0; i < function->range_count; i++) {
        struct address_range range = function->ranges[i];
        struct text code = binary_code_at(binary, range.start);

        run += i && function->ranges[i - 1].end != range.start;
        code.size = MIN(code.size, range.end - range.start);
        for (size_t done = 0; done < code.size;) {
            struct instruction instruction =
                binary->processor->decode(text_after(code, done), range.start + done);

            add_instruction(&decoded, binary, instruction, &run);
            done += instruction.size;
        }
    }
    function->instructions = xreallocarray(decoded.items, decoded.count, sizeof *decoded.items);
    function->instruction_count = decoded.count;
}

struct instruction_list function_instructions(struct function *function)
{
    if (!function->instructions)
        decode_function(function);
    return (struct instruction_list){function->instructions, function->instruction_count};
}

const struct instruction *function_instruction_at(struct function *function, uint64_t address)
{
    struct instruction_list list = function_instructions(function);
    size_t i = COUNT_BELOW(address, list);

    return i < list.count && list.items[i].address == address ? &list.items[i] : NULL;
}

const struct instruction *binary_instruction_at(struct binary *binary, uint64_t address)
{
    struct function *function = binary_function_at(binary, address);

    return function ? function_instruction_at(function, address) : NULL;
}

const struct instruction *binary_instruction_before(struct binary *binary, uint64_t address)
{
    struct function *function = binary_function_at(binary, address - 1);

    if (!function)
        return NULL;

    struct instruction_list list = function_instructions(function);
    size_t below = COUNT_BELOW(address, list);
    const struct instruction *before = below ? &list.items[below - 1] : NULL;

    if (!before || before->address + before->size != address)
        return NULL;
    return before->kind == INSTRUCTION_CALL_PADDING ? before - 1 : before;
}
