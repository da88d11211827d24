/* Turns the run-time addresses of one sample into places in binaries. Neighbouring addresses nearly
 * always share a mapping, so the last one is tried first. */
#ifndef PERF2RANGES_LOCATOR_H
#define PERF2RANGES_LOCATOR_H

#include "common/base/array.h"
#include "filters/perf2ranges/binaries.h"
#include "filters/perf2ranges/sample.h"
#include "filters/perf2ranges/space.h"

/* Valid until one of its spaces changes. */
struct locator {
    const struct space *spaces[3]; /* Searched in order. */
    struct mapping recent, earlier;
};

static inline bool locator_search(struct locator *locator, uint64_t address)
{
    const struct mapping *found =
        mapping_covers(&locator->earlier, address) ? &locator->earlier : NULL;

    for (size_t i = 0; !found && i < COUNT_OF(locator->spaces); i++)
        found = space_find(locator->spaces[i], address);
    if (!found)
        return false;
    struct mapping mapping = *found;
    locator->earlier = locator->recent;
    locator->recent = mapping;
    return true;
}

static inline struct code_address locate(struct locator *locator, uint64_t address)
{
    const struct mapping *mapping = &locator->recent;

    if (!mapping_covers(mapping, address) && !locator_search(locator, address))
        return (struct code_address){0, BINARY_UNKNOWN};
    return (struct code_address){address - mapping->start + mapping->offset, mapping->binary};
}

/* Adds an older entry. Hardware leaves the slots that it has not filled at zero. */
static inline void sample_add_branch(struct sample *sample, struct locator *locator, uint64_t from,
                                     uint64_t to)
{
    if (!from && !to)
        return;
    struct taken_branch *branch = &sample->branches[sample->branch_count++];
    branch->to = locate(locator, to);
    branch->from = locate(locator, from);
}

#endif
