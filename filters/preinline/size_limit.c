#include "filters/preinline/size_limit.h"

#include "common/base/count.h"
#include "common/format/llvm_binary.h"
#include "common/profile/flatten.h"

#include <unistd.h>

static uint64_t preinline(struct profile *out, const struct preinline_job *job)
{
    const struct profile *in = &job->program->trie.rest;
    struct profile contexts;

    profile_init(&contexts, in->keys);
    contexts.flags = in->flags;
    if (contexts.flags & PROFILE_CONTEXTS)
        contexts.flags |= PROFILE_PREINLINED;
    ARRAY_EACH(symbol, &in->symbols)
        array_push(&contexts.symbols, *symbol);
    uint64_t left_out = decide_inlining(&contexts, job->program, &job->policy);

    if (job->keep_contexts) {
        *out = contexts;
        return left_out;
    }
    profile_init(out, in->keys);
    profile_nest(out, &contexts, false);
    profile_deinit(&contexts);
    return left_out;
}

static uint64_t file_size(const struct profile *profile)
{
    struct output scratch = {.name = "a temporary file", .fd = open_scratch_file()};

    extbinary_write(profile, (struct extbinary_options){0}, &scratch);
    output_flush(&scratch);
    off_t size = lseek(scratch.fd, 0, SEEK_CUR);
    if (size < 0)
        fail_errno("%s", scratch.name);
    output_close(&scratch);
    return (uint64_t)size;
}

static bool fits(struct preinline_job job, uint64_t floor)
{
    struct profile trial;

    job.policy.floor = floor;
    preinline(&trial, &job);
    bool result = !trial.functions.count || file_size(&trial) <= job.max_size;
    profile_deinit(&trial);
    return result;
}

/* Counts span many magnitudes, so the search halves the ratio of its bounds, down to 3%. */
static uint64_t find_floor(struct preinline_job job)
{
    uint64_t low = job.policy.floor, high = 1;

    if (fits(job, low))
        return low;
    ARRAY_EACH(node, &job.program->trie.nodes)
        high = count_add(high, (*node)->total);
    high = count_multiply(high, 2); /* Inlinees may have been copied. */
    while (high > low && high - low > 1 + low / 32) {
        uint64_t middle = count_round(__builtin_sqrt((double)MAX(low, 1) * (double)high));

        middle = MIN(MAX(middle, low + 1), high - 1);
        *(fits(job, middle) ? &high : &low) = middle;
    }
    return high;
}

uint64_t preinline_within_limit(struct profile *out, struct preinline_job job)
{
    if (job.max_size)
        job.policy.floor = find_floor(job);
    uint64_t left_out = preinline(out, &job);

    if (job.max_size && left_out && !out->functions.count)
        fail("not even the hottest function fits in %ju bytes; raise --max-size",
             (uintmax_t)job.max_size);
    return left_out;
}
