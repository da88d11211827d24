#include "common/instrprof/records.h"

/* By bit position in enum instrprof_flag. */
static const char *const flag_names[] = {
    "front-end",     "ir",         "entry-first",      "loop-entries",
    "byte-coverage", "entry-only", "context-sensitive"};

const struct label *instrprof_flag_label(struct keys *keys, unsigned flags)
{
    struct buffer joined = {0};

    for (size_t bit = 0; bit < COUNT_OF(flag_names); bit++)
        if (flags & 1U << bit)
            buffer_printf(&joined, "%s%s", joined.size ? "+" : "", flag_names[bit]);
    const struct label *label = label_of(keys, buffer_text(&joined));
    buffer_deinit(&joined);
    return label;
}

static unsigned flag_of(struct text word)
{
    for (size_t bit = 0; bit < COUNT_OF(flag_names); bit++)
        if (text_is(word, flag_names[bit]))
            return 1U << bit;
    return 0;
}

/* 0 unless every word is known. */
static unsigned flags_of(struct text words)
{
    unsigned flags = 0;

    for (struct text word; text_split(words, '+', &word, &words); flags |= flag_of(word))
        if (!flag_of(word))
            return 0;
    return flag_of(words) ? flags | flag_of(words) : 0;
}

static void take_flags(struct instrprof *profile, const struct reader *reader, unsigned flags)
{
    unsigned old = profile->flags & INSTRPROF_LAYOUT, new = flags & INSTRPROF_LAYOUT;

    profile->flags |= flags;
    if (old && new && old != new)
        reader_fail(reader,
                    "cannot combine %s and %s profiles, as their counters count different "
                    "things; instrument all runs with the same options",
                    instrprof_flag_label(profile->keys, old)->text,
                    instrprof_flag_label(profile->keys, new)->text);
}

static void check_limits(const struct reader *reader, const struct record *record)
{
    switch (record->type) {
    case RECORD_COUNTERS:
    case RECORD_MARK:
    case RECORD_BITMAP:
        if (!record->size || record->size > INSTRPROF_MAX_COUNTERS)
            reader_fail(reader, "invalid SIZE: expected 1 to %d", INSTRPROF_MAX_COUNTERS);
        break;
    case RECORD_SITES:
        if (record->value >= VALUE_KINDS)
            reader_fail(reader, "invalid KIND: expected 0 (icall), 1 (memop) or 2 (vptr)");
        if (record->count > INSTRPROF_MAX_SITES)
            reader_fail(reader, "invalid SITES: expected at most %d", INSTRPROF_MAX_SITES);
        break;
    default:
        if (record->site >= INSTRPROF_MAX_SITES)
            reader_fail(reader, "invalid SITE: expected less than %d", INSTRPROF_MAX_SITES);
    }
}

bool instrprof_take(struct instrprof *profile, const struct reader *reader,
                    const struct record *record)
{
    if (record_is_instrumentation(record->type)) {
        check_limits(reader, record);
        instrprof_add(profile, record);
        return true;
    }
    if (record->type == RECORD_BINARY && is_build_id(label_text(record->binary)))
        table_insert(&profile->build_ids, (const void *)&record->binary);
    unsigned flags = record->type == RECORD_FLAG ? flags_of(label_text(record->label)) : 0;
    take_flags(profile, reader, flags);
    return flags != 0;
}

void instrprof_value_record(struct record *record, struct keys *keys,
                            const struct instrprof_value *value)
{
    static const enum record_type types[VALUE_KINDS] = {RECORD_ICALL, RECORD_MEMOP, RECORD_VPTR};

    record->type = types[value->kind];
    record->site = value->site;
    record->value = value->value;
    record->count = value->count;
    if (value->kind != VALUE_MEMOP)
        record->target = name_of_guid(keys, value->value);
}

static void put_bitmap(struct writer *writer, struct record record,
                       const struct instrprof_function *function)
{
    uint64_t *bytes = xcalloc(function->bitmap_size, sizeof *bytes);

    for (size_t i = 0; i < function->bitmap_size; i++)
        bytes[i] = function->bitmap[i];
    record.type = RECORD_BITMAP;
    record.size = function->bitmap_size;
    record.vector = (struct vector){bytes, function->bitmap_size};
    writer_put(writer, &record);
    free(bytes);
}

static void put_function(struct writer *writer, struct keys *keys,
                         const struct instrprof_function *function)
{
    struct record record = {RECORD_COUNTERS, .function = function->name, .checksum = function->hash,
                            .size = function->counter_count,
                            .vector = {function->counters, function->counter_count}};

    writer_put(writer, &record);
    record.type = RECORD_MARK;
    record.count = function->mark;
    if (function->mark)
        writer_put(writer, &record);
    if (function->bitmap_size)
        put_bitmap(writer, record, function);
    record.type = RECORD_SITES;
    for (record.value = 0; record.value < VALUE_KINDS; record.value++)
        if ((record.count = function->sites[record.value]))
            writer_put(writer, &record);
    ARRAY_EACH(value, &function->values) {
        instrprof_value_record(&record, keys, value);
        writer_put(writer, &record);
    }
}

void instrprof_write(const struct instrprof *profile, struct writer *writer)
{
    const unsigned parts[] = {profile->flags & INSTRPROF_LAYOUT,
                              profile->flags & ~INSTRPROF_LAYOUT};

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i])
            writer_put(writer, &(struct record){RECORD_FLAG, .label = instrprof_flag_label(
                                                                 profile->keys, parts[i])});
    ARRAY_EACH(function, &profile->functions)
        put_function(writer, profile->keys, function);
}
