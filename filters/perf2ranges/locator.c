#include "filters/perf2ranges/locator.h"

#include "common/perf_data/events.h"
#include "common/perf_data/record.h"

static bool search(struct locator *locator, uint64_t address)
{
    const struct perf_mapping *found =
        mapping_covers(&locator->earlier, address) ? &locator->earlier : NULL;

    for (size_t i = 0; !found && i < COUNT_OF(locator->spaces); i++)
        found = space_find(locator->spaces[i], address);
    if (!found)
        return false;
    struct perf_mapping mapping = *found;
    locator->earlier = locator->recent;
    locator->recent = mapping;
    return true;
}

static struct mapped_address within(const struct perf_mapping *mapping, uint64_t address)
{
    return (struct mapped_address){address - mapping->start + mapping->offset, mapping->binary};
}

struct mapped_address locate(struct locator *locator, uint64_t address)
{
    if (!mapping_covers(&locator->recent, address) && !search(locator, address))
        return (struct mapped_address){0, BINARY_UNKNOWN};
    return within(&locator->recent, address);
}

/* Only a backward branch within one binary leads to itself. */
static bool cannot_repeat(const struct mapped_branch *branch)
{
    if (branch->from.binary == BINARY_UNKNOWN || branch->to.binary == BINARY_UNKNOWN)
        return false;
    return branch->from.binary != branch->to.binary || branch->to.offset > branch->from.offset;
}

/* An abort undoes its transaction, which the older entries up to its start belong to. Only its
 * target is kept, so that no range leads into it. Returns false if nothing is kept of the entry. */
static bool apply_flags(struct sample *sample, uint64_t flags, bool *in_aborted, uint64_t *from)
{
    if ((flags & BRANCH_SPECULATION) == BRANCH_WRONG_PATH) {
        sample->left_out.wrong_path++;
        return false;
    }
    if (flags & BRANCH_NOT_TAKEN) {
        sample->left_out.not_taken++;
        return false;
    }
    *in_aborted = flags & BRANCH_ABORT || (*in_aborted && flags & BRANCH_IN_TRANSACTION);
    sample->left_out.aborted += *in_aborted;
    if (flags & BRANCH_ABORT)
        *from = UINT64_MAX; /* No mapping covers it. */
    return !*in_aborted || flags & BRANCH_ABORT;
}

void locate_branches(struct locator *locator, const char *entries, size_t count,
                     struct sample *sample)
{
    const uint64_t unusual = BRANCH_ABORT | BRANCH_WRONG_PATH | BRANCH_NOT_TAKEN;
    struct mapped_branch *branch = sample->branches;
    struct perf_mapping usual = locator->recent;
    uint64_t newer_from = 0, newer_to = 0;
    bool in_aborted = false;

    sample->left_out = (struct left_out_entries){0};
    for (const char *entry = entries; count--; entry += BRANCH_ENTRY_SIZE) {
        uint64_t from = load_u64(entry), to = load_u64(entry + WORD),
                 flags = load_u64(entry + 2 * WORD);

        if (__builtin_expect(flags & unusual || in_aborted, false) &&
            !apply_flags(sample, flags, &in_aborted, &from))
            continue;

        /* Tight loops make these hard to predict, hence the operators that do not branch. */
        bool same = (from == newer_from) & (to == newer_to);

        newer_from = from;
        newer_to = to;
        if (!from && !to)
            continue;
        if (mapping_covers(&usual, from) && mapping_covers(&usual, to) && !(same & (to > from))) {
            *branch++ = (struct mapped_branch){within(&usual, from), within(&usual, to)};
            continue;
        }
        branch->to = locate(locator, to);
        branch->from = locate(locator, from);
        usual = locator->recent;
        if (same && cannot_repeat(branch))
            sample->left_out.repeats++;
        else
            branch++;
    }
    sample->branch_count = (size_t)(branch - sample->branches);
}
