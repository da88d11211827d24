/* Adds up equal samples with stacks, for --merge. A program in a loop gives the same few again and
 * again, and printing and parsing them is most of the cost of contexts.
 *
 * A sample is written when it first comes. Only when it comes again is it kept, with a count, so
 * samples that all differ cost little. Whenever the memory is full, all counts are written. */
#ifndef FILTERS_PERF2RANGES_REPEATED_SAMPLES_H
#define FILTERS_PERF2RANGES_REPEATED_SAMPLES_H

#include "common/stream/writer.h"
#include "filters/perf2ranges/sample.h"

/* A zeroed one is empty. */
struct repeated_samples {
    ARRAY(struct seen_sample) seen;
    struct index index;
    struct buffer fields; /* Of those that are kept, as printed. */
    ARRAY(uint64_t) keys; /* Of the hash. */
};

/* Returns false if the caller must go on to repeated_samples_put, with the same sample. */
bool repeated_samples_count(struct repeated_samples *repeated, const struct sample *sample,
                            size_t *position);
void repeated_samples_put(struct repeated_samples *repeated, size_t position,
                          const struct record *record, struct writer *writer);

/* Leaves it empty, with nothing to release. */
void repeated_samples_flush(struct repeated_samples *repeated, struct writer *writer);

#endif
