#include "common/profile/summary.h"

#include "common/base/count.h"
#include "common/base/radix.h"
#include "common/profile/flatten.h"

struct frequency {
    uint64_t key; /* A count. */
    uint64_t times;
};

void summary_start(struct summary *summary)
{
    *summary = (struct summary){.frequencies = TABLE_OF(struct frequency)};
}

void summary_add(struct summary *summary, uint64_t count)
{
    summary->total = count_add(summary->total, count);
    summary->max_count = MAX(summary->max_count, count);
    summary->counts++;
    if (count)
        ((struct frequency *)table_insert(&summary->frequencies, &count))->times++;
}

void summary_finish(struct summary *summary)
{
    static const uint32_t cutoffs[SUMMARY_CUTOFFS] = {
        10000,  100000, 200000, 300000, 400000, 500000, 600000, 700000,
        800000, 900000, 950000, 990000, 999000, 999900, 999990, 999999};
    struct frequency *frequencies = summary->frequencies.entries;
    struct cutoff reached = {0};
    uint64_t sum = 0;
    size_t left = summary->frequencies.count;

    radix_sort(frequencies, left, sizeof *frequencies, NULL);
    for (size_t i = 0; i < SUMMARY_CUTOFFS; i++) {
        uint64_t wanted = (uint64_t)((unsigned __int128)summary->total * cutoffs[i] / 1000000);

        while (sum < wanted && left) {
            const struct frequency *largest = &frequencies[--left];

            sum = count_add(sum, count_multiply(largest->key, largest->times));
            reached.least_count = largest->key;
            reached.counts_used += largest->times;
        }
        reached.per_million = cutoffs[i];
        summary->cutoffs[i] = reached;
    }
    table_deinit(&summary->frequencies);
}

static void add_samples(struct summary *summary, const struct function_samples *samples)
{
    ARRAY_EACH(line, &samples->lines)
        summary_add(summary, line->count);
    ARRAY_EACH(inlinee, &samples->inlinees)
        if (!((*inlinee)->attributes & ATTRIBUTE_COPIED_TO_BASE))
            add_samples(summary, *inlinee);
}

struct summary profile_summarize(const struct profile *profile)
{
    struct profile merged;
    struct summary summary;

    profile_init(&merged, profile->keys);
    if (profile->flags & PROFILE_CONTEXTS) {
        profile_merge_contexts(&merged, profile);
        profile = &merged;
    }
    summary_start(&summary);
    ARRAY_EACH(function, &profile->functions) {
        summary.functions++;
        summary.max_head = MAX(summary.max_head, (*function)->head);
        add_samples(&summary, *function);
    }
    summary_finish(&summary);
    profile_deinit(&merged);
    return summary;
}

uint64_t summary_threshold(const struct summary *summary, uint32_t per_million)
{
    size_t i = 0;

    while (i < SUMMARY_CUTOFFS - 1 && summary->cutoffs[i].per_million < per_million)
        i++;
    return summary->cutoffs[i].least_count;
}
