/* The input's ranges and branches, resolved to the instructions of the chosen binaries. */
#ifndef FILTERS_SYMBOLIZE_RESOLVED_COUNTS_H
#define FILTERS_SYMBOLIZE_RESOLVED_COUNTS_H

#include "common/addresses/address_counts.h"
#include "common/addresses/resolve.h"

/* Instructions that ran one after another, by position in function_instructions. */
struct resolved_range {
    const struct context *context; /* Of addresses. */
    struct function *function;
    uint32_t first, last;
    uint64_t count;
};

/* A branch that leaves from a function of the profile, or enters a function. */
struct resolved_branch {
    const struct context *context; /* Of addresses. */
    struct resolved_address from;
    struct function *to; /* NULL outside. */
    bool enters;         /* It goes to that function's entry. */
    uint64_t count;
};

struct resolved_counts {
    ARRAY(struct resolved_range) ranges;
    ARRAY(struct resolved_branch) branches;
};

/* Empties the input's ranges and branches. Those of other binaries are passed on, and those that
 * cannot be used become `skipped` records. Fails if the samples do not fit a binary, or if none can
 * be used. */
void resolve_counts(struct resolved_counts *counts, struct address_counts *input, bool with_probes,
                    struct keys *keys, struct writer *writer);
void resolved_counts_deinit(struct resolved_counts *counts);

/* Both members are NULL for an address that starts no instruction of a chosen binary's function. */
struct resolved_address resolve_address(const struct address_counts *input,
                                        const struct label *binary, uint64_t recorded);

#endif
