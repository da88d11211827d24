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

void function_samples_take(struct function_samples *samples, const struct record *record)
{
    switch (record->type) {
    case RECORD_FUNCTION:
        function_samples_add_total(samples, record->count);
        break;
    case RECORD_HEAD:
        samples->head = count_add(samples->head, record->count);
        break;
    case RECORD_ATTRIBUTES:
        samples->attributes |= record->count;
        break;
    case RECORD_LINE:
        function_samples_add_line(samples, record->location, record->count);
        break;
    case RECORD_TARGET:
        function_samples_add_target(samples, record->location, record->target, record->count);
        break;
    default:
        function_samples_add_vtable(samples, record->location, record->target, record->count);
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
    function_samples_take(
        profile_samples_for(profile, record->context, record->function, record->checksum), record);
    return true;
}

void profile_read(struct profile *profile, struct reader *reader, struct writer *others)
{
    for (const struct record *record; (record = reader_next(reader));)
        if (!profile_take(profile, reader, record) && others)
            writer_put(others, record);
    profile_finalize(profile);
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
                       const struct function_samples *samples)
{
    struct record record = {
        .context = context, .function = samples->name, .checksum = samples->checksum};

    put_count(writer, &record, RECORD_FUNCTION, samples->total);
    if (samples->head)
        put_count(writer, &record, RECORD_HEAD, samples->head);
    if (samples->attributes)
        put_count(writer, &record, RECORD_ATTRIBUTES, samples->attributes);
    ARRAY_EACH(line, &samples->lines) {
        record.location = line->location;
        put_count(writer, &record, RECORD_LINE, line->count);
    }
    put_targets(writer, &record, RECORD_TARGET, &samples->targets);
    put_targets(writer, &record, RECORD_VTABLE, &samples->vtables);
}

static void put_samples(struct writer *writer, struct keys *keys, const struct context *context,
                        const struct function_samples *samples)
{
    put_counts(writer, context, samples);
    ARRAY_EACH(inlinee, &samples->inlinees) {
        struct frame frame = {FRAME_INLINE, (*inlinee)->site, .name = samples->name,
                              .checksum = samples->checksum};

        put_samples(writer, keys, context_extend(keys, context, frame), *inlinee);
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
        put_samples(writer, profile->keys, (*function)->callers, *function);
    ARRAY_EACH(symbol, &profile->symbols)
        writer_put(writer, &(struct record){RECORD_SYMBOL, .function = *symbol});
}

void sink_put_flags(const struct record_sink *sink, unsigned flags)
{
    for (; flags; flags &= flags - 1) {
        const char *name = profile_flag_name(flags & -flags);

        sink_put(sink, &(struct record){RECORD_FLAG, .label = label_of(sink->keys, text_of(name))});
    }
}
