#include "common/format/llvm_text.h"

#include "common/format/llvm_order.h"
#include "common/stream/print.h"

#include <ctype.h>

/* Where a name stands decides which characters would be misread. */
enum name_role { AS_FUNCTION, AS_FRAME, AS_INLINEE, AS_TARGET };

struct llvm_text_writer {
    struct output *output;
    struct buffer *out;
    unsigned flags;
    target_array targets;
    context_path path;
};

/* Whether some word of the name ends in :DIGITS before the name does. */
static bool holds_target_end(struct text text)
{
    for (struct text word, before, digits; text_take_word(&text, &word) && text.size;)
        if (text_split_last(word, ':', &before, &digits) && digits.size &&
            strspn(digits.data, "0123456789") == digits.size)
            return true;
    return false;
}

static bool can_spell(const struct name *name, enum name_role role)
{
    struct text text = name_text(name);
    struct text rest = text, first_word;
    char first = text.data[0];
    uint64_t guid;

    if (llvm_text_is_hash(text, &guid) || (role == AS_FUNCTION && (first == '[' || first == '#')) ||
        (role == AS_INLINEE && isdigit((unsigned char)first)))
        return false;
    if (name->is_plain)
        return true;
    if (strcspn(text.data, "\n\r") != text.size || text_trim(text).size != text.size)
        return false;
    text_take_word(&rest, &first_word);
    return !(role == AS_FRAME && strstr(text.data, " @")) &&
           !(role == AS_TARGET && holds_target_end(text)) &&
           !(role == AS_INLINEE && text_is(first_word, "vtables"));
}

static void put_name(struct llvm_text_writer *printer, const struct name *name, enum name_role role)
{
    if (!name->text) {
        print_name(printer->out, name);
    } else if (can_spell(name, role)) {
        buffer_add_text(printer->out, name_text(name));
    } else {
        struct buffer escaped = {0};

        print_name(&escaped, name);
        fail("the text format has no way to write the name %.*s; use -f extbinary",
             TEXT_SHOWN(buffer_text(&escaped)));
    }
}

static void put_count(struct llvm_text_writer *printer, uint64_t count)
{
    buffer_add_char(printer->out, ':');
    buffer_add_decimal(printer->out, count);
}

static void indent(struct llvm_text_writer *printer, const struct function_samples *samples)
{
    size_t depth = (size_t)samples->nesting + 1;

    memset(buffer_room(printer->out, depth), ' ', depth);
    printer->out->size += depth;
}

static void start_line(struct llvm_text_writer *printer, const struct function_samples *samples,
                       struct location location)
{
    indent(printer, samples);
    print_location(printer->out, location);
    buffer_add(printer->out, ": ", 2);
}

static void end_line(struct llvm_text_writer *printer)
{
    buffer_add_char(printer->out, '\n');
    output_drain(printer->output);
}

static int hottest_target_first(const void *left, const void *right)
{
    const struct target *a = left, *b = right;

    return a->count != b->count ? COMPARE(b->count, a->count) : name_compare(a->name, b->name);
}

static void put_targets(struct llvm_text_writer *printer, const struct target *targets,
                        size_t count)
{
    for (size_t i = 0; i < count; i++) {
        buffer_add_char(printer->out, ' ');
        put_name(printer, targets[i].name, AS_TARGET);
        put_count(printer, targets[i].count);
    }
}

/* Prints the vtables from `next` on whose locations are at most `last`. Returns the new `next`. */
static size_t put_vtables(struct llvm_text_writer *printer, const struct function_samples *samples,
                          size_t next, struct location last)
{
    while (next < samples->vtables.count &&
           location_compare(samples->vtables.items[next].location, last) <= 0) {
        const struct target *first = &samples->vtables.items[next];
        size_t count = targets_at(&samples->vtables, next, first->location);

        start_line(printer, samples, first->location);
        buffer_add_string(printer->out, "vtables");
        put_targets(printer, first, count);
        end_line(printer);
        next += count;
    }
    return next;
}

static void put_lines(struct llvm_text_writer *printer, const struct function_samples *samples)
{
    size_t next_target = 0, next_vtable = 0;

    ARRAY_EACH(line, &samples->lines) {
        printer->targets.count = 0;
        for (size_t left = targets_at(&samples->targets, next_target, line->location); left; left--)
            array_push(&printer->targets, samples->targets.items[next_target++]);
        array_sort(&printer->targets, hottest_target_first);
        start_line(printer, samples, line->location);
        buffer_add_decimal(printer->out, line->count);
        put_targets(printer, printer->targets.items, printer->targets.count);
        end_line(printer);
        next_vtable = put_vtables(printer, samples, next_vtable, line->location);
    }
    put_vtables(printer, samples, next_vtable, (struct location){UINT32_MAX, UINT32_MAX});
}

static void put_metadata(struct llvm_text_writer *printer, const struct function_samples *samples,
                         const char *key, uint64_t value)
{
    indent(printer, samples);
    buffer_add_string(printer->out, key);
    buffer_add_decimal(printer->out, value);
    end_line(printer);
}

static void put_function(struct llvm_text_writer *printer, const struct function_samples *samples)
{
    /* These lie anywhere in memory, and load faster together than one by one. */
    ARRAY_EACH(inlinee, &samples->inlinees)
        prefetch(*inlinee);
    ARRAY_EACH(target, &samples->targets)
        name_prefetch(target->name);
    put_lines(printer, samples);
    ARRAY_EACH(inlinee, &samples->inlinees) {
        start_line(printer, samples, (*inlinee)->site);
        put_name(printer, (*inlinee)->name, AS_INLINEE);
        put_count(printer, (*inlinee)->total);
        end_line(printer);
        put_function(printer, *inlinee);
    }
    if (printer->flags & PROFILE_PROBES)
        put_metadata(printer, samples, "!CFGChecksum: ", samples->checksum);
    if (samples->attributes)
        put_metadata(printer, samples, "!Attributes: ", samples->attributes);
}

static void put_context(struct llvm_text_writer *printer, const struct function_samples *function)
{
    buffer_add_char(printer->out, '[');
    context_get_path(function->callers, &printer->path);
    ARRAY_EACH(step, &printer->path) {
        put_name(printer, (*step)->frame.name, AS_FRAME);
        buffer_add_char(printer->out, ':');
        print_location(printer->out, (*step)->frame.location);
        buffer_add_string(printer->out, " @ ");
    }
    put_name(printer, function->name, AS_FRAME);
    buffer_add_char(printer->out, ']');
}

static void put_top_level(struct llvm_text_writer *printer, const struct function_samples *function)
{
    if (printer->flags & PROFILE_CONTEXTS)
        put_context(printer, function);
    else
        put_name(printer, function->name, AS_FUNCTION);
    put_count(printer, function->total);
    put_count(printer, function->head);
    end_line(printer);
    put_function(printer, function);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct ordered_function *a = left, *b = right;

    if (a->samples->total != b->samples->total)
        return COMPARE(b->samples->total, a->samples->total);
    return COMPARE(a->position, b->position);
}

void llvm_text_write(const struct profile *profile, struct output *output)
{
    struct llvm_text_writer printer = {output, &output->buffer, .flags = profile->flags};
    ordered_function_array functions = llvm_order_functions(profile);

    array_sort(&functions, heaviest_first);
    ARRAY_EACH(function, &functions)
        put_top_level(&printer, function->samples);
    array_deinit(&functions);
    array_deinit(&printer.targets);
    array_deinit(&printer.path);
}
