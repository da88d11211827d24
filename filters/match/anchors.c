#include "filters/match/anchors.h"

#include "common/base/count.h"

void anchors_deinit(struct anchors *anchors)
{
    array_deinit(&anchors->items);
    array_deinit(&anchors->calls);
    array_deinit(&anchors->block_members);
}

static int compare_sites(const void *a, const void *b)
{
    return location_compare(((const struct anchor *)a)->location,
                            ((const struct anchor *)b)->location);
}

static int compare_calls(const void *left, const void *right)
{
    const struct call_site *a = left, *b = right;
    int order = location_compare(a->location, b->location);

    return order ? order : COMPARE(a->callee->guid, b->callee->guid);
}

static struct block_id common_home(struct block_id a, struct block_id b)
{
    if (a.instance == b.instance)
        return (struct block_id){a.instance, a.block == b.block ? a.block : 0};
    return !b.instance || (a.instance && a.instance < b.instance) ? a : b;
}

static void merge_site(struct anchor *into, const struct anchor *from)
{
    into->count = count_add(into->count, from->count);
    into->opcodes |= from->opcodes;
    into->columns |= from->columns;
    into->traits |= from->traits;
    into->home = common_home(into->home, from->home);
}

static void note_membership(struct anchors *anchors, const struct anchor *anchor)
{
    struct block_member membership = {anchor->home, anchor->location};

    if (anchor->home.block &&
        (!anchors->block_members.count ||
         memcmp(&array_last(&anchors->block_members), &membership, sizeof membership) != 0))
        array_push(&anchors->block_members, membership);
}

void anchors_add(struct anchors *anchors, struct anchor anchor)
{
    note_membership(anchors, &anchor);
    if (anchors->items.count && compare_sites(&array_last(&anchors->items), &anchor) == 0)
        merge_site(&array_last(&anchors->items), &anchor);
    else
        array_push(&anchors->items, anchor);
    anchors->finalized = false;
}

void anchors_add_call(struct anchors *anchors, struct call_site call)
{
    anchors_add(anchors, (struct anchor){.location = call.location});
    array_push(&anchors->calls, call);
}

static void settle_sites(struct anchors *anchors)
{
    size_t kept = 0;

    array_sort(&anchors->items, compare_sites);
    ARRAY_EACH(anchor, &anchors->items) {
        if (kept && compare_sites(&anchors->items.items[kept - 1], anchor) == 0)
            merge_site(&anchors->items.items[kept - 1], anchor);
        else
            anchors->items.items[kept++] = *anchor;
    }
    anchors->items.count = kept;
}

static void settle_calls(struct anchors *anchors)
{
    size_t kept = 0;

    array_sort(&anchors->calls, compare_calls);
    ARRAY_EACH(call, &anchors->calls) {
        if (kept && compare_calls(&anchors->calls.items[kept - 1], call) == 0) {
            anchors->calls.items[kept - 1].inlined |= call->inlined;
            anchors->calls.items[kept - 1].called |= call->called;
            anchors->calls.items[kept - 1].count =
                count_add(anchors->calls.items[kept - 1].count, call->count);
        } else {
            anchors->calls.items[kept++] = *call;
        }
    }
    anchors->calls.count = kept;
}

void anchors_finalize(struct anchors *anchors)
{
    if (anchors->finalized)
        return;
    settle_sites(anchors);
    settle_calls(anchors);
    anchors->finalized = true;
}

static int compare_members(const void *left, const void *right)
{
    const struct block_member *a = left, *b = right;

    if (a->block.instance != b->block.instance)
        return COMPARE(a->block.instance, b->block.instance);
    return a->block.block != b->block.block ? COMPARE(a->block.block, b->block.block)
                                            : location_compare(a->location, b->location);
}

uint64_t anchors_largest_count(const struct anchors *anchors)
{
    uint64_t largest = 0;

    ARRAY_EACH(anchor, &anchors->items)
        largest = MAX(largest, anchor->count);
    return largest;
}

void anchors_sort_members(struct anchors *anchors)
{
    array_sort(&anchors->block_members, compare_members);
}

struct anchor *anchors_at(const struct anchors *anchors, struct location location)
{
    struct anchor wanted = {.location = location};

    if (!anchors->items.count)
        return NULL;
    return bsearch(&wanted, anchors->items.items, anchors->items.count, sizeof wanted,
                   compare_sites);
}

const struct call_site *anchors_call(const struct anchors *anchors, struct location location,
                                     const struct name *callee)
{
    struct call_site wanted = {.location = location, .callee = callee};

    if (!anchors->calls.count)
        return NULL;
    return bsearch(&wanted, anchors->calls.items, anchors->calls.count, sizeof wanted,
                   compare_calls);
}

/* How many calls come before the location or, if `including`, at it. */
static size_t calls_up_to(const struct anchors *anchors, struct location location, bool including)
{
    size_t low = 0, high = anchors->calls.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (location_compare(anchors->calls.items[middle].location, location) < including)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct call_list anchors_calls_between(const struct anchors *anchors, struct location first,
                                       struct location last)
{
    size_t start = calls_up_to(anchors, first, false), end = calls_up_to(anchors, last, true);

    return (struct call_list){end > start ? &anchors->calls.items[start] : NULL, end - start};
}
