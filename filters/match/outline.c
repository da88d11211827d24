#include "filters/match/outline.h"

#include "common/base/count.h"

void outline_deinit(struct outline *outline)
{
    array_deinit(&outline->sites);
    array_deinit(&outline->calls);
    array_deinit(&outline->memberships);
}

static int compare_sites(const void *a, const void *b)
{
    return location_compare(((const struct site *)a)->location, ((const struct site *)b)->location);
}

static int compare_calls(const void *left, const void *right)
{
    const struct call *a = left, *b = right;
    int order = location_compare(a->location, b->location);

    return order ? order : COMPARE(a->callee->guid, b->callee->guid);
}

static struct block_id common_home(struct block_id a, struct block_id b)
{
    if (a.instance == b.instance)
        return (struct block_id){a.instance, a.block == b.block ? a.block : 0};
    return !b.instance || (a.instance && a.instance < b.instance) ? a : b;
}

static void merge_site(struct site *into, const struct site *from)
{
    into->count = count_add(into->count, from->count);
    into->opcodes |= from->opcodes;
    into->columns |= from->columns;
    into->traits |= from->traits;
    into->home = common_home(into->home, from->home);
}

static void note_membership(struct outline *outline, const struct site *site)
{
    struct membership membership = {site->home, site->location};

    if (site->home.block &&
        (!outline->memberships.count ||
         memcmp(&array_last(&outline->memberships), &membership, sizeof membership) != 0))
        array_push(&outline->memberships, membership);
}

void outline_add_site(struct outline *outline, struct site site)
{
    note_membership(outline, &site);
    if (outline->sites.count && compare_sites(&array_last(&outline->sites), &site) == 0)
        merge_site(&array_last(&outline->sites), &site);
    else
        array_push(&outline->sites, site);
    outline->settled = false;
}

void outline_add_call(struct outline *outline, struct call call)
{
    outline_add_site(outline, (struct site){.location = call.location});
    array_push(&outline->calls, call);
}

static void settle_sites(struct outline *outline)
{
    size_t kept = 0;

    array_sort(&outline->sites, compare_sites);
    ARRAY_EACH(site, &outline->sites) {
        if (kept && compare_sites(&outline->sites.items[kept - 1], site) == 0)
            merge_site(&outline->sites.items[kept - 1], site);
        else
            outline->sites.items[kept++] = *site;
    }
    outline->sites.count = kept;
}

static void settle_calls(struct outline *outline)
{
    size_t kept = 0;

    array_sort(&outline->calls, compare_calls);
    ARRAY_EACH(call, &outline->calls) {
        if (kept && compare_calls(&outline->calls.items[kept - 1], call) == 0) {
            outline->calls.items[kept - 1].inlined |= call->inlined;
            outline->calls.items[kept - 1].called |= call->called;
        } else {
            outline->calls.items[kept++] = *call;
        }
    }
    outline->calls.count = kept;
}

void outline_settle(struct outline *outline)
{
    if (outline->settled)
        return;
    settle_sites(outline);
    settle_calls(outline);
    outline->settled = true;
}

struct site *outline_site(const struct outline *outline, struct location location)
{
    struct site wanted = {.location = location};

    if (!outline->sites.count)
        return NULL;
    return bsearch(&wanted, outline->sites.items, outline->sites.count, sizeof wanted,
                   compare_sites);
}

const struct call *outline_call(const struct outline *outline, struct location location,
                                const struct name *callee)
{
    struct call wanted = {.location = location, .callee = callee};

    if (!outline->calls.count)
        return NULL;
    return bsearch(&wanted, outline->calls.items, outline->calls.count, sizeof wanted,
                   compare_calls);
}

/* How many calls come before the location or, if `including`, at it. */
static size_t calls_up_to(const struct outline *outline, struct location location, bool including)
{
    size_t low = 0, high = outline->calls.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (location_compare(outline->calls.items[middle].location, location) < including)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct call_list outline_calls_between(const struct outline *outline, struct location first,
                                       struct location last)
{
    size_t start = calls_up_to(outline, first, false), end = calls_up_to(outline, last, true);

    return (struct call_list){end > start ? &outline->calls.items[start] : NULL, end - start};
}
