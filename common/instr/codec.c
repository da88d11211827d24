#include "common/instr/codec.h"

#include "common/instr/records.h"

static void put(struct decoder *decoder, enum record_type type)
{
    decoder->record.type = type;
    sink_put(decoder->sink, &decoder->record);
}

static void put_numbers(struct decoder *decoder, enum record_type type)
{
    decoder->record.size = decoder->numbers.count;
    decoder->record.vector = (struct vector){decoder->numbers.items, decoder->numbers.count};
    put(decoder, type);
    decoder->numbers.count = 0;
}

void decoder_put_flags(struct decoder *decoder, unsigned flags)
{
    unsigned layout = (flags & INSTR_LAYOUT) | (flags & INSTR_IR ? 0 : INSTR_FRONT_END);

    decoder->record.label = instr_flag_label(decoder->keys, layout);
    put(decoder, RECORD_FLAG);
    decoder->record.label = instr_flag_label(decoder->keys, INSTR_CONTEXT_SENSITIVE);
    if (flags & INSTR_CONTEXT_SENSITIVE)
        put(decoder, RECORD_FLAG);
}

void decoder_put_counters(struct decoder *decoder, const struct name *name, uint64_t hash)
{
    uint64_t first = decoder->numbers.items[0];

    decoder->record.function = name;
    decoder->record.checksum = hash;
    /* Older tools fill the whole vector with the pseudo-count. */
    if (first > INSTR_MAX_COUNT)
        ARRAY_EACH(counter, &decoder->numbers)
            if (*counter > INSTR_MAX_COUNT)
                *counter = 0;
    put_numbers(decoder, RECORD_COUNTERS);
    decoder->record.count = first == PSEUDO_HOT ? HEAT_HOT : HEAT_WARM;
    if (first > INSTR_MAX_COUNT)
        put(decoder, RECORD_MARK);
}

void decoder_put_bitmap(struct decoder *decoder)
{
    if (decoder->numbers.count)
        put_numbers(decoder, RECORD_BITMAP);
}

void decoder_put_sites(struct decoder *decoder, enum value_kind kind, uint64_t sites)
{
    decoder->record.value = kind;
    decoder->record.count = sites;
    if (sites)
        put(decoder, RECORD_SITES);
}

void decoder_put_value(struct decoder *decoder, struct instr_value value)
{
    instr_value_record(&decoder->record, decoder->keys, &value);
    put(decoder, decoder->record.type);
}

static int most_frequent_first(const void *left, const void *right)
{
    const struct instr_value *a = left, *b = right;

    if (a->kind == b->kind && a->site == b->site && a->count != b->count)
        return COMPARE(b->count, a->count);
    return value_compare(a, b);
}

void prepare_for_file(struct instr_profile *profile)
{
    ARRAY_EACH(function, &profile->functions) {
        if (!function->name->text)
            fail("%s: an instrumentation profile cannot hold a function whose name is only a hash; "
                 "give the name in its place",
                 name_shown(profile->keys, function->name));
        array_sort(&function->values, most_frequent_first);
    }
}
