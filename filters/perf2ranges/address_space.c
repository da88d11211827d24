#include "filters/perf2ranges/address_space.h"

#include "common/base/memory.h"

#include <search.h>

struct address_space {
    void *tree; /* Of disjoint mappings, which it owns. */
    size_t references;
};

/* Overlapping mappings compare equal, so a search finds any that is in the way. */
static int compare_mappings(const void *left, const void *right)
{
    const struct perf_mapping *a = left, *b = right;

    if (a->start >= b->start)
        return !mapping_covers(b, a->start);
    return -!mapping_covers(a, b->start);
}

static struct perf_mapping *find_overlap(const struct address_space *space,
                                         const struct perf_mapping *mapping)
{
    struct perf_mapping **node =
        (struct perf_mapping **)tfind(mapping, &space->tree, compare_mappings);

    return node ? *node : NULL;
}

static void insert(struct address_space *space, struct perf_mapping mapping)
{
    struct perf_mapping *copy = xmalloc(sizeof *copy);

    *copy = mapping;
    if (!tsearch(copy, &space->tree, compare_mappings))
        fail_out_of_memory();
}

static void copy_node(const void *node, VISIT visit, void *space)
{
    if (visit == postorder || visit == leaf)
        insert(space, **(struct perf_mapping *const *)node);
}

static struct address_space *unshare_space(struct address_space *space)
{
    if (space && space->references == 1)
        return space;
    struct address_space *copy = xcalloc(1, sizeof *copy);
    copy->references = 1;
    if (space) {
        twalk_r(space->tree, copy_node, copy);
        space->references--;
    }
    return copy;
}

/* Keeps the parts of `old` on either side of `hole`. */
static void cut(struct address_space *space, struct perf_mapping *old,
                const struct perf_mapping *hole)
{
    uint64_t hole_end = hole->start + hole->size;
    struct perf_mapping before = *old, after = *old;

    tdelete(old, &space->tree, compare_mappings);
    free(old);
    if (before.start < hole->start) {
        before.size = hole->start - before.start;
        insert(space, before);
    }
    if (mapping_covers(&after, hole_end)) {
        after.size -= hole_end - after.start;
        after.offset += hole_end - after.start;
        after.start = hole_end;
        insert(space, after);
    }
}

void space_map(struct address_space **space, struct perf_mapping mapping)
{
    if (!mapping.size)
        return;
    *space = unshare_space(*space);
    for (struct perf_mapping *old; (old = find_overlap(*space, &mapping));)
        cut(*space, old, &mapping);
    insert(*space, mapping);
}

const struct perf_mapping *space_find(const struct address_space *space, uint64_t address)
{
    return space ? find_overlap(space, &(struct perf_mapping){.start = address, .size = 1}) : NULL;
}

struct address_space *space_share(struct address_space *space)
{
    if (space)
        space->references++;
    return space;
}

void space_release(struct address_space *space)
{
    if (!space || --space->references)
        return;
    tdestroy(space->tree, free);
    free(space);
}
