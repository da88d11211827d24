/* What the readers and writers of the two file forms share. */
#ifndef COMMON_FORMAT_INSTRPROF_CODEC_H
#define COMMON_FORMAT_INSTRPROF_CODEC_H

#include "common/format/instrprof_file.h"

#define INDEXED_MAGIC "\xfflprofi\x81"

/* The first counter of a marked function. */
#define PSEUDO_HOT UINT64_MAX
#define PSEUDO_WARM (UINT64_MAX - 1)

/* Turns the parts of a file into records. */
struct instrprof_decoder {
    const struct record_sink *sink;
    struct keys *keys;       /* The sink's. */
    struct record record;    /* Its function and checksum are the current function's. */
    ARRAY(uint64_t) numbers; /* The counters or bitmap bytes that come next. */
};

void decode_text(struct instrprof_decoder *decoder, struct input *input);
void decode_indexed(struct instrprof_decoder *decoder, struct input *input);

void decoder_put_flags(struct instrprof_decoder *decoder, unsigned flags);
/* Starts a function, turning a pseudo-count into a mark. */
void decoder_put_counters(struct instrprof_decoder *decoder, const struct name *name,
                          uint64_t hash);
void decoder_put_bitmap(struct instrprof_decoder *decoder);
void decoder_put_sites(struct instrprof_decoder *decoder, enum value_kind kind, uint64_t sites);
void decoder_put_value(struct instrprof_decoder *decoder, struct instrprof_value value);

/* Fails unless every function has a plain name, and puts each site's values in falling order. */
void prepare_for_file(struct instrprof *profile);

/* A counter as files hold it: the mark in first place, and nowhere else a pseudo-count. */
static inline uint64_t stored_counter(const struct instrprof_function *function, size_t position)
{
    if (function->mark && position == 0)
        return function->mark == HOTNESS_HOT ? PSEUDO_HOT : PSEUDO_WARM;
    return MIN(function->counters[position], INSTRPROF_MAX_COUNT);
}

/* How many values, from position `first` on, belong to this site. */
static inline size_t values_at_site(const struct instrprof_function *function, size_t first,
                                    enum value_kind kind, size_t site)
{
    const struct instrprof_value *values = function->values.items;
    size_t end = first;

    while (end < function->values.count && values[end].kind == kind && values[end].site == site)
        end++;
    return end - first;
}

#endif
