#include "common/format/instrprof_codec.h"

#include "common/instrprof/records.h"

static void put(struct instrprof_decoder *decoder, enum record_type type)
{
    decoder->record.type = type;
    sink_put(decoder->sink, &decoder->record);
}

static void put_numbers(struct instrprof_decoder *decoder, enum record_type type)
{
    decoder->record.size = decoder->numbers.count;
    decoder->record.vector = (struct vector){decoder->numbers.items, decoder->numbers.count};
    put(decoder, type);
    decoder->numbers.count = 0;
}

void decoder_put_flags(struct instrprof_decoder *decoder, unsigned flags)
{
    unsigned layout = (flags & INSTRPROF_LAYOUT) | (flags & INSTRPROF_IR ? 0 : INSTRPROF_FRONT_END);

    decoder->record.label = instrprof_flag_label(decoder->keys, layout);
    put(decoder, RECORD_FLAG);
    decoder->record.label = instrprof_flag_label(decoder->keys, INSTRPROF_CONTEXT_SENSITIVE);
    if (flags & INSTRPROF_CONTEXT_SENSITIVE)
        put(decoder, RECORD_FLAG);
}

void decoder_put_counters(struct instrprof_decoder *decoder, const struct name *name, uint64_t hash)
{
    uint64_t first = decoder->numbers.items[0];
    size_t marks = 0;

    decoder->record.function = name;
    decoder->record.checksum = hash;
    /* Older tools fill the whole vector with the pseudo-count. Otherwise only the first counter is
     * a mark, and another that large has saturated. */
    while (marks < decoder->numbers.count && decoder->numbers.items[marks] > INSTRPROF_MAX_COUNT)
        marks++;
    if (marks < decoder->numbers.count)
        marks = MIN(marks, 1);
    memset(decoder->numbers.items, 0, marks * sizeof *decoder->numbers.items);
    put_numbers(decoder, RECORD_COUNTERS);
    decoder->record.count = first == PSEUDO_HOT ? HOTNESS_HOT : HOTNESS_WARM;
    if (first > INSTRPROF_MAX_COUNT)
        put(decoder, RECORD_MARK);
}

void decoder_put_bitmap(struct instrprof_decoder *decoder)
{
    if (decoder->numbers.count)
        put_numbers(decoder, RECORD_BITMAP);
}

void decoder_put_sites(struct instrprof_decoder *decoder, enum value_kind kind, uint64_t sites)
{
    decoder->record.value = kind;
    decoder->record.count = sites;
    if (sites)
        put(decoder, RECORD_SITES);
}

void decoder_put_value(struct instrprof_decoder *decoder, struct instrprof_value value)
{
    instrprof_value_record(&decoder->record, decoder->keys, &value);
    put(decoder, decoder->record.type);
}

static int most_frequent_first(const void *left, const void *right)
{
    const struct instrprof_value *a = left, *b = right;

    if (a->kind == b->kind && a->site == b->site && a->count != b->count)
        return COMPARE(b->count, a->count);
    return value_compare(a, b);
}

void prepare_for_file(struct instrprof *profile)
{
    ARRAY_EACH(function, &profile->functions) {
        if (!function->name->text)
            fail("%s: an instrumentation profile cannot hold a function whose name is only a hash; "
                 "give the name in its place",
                 name_shown(profile->keys, function->name));
        array_sort(&function->values, most_frequent_first);
    }
}
