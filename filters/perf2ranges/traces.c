#include "filters/perf2ranges/traces.h"

#include "common/addresses/range_rule.h"
#include "common/base/count.h"
#include "filters/perf2ranges/binaries.h"

static uintptr_t binary_of(const void *entries, size_t position, bool of_target)
{
    const struct mapped_branch *branch = (const struct mapped_branch *)entries + position;

    return (of_target ? branch->to : branch->from).binary;
}

/* Where the code after entry `i` next branches. */
__attribute__((noinline)) static uint64_t end_after(const struct mapped_branch *branches, size_t i)
{
    size_t end = find_range_end(branches, i, binary_of);

    if (end != NO_RANGE_END)
        return branches[end].from.offset;
    return i ? TRACE_BROKEN : TRACE_OPEN;
}

__attribute__((cold, noinline)) static void add_trace(struct traces *traces,
                                                      const struct mapped_branch *branch,
                                                      uint64_t end, uint64_t hash, uint64_t count)
{
    index_add(&traces->index, hash, traces->all.count);
    array_push(&traces->all, (struct trace){branch->from.offset, branch->to.offset, end,
                                            branch->from.binary, branch->to.binary, count});
}

/* Most of the time goes here. A struct table, which hashes and compares bytes, takes over twice as
 * long. */
static void count_trace(struct traces *traces, const struct mapped_branch *branch, uint64_t end,
                        uint64_t count)
{
    uint64_t hash =
        (branch->from.offset * 0x9e3779b97f4a7c15 + branch->to.offset * 0xc2b2ae3d27d4eb4f +
         (end + ((uint64_t)branch->to.binary << 24)) * 0xd6e8feb86659fd93) >>
        32;
    struct index_search search = index_search(&traces->index, hash);

    while (index_next(&search)) {
        struct trace *trace = &traces->all.items[search.position];

        if (trace->from == branch->from.offset && trace->to == branch->to.offset &&
            trace->end == end && trace->from_binary == branch->from.binary &&
            trace->to_binary == branch->to.binary) {
            trace->count = count_add(trace->count, count);
            return;
        }
    }
    add_trace(traces, branch, end, hash, count);
}

void traces_count(struct traces *traces, const struct sample *sample)
{
    const struct mapped_branch *newest = sample->branches, *last = newest + sample->branch_count;
    uint64_t count = sample->count;

    for (const struct mapped_branch *branch = newest; branch < last; branch++) {
        bool direct = branch > newest && branch[-1].from.binary == branch->to.binary;
        uint64_t end =
            direct ? branch[-1].from.offset : end_after(newest, (size_t)(branch - newest));

        count_trace(traces, branch, end, count);
    }
}

void traces_deinit(struct traces *traces)
{
    array_deinit(&traces->all);
    index_deinit(&traces->index);
}
