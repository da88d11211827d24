#include "common/code/instructions.h"

#include "common/base/range_map.h"
#include "common/elf/kernel.h"
#include "common/processor/processor.h"

struct operation operation_of(const struct binary *binary, const struct instruction *instruction)
{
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

static void decode_function(struct function *function)
{
    ARRAY(struct instruction) decoded = {0};
    uint32_t run = 0;

    for (size_t i = 0; i < function->range_count; i++) {
        struct address_range range = function->ranges[i];
        struct text code = binary_code_at(function->binary, range.start);

        run += i && function->ranges[i - 1].end != range.start;
        code.size = MIN(code.size, range.end - range.start);
        for (size_t done = 0; done < code.size; done += array_last(&decoded).size) {
            array_push(&decoded, function->binary->processor->decode(text_after(code, done),
                                                                     range.start + done));
            if (function->binary->kind != BINARY_PROGRAM)
                kernel_allow_for_patches(function->binary, &array_last(&decoded));
            array_last(&decoded).run = run;
            run += instruction_ends_range(&array_last(&decoded));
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

    return before && before->address + before->size == address ? before : NULL;
}
