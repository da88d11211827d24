/* Machine code with the counts of an address stream beside it. */
#include "common/addresses/resolve.h"
#include "common/base/count.h"
#include "common/code/source.h"
#include "common/stream/record.h"
#include "filters/explain/views.h"

#include <capstone.h>

enum { MISFITS_SHOWN = 10 };

/* `begun` and `ended` count the ranges that start and end at the instruction. */
struct instruction_counts {
    unsigned __int128 begun, ended;
    uint64_t taken;
};

struct counted_function {
    struct function *key;
    struct instruction_counts *instructions; /* Owned; one for each instruction. */
    double executed;
};

struct misfit {
    enum record_type type;
    const struct address_count *counted;
};

struct disassembly {
    struct table functions;
    ARRAY(struct misfit) misfits;
    uint64_t elsewhere;
};

static struct counted_function *counted_function(struct disassembly *disassembly,
                                                 struct function *function)
{
    struct counted_function *counted =
        table_insert(&disassembly->functions, (const void *)&function);

    if (!counted->instructions)
        counted->instructions =
            xcalloc(function_instructions(function).count, sizeof(struct instruction_counts));
    return counted;
}

/* These return false if the record does not fit the code. */
static bool count_branch(struct disassembly *disassembly, struct resolved_address from,
                         const struct address_count *branch)
{
    const struct instruction *code = function_instructions(from.function).items;

    if (!from.instruction)
        return false;

    struct instruction_counts *counts =
        &counted_function(disassembly, from.function)->instructions[from.instruction - code];

    counts->taken = count_add(counts->taken, branch->count);
    return instruction_is_branch(from.instruction) || branch->key.to_binary != branch->key.binary;
}

static bool count_range(struct disassembly *disassembly, struct resolved_address first,
                        struct resolved_address last, uint64_t count)
{
    if (check_range(first, last) != SKIP_NONE)
        return false;

    const struct instruction *code = function_instructions(first.function).items;
    struct counted_function *counted = counted_function(disassembly, first.function);

    counted->instructions[first.instruction - code].begun += count;
    counted->instructions[last.instruction - code].ended += count;
    counted->executed += (double)count * (double)(last.instruction - first.instruction + 1);
    return true;
}

static void count_all(struct disassembly *disassembly, struct binary_set *binaries,
                      const struct table *records, enum record_type type)
{
    TABLE_EACH(struct address_count, each, records) {
        struct binary_mapping mapping = binary_set_map(binaries, label_text(each->key.binary));
        struct resolved_address from = mapping_resolve(&mapping, each->key.from);

        if (!from.function)
            disassembly->elsewhere++;
        else if (type == RECORD_BRANCH
                     ? !count_branch(disassembly, from, each)
                     : !count_range(disassembly, from, mapping_resolve(&mapping, each->key.to),
                                    each->count))
            array_push(&disassembly->misfits, (struct misfit){type, each});
    }
}

static void print_operation(struct buffer *out, csh decoder, const struct binary *binary,
                            const struct instruction *instruction)
{
    const uint8_t *bytes = (const uint8_t *)binary_code_at(binary, instruction->address).data;
    cs_insn *decoded;

    if (cs_disasm(decoder, bytes, instruction->size, instruction->address, 1, &decoded)) {
        buffer_printf(out, "%s%s%s", decoded->mnemonic, *decoded->op_str ? " " : "",
                      decoded->op_str);
        cs_free(decoded, 1);
        return;
    }
    buffer_add_string(out, ".byte");
    for (size_t i = 0; i < instruction->size; i++)
        buffer_printf(out, " %02x", bytes[i]);
}

static void print_symbol(struct view *view, const struct function *function)
{
    view_add_name(view,
                  name_of(view->names.keys, text_of(*function->symbol ? function->symbol : "?")));
}

static void print_notes(struct view *view, struct function *function,
                        const struct instruction *instruction, uint64_t taken)
{
    struct function *callee = binary_function_entered_at(function->binary, instruction->target);

    if (instruction->target && callee) {
        buffer_add_string(&view->output.buffer, " <");
        print_symbol(view, callee);
        buffer_add_char(&view->output.buffer, '>');
    }
    if (taken)
        output_printf(&view->output, "  ; taken %ju", (uintmax_t)taken);
    output_printf(&view->output, "\n");
}

