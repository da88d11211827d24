#include "filters/emit/versions.h"

#include "common/base/count.h"
#include "common/base/table.h"

enum { MOST_VERSIONS_SHOWN = 10 };

struct version {
    struct {
        const struct name *name;
        uint64_t checksum;
    } key;
    uint64_t weight;
    uint64_t dropped_samples;
    uint64_t kept_checksum;
    bool dropped;
};

static struct version *version_of(struct table *versions, const struct body *body)
{
    return table_insert(versions, &(struct version){.key = {body->name, body->checksum}});
}

static bool compete(const struct body *a, const struct body *b)
{
    return a->name == b->name && a->callers == b->callers && location_equal(a->site, b->site);
}

static bool has_rivals(const body_array *bodies)
{
    for (size_t i = 1; i < bodies->count; i++)
        if (compete(bodies->items[i - 1], bodies->items[i]))
            return true;
    return false;
}

static void drop(struct table *versions, const struct body *loser, const struct body *winner)
{
    struct version *version = version_of(versions, loser);

    for (struct body *around = loser->parent; around; around = around->parent)
        around->total = count_subtract(around->total, loser->total);
    /* A body without a checksum or samples only marks a call. */
    version->dropped |= loser->checksum || loser->total;
    version->dropped_samples = count_add(version->dropped_samples, loser->total);
    version->kept_checksum = winner->checksum;
}

static void choose(struct table *versions, body_array *bodies)
{
    size_t kept = 0;

    for (size_t first = 0, end; first < bodies->count; first = end) {
        struct body *winner = bodies->items[first];

        for (end = first + 1; end < bodies->count && compete(winner, bodies->items[end]); end++)
            if (!winner->checksum || version_of(versions, bodies->items[end])->weight >
                                         version_of(versions, winner)->weight)
                winner = bodies->items[end];
        for (size_t i = first; i < end; i++)
            if (bodies->items[i] != winner)
                drop(versions, bodies->items[i], winner);
        bodies->items[kept++] = winner;
        choose(versions, &winner->inlinees);
    }
    bodies->count = kept;
}

static int most_dropped_first(const void *left, const void *right)
{
    const struct version *a = left, *b = right;

    if (a->dropped_samples != b->dropped_samples)
        return COMPARE(b->dropped_samples, a->dropped_samples);
    int order = name_compare(a->key.name, b->key.name);
    return order ? order : COMPARE(a->key.checksum, b->key.checksum);
}

static void report(struct table *versions, struct keys *keys)
{
    uint64_t samples = 0;
    size_t dropped = 0;

    table_sort(versions, most_dropped_first);
    TABLE_EACH(struct version, version, versions) {
        samples = count_add(samples, version->dropped_samples);
        if (version->dropped && dropped++ < MOST_VERSIONS_SHOWN)
            remark("%s: kept the version with checksum %ju, and left out %ju samples of the "
                   "version with checksum %ju",
                   name_shown(keys, version->key.name), (uintmax_t)version->kept_checksum,
                   (uintmax_t)version->dropped_samples, (uintmax_t)version->key.checksum);
    }
    if (dropped)
        remark("left out %ju samples in %zu lighter %s; to use the samples of an older build, run "
               "match on them first",
               (uintmax_t)samples, dropped,
               dropped == 1 ? "version of a function" : "versions of functions");
}

void keep_heaviest_versions(struct profile *profile)
{
    struct table versions = TABLE_OF(struct version);
    bool any_rivals = has_rivals(&profile->functions);

    ARRAY_EACH(body, &profile->bodies)
        any_rivals |= has_rivals(&(*body)->inlinees);
    if (!any_rivals)
        return;
    ARRAY_EACH(body, &profile->bodies) {
        struct version *version = version_of(&versions, *body);

        version->weight = count_add(version->weight, (*body)->total);
    }
    choose(&versions, &profile->functions);
    report(&versions, profile->keys);
    table_deinit(&versions);
}
