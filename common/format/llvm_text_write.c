#include "common/format/llvm_text.h"

#include "common/format/llvm_order.h"
#include "common/stream/spell.h"

#include <ctype.h>

/* Where a name stands decides which characters would be misread. */
enum role { AS_FUNCTION, AS_FRAME, AS_INLINEE, AS_TARGET };

struct printer {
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

static bool can_spell(const struct name *name, enum role role)
{
    struct text text = name_text(name);
    struct text rest = text, first_word;
    char first = text.data[0];
    uint64_t guid;

    if (llvm_text_is_hash(text, &guid) || (role == AS_FUNCTION && (first == '[' || first == '#')) ||
        (role == AS_INLINEE && isdigit((unsigned char)first)))
        return false;
    if (name->tame)
        return true;
    if (strcspn(text.data, "\n\r") != text.size || text_trim(text).size != text.size)
        return false;
    text_take_word(&rest, &first_word);
    return !(role == AS_FRAME && strstr(text.data, " @")) &&
           !(role == AS_TARGET && holds_target_end(text)) &&
           !(role == AS_INLINEE && text_is(first_word, "vtables"));
}

static void print_name(struct printer *printer, const struct name *name, enum role role)
{
    if (!name->text) {
        spell_name(printer->out, name);
    } else if (can_spell(name, role)) {
        buffer_add_text(printer->out, name_text(name));
    } else {
        struct buffer escaped = {0};

        spell_name(&escaped, name);
        fail("the text format has no way to write the name %.*s; use -f extbinary",
             TEXT_SHOWN(buffer_text(&escaped)));
    }
}

static void print_count(struct printer *printer, uint64_t count)
{
    buffer_add_char(printer->out, ':');
    buffer_add_decimal(printer->out, count);
}

static void indent(struct printer *printer, const struct body *body)
{
    size_t depth = (size_t)body->nesting + 1;

    memset(buffer_room(printer->out, depth), ' ', depth);
    printer->out->size += depth;
}

static void start_line(struct printer *printer, const struct body *body, struct location location)
{
    indent(printer, body);
    spell_location(printer->out, location);
    buffer_add(printer->out, ": ", 2);
}

static void end_line(struct printer *printer)
{
    buffer_add_char(printer->out, '\n');
    output_drain(printer->output);
}

static int hottest_target_first(const void *left, const void *right)
{
    const struct target *a = left, *b = right;

    return a->count != b->count ? COMPARE(b->count, a->count) : name_compare(a->name, b->name);
}

static void print_targets(struct printer *printer, const struct target *targets, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        buffer_add_char(printer->out, ' ');
        print_name(printer, targets[i].name, AS_TARGET);
        print_count(printer, targets[i].count);
    }
}

/* Prints the vtables from `next` on whose locations are at most `last`. Returns the new `next`. */
static size_t print_vtables(struct printer *printer, const struct body *body, size_t next,
                            struct location last)
{
    while (next < body->vtables.count &&
           location_compare(body->vtables.items[next].location, last) <= 0) {
        const struct target *first = &body->vtables.items[next];
        size_t count = targets_at(&body->vtables, next, first->location);

        start_line(printer, body, first->location);
        buffer_add_string(printer->out, "vtables");
        print_targets(printer, first, count);
        end_line(printer);
        next += count;
    }
    return next;
}

static void print_lines(struct printer *printer, const struct body *body)
{
    size_t next_target = 0, next_vtable = 0;

    ARRAY_EACH(line, &body->lines) {
        printer->targets.count = 0;
        for (size_t left = targets_at(&body->targets, next_target, line->location); left; left--)
            array_push(&printer->targets, body->targets.items[next_target++]);
        array_sort(&printer->targets, hottest_target_first);
        start_line(printer, body, line->location);
        buffer_add_decimal(printer->out, line->count);
        print_targets(printer, printer->targets.items, printer->targets.count);
        end_line(printer);
        next_vtable = print_vtables(printer, body, next_vtable, line->location);
    }
    print_vtables(printer, body, next_vtable, (struct location){UINT32_MAX, UINT32_MAX});
}

static void print_metadata(struct printer *printer, const struct body *body, const char *key,
                           uint64_t value)
{
    indent(printer, body);
    buffer_add_string(printer->out, key);
    buffer_add_decimal(printer->out, value);
    end_line(printer);
}

static void print_body(struct printer *printer, const struct body *body)
{
    /* These lie anywhere in memory, and load faster together than one by one. */
    ARRAY_EACH(inlinee, &body->inlinees)
        prefetch(*inlinee);
    ARRAY_EACH(target, &body->targets)
        name_prefetch(target->name);
    print_lines(printer, body);
    ARRAY_EACH(inlinee, &body->inlinees) {
        start_line(printer, body, (*inlinee)->site);
        print_name(printer, (*inlinee)->name, AS_INLINEE);
        print_count(printer, (*inlinee)->total);
        end_line(printer);
        print_body(printer, *inlinee);
    }
    if (printer->flags & PROFILE_PROBES)
        print_metadata(printer, body, "!CFGChecksum: ", body->checksum);
    if (body->attributes)
        print_metadata(printer, body, "!Attributes: ", body->attributes);
}

static void print_context(struct printer *printer, const struct body *function)
{
    buffer_add_char(printer->out, '[');
    context_get_path(function->callers, &printer->path);
    ARRAY_EACH(step, &printer->path) {
        print_name(printer, (*step)->frame.name, AS_FRAME);
        buffer_add_char(printer->out, ':');
        spell_location(printer->out, (*step)->frame.location);
        buffer_add_string(printer->out, " @ ");
    }
    print_name(printer, function->name, AS_FRAME);
    buffer_add_char(printer->out, ']');
}

static void print_function(struct printer *printer, const struct body *function)
{
    if (printer->flags & PROFILE_CONTEXTS)
        print_context(printer, function);
    else
        print_name(printer, function->name, AS_FUNCTION);
    print_count(printer, function->total);
    print_count(printer, function->head);
    end_line(printer);
    print_body(printer, function);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct ordered_function *a = left, *b = right;

    if (a->body->total != b->body->total)
        return COMPARE(b->body->total, a->body->total);
    return COMPARE(a->position, b->position);
}

void llvm_text_write(const struct profile *profile, struct output *output)
{
    struct printer printer = {output, &output->buffer, .flags = profile->flags};
    ordered_function_array functions = llvm_order_functions(profile);

    array_sort(&functions, heaviest_first);
    ARRAY_EACH(function, &functions)
        print_function(&printer, function->body);
    array_deinit(&functions);
    array_deinit(&printer.targets);
    array_deinit(&printer.path);
}
