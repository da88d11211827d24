#include "filters/perf2ranges/traces.h"

#include "common/base/count.h"
#include "filters/perf2ranges/binaries.h"

/* How far back to look past branches elsewhere: as far as any hardware records. */
enum { MAX_DETOUR = 128 };

/* Where the code after entry `i` next branches. Entries that do not touch its binary, such as those
 * of a signal handler or of the kernel, leave the run unbroken. */
static uint64_t end_after(const struct taken_branch *branches, size_t i)
{
    uint32_t binary = branches[i].to.binary;

    for (size_t newer = i; newer-- > 0 && i - newer <= MAX_DETOUR;) {
        if (branches[newer].from.binary == binary)
            return branches[newer].from.offset;
        if (branches[newer].to.binary == binary)
            break;
    }
    return i ? TRACE_BROKEN : TRACE_OPEN;
}

void traces_count(struct table *traces, const struct sample *sample)
{
    for (size_t i = 0; i < sample->branch_count; i++) {
        const struct taken_branch *branch = &sample->branches[i];
        struct trace_key key = {branch->from.offset, branch->to.offset,
                                end_after(sample->branches, i), branch->from.binary,
                                branch->to.binary};
        struct trace *trace = table_insert(traces, &key);

        trace->count = count_add(trace->count, sample->count);
    }
}

static bool same_address(struct code_address a, struct code_address b)
{
    return a.offset == b.offset && a.binary == b.binary;
}

/* Only a backward branch leads to itself. */
static bool is_false_repeat(const struct taken_branch *branch, const struct taken_branch *newer)
{
    if (!same_address(branch->from, newer->from) || !same_address(branch->to, newer->to))
        return false;
    if (branch->from.binary == BINARY_UNKNOWN || branch->to.binary == BINARY_UNKNOWN)
        return false;
    return branch->from.binary != branch->to.binary || branch->to.offset > branch->from.offset;
}

size_t sample_drop_repeats(struct sample *sample)
{
    size_t count = sample->branch_count, kept = 1;

    if (!count)
        return 0;
    for (size_t i = 1; i < count; i++)
        if (!is_false_repeat(&sample->branches[i], &sample->branches[kept - 1]))
            sample->branches[kept++] = sample->branches[i];
    sample->branch_count = kept;
    return count - kept;
}