static csh open_decoder(const struct binary *binary)
{
    bool x86 = binary->processor == &processor_x86_64;
    csh decoder;
    cs_err error =
        cs_open(x86 ? CS_ARCH_X86 : CS_ARCH_ARM64, x86 ? CS_MODE_64 : CS_MODE_ARM, &decoder);

    if (error)
        fail("capstone: %s", cs_strerror(error));
    return decoder;
}

static void print_function(struct view *view, const struct counted_function *counted)
{
    struct function *function = counted->key;
    struct instruction_list code = function_instructions(function);
    struct buffer *out = &view->output.buffer;
    csh decoder = open_decoder(function->binary);
    unsigned __int128 running = 0;

    print_symbol(view, function);
    buffer_add_string(out, " in ");
    add_printable(out, text_of(function->binary->path), "");
    buffer_printf(out, "\n%14s %8s %6s\n", "count", "offset", "line");
    for (size_t i = 0; i < code.count; i++) {
        const struct source_line *line = function_line_of(function, &code.items[i]);
        uint64_t offset = code.items[i].address;

        binary_offset_of_address(function->binary, offset, &offset);
        running += counted->instructions[i].begun;
        buffer_printf(out, "%14ju %8jx %6.0u  ", (uintmax_t)MIN(running, UINT64_MAX),
                      (uintmax_t)offset, line ? line->line : 0);
        running -= counted->instructions[i].ended;
        print_operation(out, decoder, function->binary, &code.items[i]);
        print_notes(view, function, &code.items[i], counted->instructions[i].taken);
    }
    output_printf(&view->output, "\n");
    cs_close(&decoder);
}

static int hottest_function_first(const void *left, const void *right)
{
    const struct counted_function *a = left, *b = right;

    return a->executed != b->executed ? COMPARE(b->executed, a->executed)
                                      : COMPARE(a->key->entry, b->key->entry);
}

static int largest_misfit_first(const void *left, const void *right)
{
    const struct misfit *a = left, *b = right;

    return COMPARE(b->counted->count, a->counted->count) ?: COMPARE(a->type, b->type) ?: COMPARE(a->counted, b->counted);
}

static void print_rest(struct view *view, struct disassembly *disassembly)
{
    if (disassembly->elsewhere)
        output_printf(&view->output, "Records in other binaries or outside all functions: %ju\n",
                      (uintmax_t)disassembly->elsewhere);
    if (disassembly->misfits.count)
        output_printf(&view->output, "Records that do not fit the instructions: %zu\n",
                      disassembly->misfits.count);
    array_sort(&disassembly->misfits, largest_misfit_first);
    for (size_t i = 0; i < MIN(disassembly->misfits.count, MISFITS_SHOWN); i++) {
        struct misfit misfit = disassembly->misfits.items[i];

        output_printf(&view->output, "%14ju %s %jx %jx\n", (uintmax_t)misfit.counted->count,
                      record_spelling(misfit.type), (uintmax_t)misfit.counted->key.from,
                      (uintmax_t)misfit.counted->key.to);
    }
}

void show_disassembly(struct view *view, const struct loaded_profile *loaded)
{
    struct disassembly disassembly = {.functions = TABLE_OF(struct counted_function)};
    uint64_t shown = 0;

    count_all(&disassembly, loaded->binaries, &loaded->addresses.ranges, RECORD_RANGE);
    count_all(&disassembly, loaded->binaries, &loaded->addresses.branches, RECORD_BRANCH);
    binary_set_check(loaded->binaries);
    if (disassembly.elsewhere == loaded->addresses.ranges.count + loaded->addresses.branches.count)
        fail("no address lies in a function of a binary at hand; give the sampled binary with -b");
    table_sort(&disassembly.functions, hottest_function_first);
    TABLE_EACH(struct counted_function, counted, &disassembly.functions) {
        if (shown++ < view->limit)
            print_function(view, counted);
        free(counted->instructions);
    }
    print_rest(view, &disassembly);
    table_deinit(&disassembly.functions);
    array_deinit(&disassembly.misfits);
}
