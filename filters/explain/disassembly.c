/* Machine code with the counts of an address stream beside it. */
#include "common/base/count.h"
#include "common/code/source.h"
#include "common/stream/record.h"
#include "filters/explain/views.h"

#include <capstone.h>

enum { MISFITS_SHOWN = 10 };

/* `begun` and `ended` count the ranges that start and end at the instruction. */
struct tally {
    unsigned __int128 begun, ended;
    uint64_t taken;
};

struct counted_function {
    struct function *key;
    struct tally *tallies; /* Owned; one for each instruction. */
    double heat;
};

struct census {
    struct table functions;
    ARRAY(const struct event *) misfits;
    uint64_t elsewhere;
};

static struct counted_function *counted_function(struct census *census, struct function *function)
{
    struct counted_function *counted = table_insert(&census->functions, (const void *)&function);

    if (!counted->tallies)
        counted->tallies = xcalloc(function_instructions(function).count, sizeof(struct tally));
    return counted;
}

static const struct instruction *instruction_at(const struct binary_mapping *mapping,
                                                uint64_t recorded)
{
    uint64_t address;

    return mapping_to_address(mapping, recorded, &address)
               ? binary_instruction_at(mapping->binary, address)
               : NULL;
}

/* False if the event does not fit the code. */
static bool count_in_function(struct census *census, struct function *function,
                              const struct binary_mapping *mapping, const struct event *event)
{
    const struct instruction *code = function_instructions(function).items;
    const struct instruction *first = instruction_at(mapping, event->key.first);

    if (!first)
        return false;
    if (event->key.type == RECORD_BRANCH) {
        struct tally *tally = &counted_function(census, function)->tallies[first - code];

        tally->taken = count_add(tally->taken, event->count);
        return instruction_is_branch(first) || event->key.to_binary != event->key.binary;
    }
    const struct instruction *last = instruction_at(mapping, event->key.second);
    if (!last || binary_function_at(mapping->binary, last->address) != function ||
        !instructions_run_straight(first, last))
        return false;
    struct counted_function *counted = counted_function(census, function);
    counted->tallies[first - code].begun += event->count;
    counted->tallies[last - code].ended += event->count;
    counted->heat += (double)event->count * (double)(last - first + 1);
    return true;
}

static void count_event(struct census *census, struct binary_set *binaries,
                        const struct event *event)
{
    struct binary_mapping mapping = binary_set_map(binaries, label_text(event->key.binary));
    struct function *function = NULL;
    uint64_t address;

    if (mapping_to_address(&mapping, event->key.first, &address))
        function = binary_function_at(mapping.binary, address);
    if (!function)
        census->elsewhere++;
    else if (!count_in_function(census, function, &mapping, event))
        array_push(&census->misfits, event);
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
        running += counted->tallies[i].begun;
        buffer_printf(out, "%14ju %8jx %6.0u  ", (uintmax_t)MIN(running, UINT64_MAX),
                      (uintmax_t)offset, line ? line->line : 0);
        running -= counted->tallies[i].ended;
        print_operation(out, decoder, function->binary, &code.items[i]);
        print_notes(view, function, &code.items[i], counted->tallies[i].taken);
    }
    output_printf(&view->output, "\n");
    cs_close(&decoder);
}

static int hottest_function_first(const void *left, const void *right)
{
    const struct counted_function *a = left, *b = right;

    return a->heat != b->heat ? COMPARE(b->heat, a->heat) : COMPARE(a->key->entry, b->key->entry);
}

static int largest_event_first(const void *left, const void *right)
{
    const struct event *a = *(const struct event *const *)left;
    const struct event *b = *(const struct event *const *)right;

    return a->count != b->count ? COMPARE(b->count, a->count) : COMPARE(a, b);
}

static void print_rest(struct view *view, struct census *census)
{
    if (census->elsewhere)
        output_printf(&view->output, "Records in other binaries or outside all functions: %ju\n",
                      (uintmax_t)census->elsewhere);
    if (census->misfits.count)
        output_printf(&view->output, "Records that do not fit the instructions: %zu\n",
                      census->misfits.count);
    array_sort(&census->misfits, largest_event_first);
    for (size_t i = 0; i < MIN(census->misfits.count, MISFITS_SHOWN); i++) {
        const struct event *event = census->misfits.items[i];

        output_printf(&view->output, "%14ju %s %jx %jx\n", (uintmax_t)event->count,
                      record_spelling(event->key.type), (uintmax_t)event->key.first,
                      (uintmax_t)event->key.second);
    }
}

void show_disassembly(struct view *view, const struct loaded_profile *loaded)
{
    struct census census = {.functions = TABLE_OF(struct counted_function)};
    uint64_t shown = 0;

    TABLE_EACH(struct event, event, &loaded->events)
        count_event(&census, loaded->binaries, event);
    binary_set_check(loaded->binaries);
    if (census.elsewhere == loaded->events.count)
        fail("no address lies in a function of a binary at hand; give the sampled binary with -b");
    table_sort(&census.functions, hottest_function_first);
    TABLE_EACH(struct counted_function, counted, &census.functions) {
        if (shown++ < view->limit)
            print_function(view, counted);
        free(counted->tallies);
    }
    print_rest(view, &census);
    table_deinit(&census.functions);
    array_deinit(&census.misfits);
}
