/* What a stream's counts rest on: how many samples and bursts were recorded of each binary, and by
 * what weights they have been multiplied since. It is read from `weight` records. Samples that no
 * such record accounts for are independent, and have the weight 1. */
#ifndef COMMON_PROFILE_SAMPLING_H
#define COMMON_PROFILE_SAMPLING_H

#include "common/base/table.h"
#include "common/stream/sink.h"

enum sampling_unit {
    UNIT_SAMPLES,       /* Each taken on its own. */
    UNIT_BURSTS,        /* Of softlbr. */
    UNIT_BURST_SAMPLES, /* The samples in those. */
    /* The square of how many of those samples would lie elsewhere in another recording. */
    UNIT_BURST_VARIANCE,
    SAMPLING_UNITS
};

/* Zeroed when empty. It copies what it keeps of records. */
struct sampling {
    struct keys keys;
    ARRAY(struct binary_sampling *) binaries; /* By the id of their key. */
};

/* Of the binaries that were symbolized. With unequal weights, the numbers of samples and bursts are
 * the effective ones: as many of equal weight would be as precise. */
struct sampling_summary {
    bool known;
    double samples, bursts;
    double independent_share;   /* Of the weighted samples: those outside bursts. */
    double independent_samples; /* How many those are. */
    double independent_weight;  /* And their typical weight. */
    double burst_error;         /* The share of all counts that chance in the bursts misplaces. */
};

/* Notes `samples`, `symbolized` and `weight` records, and ignores others. */
void sampling_take(struct sampling *sampling, const struct record *record);
void sampling_deinit(struct sampling *sampling);

struct sampling_summary sampling_summarize(const struct sampling *sampling);

/* Dividing a binary's counts of independent samples by this gives their effective number. */
double sampling_weight_of(const struct sampling *sampling, struct text binary);

/* Delivers the `weight` records of the same stream after all its counts were multiplied. */
void sampling_put_weighted(const struct sampling *sampling, double factor,
                           const struct record_sink *sink);

/* Its labels are made in `keys`. */
struct record weight_record(struct keys *keys, struct text binary, double weight,
                            enum sampling_unit unit, uint64_t count);

#endif
