#include "common/profile/records.h"

#include "common/base/count.h"

/* By bit position in enum profile_flag. */
static const char *const flag_names[] = {"probes",     "contexts", "flow-sensitive", "partial",
                                         "preinlined", "inferred", "unique-names"};

const char *profile_flag_name(enum profile_flag flag)
{
    return flag_names[__builtin_ctz(flag)];
}

unsigned profile_flag_of(const struct label *name)
{
    for (size_t bit = 0; bit < COUNT_OF(flag_names); bit++)
        if (text_is(label_text(name), flag_names[bit]))
            return 1U << bit;
    return 0;
}

void body_take(struct body *body, const struct record *record)
{
    switch (record->type) {
    case RECORD_FUNCTION:
        body_add_total(body, record->count);
        break;
    case RECORD_HEAD:
        body->head = count_add(body->head, record->count);
        break;
    case RECORD_ATTRIBUTES:
        body->attributes |= record->count;
        break;
    case RECORD_LINE:
        body_add_line(body, record->location, record->count);
        break;
    case RECORD_TARGET:
        body_add_target(body, record->location, record->target, record->count);
        break;
    default:
        body_add_vtable(body, record->location, record->target, record->count);
    }
}

bool profile_take(struct profile *profile, const struct reader *reader, const struct record *record)
{
    if (record->type == RECORD_FLAG) {
        profile->flags |= profile_flag_of(record->label);
        return profile_flag_of(record->label) != 0;
    }
    if (!record_is_sample_profile(record->type))
        return false;
    if (record->type == RECORD_SYMBOL) {
        array_push(&profile->symbols, record->function);
        return true;
    }
    if (record->context && record->context->kinds & FRAME_ADDRESS)
        reader_fail(reader, "the context of a %s record must name functions, not addresses",
                    record_spelling(record->type));
    body_take(profile_body(profile, record->context, record->function, record->checksum), record);
    return true;
}

void profile_read(struct profile *profile, struct reader *reader, struct writer *others)
{
    for (const struct record *record; (record = reader_next(reader));)
        if (!profile_take(profile, reader, record) && others)
            writer_put(others, record);
    profile_settle(profile);
}

static void put_count(struct writer *writer, struct record *record, enum record_type type,
                      uint64_t count)
{
    record->type = type;
    record->count = count;
    writer_put(writer, record);
}

static void put_targets(struct writer *writer, struct record *record, enum record_type type,
                        const target_array *targets)
{
    ARRAY_EACH(target, targets) {
        record->location = target->location;
        record->target = target->name;
        put_count(writer, record, type, target->count);
    }
}

static void put_counts(struct writer *writer, const struct context *context,
                       const struct body *body)
{
    struct record record = {.context = context, .function = body->name, .checksum = body->checksum};

    put_count(writer, &record, RECORD_FUNCTION, body->total);
    if (body->head)
        put_count(writer, &record, RECORD_HEAD, body->head);
    if (body->attributes)
        put_count(writer, &record, RECORD_ATTRIBUTES, body->attributes);
    ARRAY_EACH(line, &body->lines) {
        record.location = line->location;
        put_count(writer, &record, RECORD_LINE, line->count);
    }
    put_targets(writer, &record, RECORD_TARGET, &body->targets);
    put_targets(writer, &record, RECORD_VTABLE, &body->vtables);
}

static void put_body(struct writer *writer, struct keys *keys, const struct context *context,
                     const struct body *body)
{
    put_counts(writer, context, body);
    ARRAY_EACH(inlinee, &body->inlinees) {
        struct frame frame = {FRAME_INLINE, (*inlinee)->site, .name = body->name,
                              .checksum = body->checksum};

        put_body(writer, keys, context_extend(keys, context, frame), *inlinee);
    }
}

void profile_write_flags(unsigned flags, struct keys *keys, struct writer *writer)
{
    for (size_t bit = 0; bit < COUNT_OF(flag_names); bit++)
        if (flags & 1U << bit)
            writer_put(writer, &(struct record){RECORD_FLAG,
                                                .label = label_of(keys, text_of(flag_names[bit]))});
}

void profile_write(const struct profile *profile, struct writer *writer)
{
    profile_write_flags(profile->flags, profile->keys, writer);
    ARRAY_EACH(function, &profile->functions)
        put_body(writer, profile->keys, (*function)->callers, *function);
    ARRAY_EACH(symbol, &profile->symbols)
        writer_put(writer, &(struct record){RECORD_SYMBOL, .function = *symbol});
}
