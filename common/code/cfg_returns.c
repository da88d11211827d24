#include "common/code/cfg_returns.h"

#include "common/code/instructions.h"

#include <fnmatch.h>

enum { UNEXAMINED, MAY_RETURN, NEVER_RETURNS };
enum { MAX_TAIL_CALLS = 8, MAX_STUB_INSTRUCTIONS = 4 };

struct import_slot {
    uint64_t key;
};

static bool is_fatal_import(const char *name)
{
    /* clang-format off */
    static const char *const patterns[] = {
        "abort", "exit", "_[eE]xit", "quick_exit", "pthread_exit", "err", "errx", "verr", "verrx",
        "longjmp", "_longjmp", "siglongjmp", "__longjmp_chk", "__assert_fail", "__stack_chk_fail",
        "_Unwind_Resume", "__cxa_throw*", "__cxa_rethrow", "__cxa_bad_*", "__cxa_call_unexpected",
        "_ZSt9terminatev", "_ZSt[0-9][0-9]__throw_*", "_ZSt21__glibcxx_assert_fail*",
    };
    /* clang-format on */

    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

static void find_fatal_slots(struct cfg_builder *builder, const char *section_name)
{
    const struct elf_file *file = &builder->binary->file;
    struct text relocations = elf_file_contents(file, elf_file_section(file, section_name));
    struct text symbols = elf_file_contents(file, elf_file_section_of_type(file, SHT_DYNSYM));
    struct text names = elf_file_contents(file, elf_file_section(file, ".dynstr"));
    Elf64_Rela relocation;
    Elf64_Sym symbol;

    if (!names.size || names.data[names.size - 1])
        return;
    for (size_t i = 0; i < relocations.size / sizeof relocation; i++) {
        memcpy(&relocation, relocations.data + i * sizeof relocation, sizeof relocation);

        size_t number = ELF64_R_SYM(relocation.r_info);

        if (!number || number >= symbols.size / sizeof symbol)
            continue;
        memcpy(&symbol, symbols.data + number * sizeof symbol, sizeof symbol);
        if (symbol.st_shndx == SHN_UNDEF && symbol.st_name < names.size &&
            is_fatal_import(names.data + symbol.st_name))
            table_insert(&builder->fatal_slots, &relocation.r_offset);
    }
}

/* For a linker stub, or an indirect call: whether it loads its target from a fatal slot. */
static bool uses_fatal_slot(const struct cfg_builder *builder, uint64_t address)
{
    struct instruction instruction;
    uint64_t page = 0;

    for (int i = 0; i < MAX_STUB_INSTRUCTIONS; i++, address += instruction.size) {
        if (!binary_decode(builder->binary, address, &instruction))
            break;

        struct operation operation = operation_of(builder->binary, &instruction);

        if (operation.kind == OPERATION_LOAD)
            return table_find(&builder->fatal_slots, &(uint64_t){page + operation.constant});
        if (operation.kind == OPERATION_SUM && operation.is_address)
            page = operation.constant;
        if (instruction_is_branch(&instruction))
            break;
    }
    return false;
}

static bool target_may_return(struct cfg_builder *builder, uint64_t address, int depth);

static bool has_way_back(struct cfg_builder *builder, struct function *function, int depth)
{
    struct instruction_list list = function_instructions(function);

    for (size_t i = list.count; i-- > 0;)
        if (list.items[i].kind == INSTRUCTION_RETURN ||
            list.items[i].kind == INSTRUCTION_INDIRECT_JUMP)
            return true;
    for (size_t i = 0; i < list.count; i++) {
        const struct instruction *jump = &list.items[i];

        if (instruction_is_direct_jump(jump) && !function_instruction_at(function, jump->target) &&
            target_may_return(builder, jump->target, depth + 1))
            return true;
    }
    /* Assembly code may run on into the next symbol. */
    return !list.count || list.items[list.count - 1].kind == INSTRUCTION_PLAIN;
}

static bool target_may_return(struct cfg_builder *builder, uint64_t address, int depth)
{
    struct function *function = binary_function_at(builder->binary, address);

    if (!function)
        return !uses_fatal_slot(builder, address);
    if (builder->returns[function->number] == UNEXAMINED && depth < MAX_TAIL_CALLS) {
        builder->returns[function->number] = MAY_RETURN; /* The answer for a cycle. */
        if (!has_way_back(builder, function, depth))
            builder->returns[function->number] = NEVER_RETURNS;
    }
    return builder->returns[function->number] != NEVER_RETURNS;
}

bool call_may_return(struct cfg_builder *builder, const struct instruction *call)
{
    if (!builder->returns) {
        builder->returns = xcalloc(binary_functions(builder->binary).count, 1);
        builder->fatal_slots = TABLE_OF(struct import_slot);
        find_fatal_slots(builder, ".rela.plt");
        find_fatal_slots(builder, ".rela.dyn");
    }
    if (call->kind == INSTRUCTION_INDIRECT_CALL)
        return !uses_fatal_slot(builder, call->address);
    return target_may_return(builder, call->target, 0);
}

void cfg_builder_deinit(struct cfg_builder *builder)
{
    free(builder->returns);
    builder->returns = NULL;
    table_deinit(&builder->fatal_slots);
}
