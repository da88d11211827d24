/* One recording on its way into the stream. A reader tells `machine` of mappings and threads, fills
 * `sample` and calls recording_add. */
#ifndef FILTERS_PERF2RANGES_RECORDING_H
#define FILTERS_PERF2RANGES_RECORDING_H

#include "common/addresses/skip_reasons.h"
#include "common/base/progress.h"
#include "common/stream/writer.h"
#include "filters/perf2ranges/bursts.h"
#include "filters/perf2ranges/machine.h"
#include "filters/perf2ranges/options.h"
#include "filters/perf2ranges/repeated_samples.h"
#include "filters/perf2ranges/traces.h"

struct skip_count {
    struct {
        uint32_t binary, reason;
    } key;
    uint64_t count;
};

struct ip_count {
    struct {
        uint64_t offset, binary;
    } key;
    uint64_t count;
};

struct recording {
    /* Borrowed. The writer is NULL unless the mode is MODE_CONVERT. */
    const struct perf2ranges_options *options;
    struct keys *keys;
    struct writer *writer;

    struct perf_machine machine;
    struct sample *sample; /* Owned. */

    uint64_t samples, samples_not_selected;
    bool has_branches, has_stacks;
    bool has_hardware_trace, has_arm_spe;
    bool enough; /* The reader may stop. */

    struct bursts bursts;
    struct repeated_samples repeated;
    struct traces traces;
    struct table ips, skips;
    ARRAY(const struct label *) binary_keys; /* By number; NULL until first written. */
    ARRAY(struct code_address) addresses;
    ARRAY(struct branch_entry) entries;
    struct progress progress;
    uint64_t added;
};

void recording_init(struct recording *recording, const struct perf2ranges_options *options,
                    struct keys *keys, struct writer *writer);
void recording_deinit(struct recording *recording);

/* Counts recording->sample, or writes it out if it has a stack. */
void recording_add(struct recording *recording);
void recording_count_ip(struct recording *recording, struct mapped_address address, uint64_t count);
void recording_skip(struct recording *recording, uint32_t binary, enum skip_reason reason,
                    uint64_t count);

/* recording_write.c */
void recording_write_sample(struct recording *recording);
/* These two are for input that is counted already. */
void recording_write_range(struct recording *recording, struct mapped_address start, uint64_t end,
                           uint64_t count);
void recording_write_branch(struct recording *recording, struct mapped_address from,
                            struct mapped_address to, uint64_t count);
void recording_write_counts(struct recording *recording);

#endif
