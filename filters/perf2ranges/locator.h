/* Turns the run-time addresses of one sample into places in binaries. Neighbouring addresses nearly
 * always share a mapping, so the last one is tried first. */
#ifndef FILTERS_PERF2RANGES_LOCATOR_H
#define FILTERS_PERF2RANGES_LOCATOR_H

#include "filters/perf2ranges/address_space.h"
#include "filters/perf2ranges/binaries.h"
#include "filters/perf2ranges/sample.h"

/* Valid until one of its spaces changes. */
struct locator {
    const struct address_space *spaces[3]; /* Searched in order. */
    struct perf_mapping recent, earlier;
};

struct mapped_address locate(struct locator *locator, uint64_t address);

/* Sets the sample's branches from at most SAMPLE_MAX_BRANCHES entries as perf.data has them: a
 * source, a target and flags. It leaves out the slots that hardware has not filled, the entries
 * that repeat their neighbour although they cannot have run twice in a row, and those whose flags
 * show that the program did not take them. */
void locate_branches(struct locator *locator, const char *entries, size_t count,
                     struct sample *sample);

#endif
