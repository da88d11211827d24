#include "filters/emit/versions.h"

#include "common/base/count.h"
#include "common/base/table.h"

enum { MOST_VERSIONS_SHOWN = 10 };

struct function_version {
    struct {
        const struct name *name;
        uint64_t checksum;
    } key;
    uint64_t weight;
    uint64_t dropped_samples;
    uint64_t kept_checksum;
    bool dropped;
};

static struct function_version *version_of(struct table *versions,
                                           const struct function_samples *function_samples)
{
    return table_insert(versions, &(struct function_version){
                                      .key = {function_samples->name, function_samples->checksum}});
}

static bool compete(const struct function_samples *a, const struct function_samples *b)
{
    return a->name == b->name && a->callers == b->callers && location_equal(a->site, b->site);
}

static bool has_rivals(const function_samples_array *all_samples)
{
    for (size_t i = 1; i < all_samples->count; i++)
        if (compete(all_samples->items[i - 1], all_samples->items[i]))
            return true;
    return false;
}

static void drop(struct table *versions, const struct function_samples *loser,
                 const struct function_samples *winner)
{
    struct function_version *version = version_of(versions, loser);

    for (struct function_samples *around = loser->parent; around; around = around->parent)
        around->total = count_subtract(around->total, loser->total);
    /* A function profile without a checksum or samples only marks a call. */
    version->dropped |= loser->checksum || loser->total;
    version->dropped_samples = count_add(version->dropped_samples, loser->total);
    version->kept_checksum = winner->checksum;
}

static void choose(struct table *versions, function_samples_array *all_samples)
{
    size_t kept = 0;

    for (size_t first = 0, end; first < all_samples->count; first = end) {
        struct function_samples *winner = all_samples->items[first];

        for (end = first + 1; end < all_samples->count && compete(winner, all_samples->items[end]);
             end++)
            if (!winner->checksum || version_of(versions, all_samples->items[end])->weight >
                                         version_of(versions, winner)->weight)
                winner = all_samples->items[end];
        for (size_t i = first; i < end; i++)
            if (all_samples->items[i] != winner)
                drop(versions, all_samples->items[i], winner);
        all_samples->items[kept++] = winner;
        choose(versions, &winner->inlinees);
    }
    all_samples->count = kept;
}

static int most_dropped_first(const void *left, const void *right)
{
    const struct function_version *a = left, *b = right;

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
    TABLE_EACH(struct function_version, version, versions) {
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
    struct table versions = TABLE_OF(struct function_version);
    bool any_rivals = has_rivals(&profile->functions);

    ARRAY_EACH(function_samples, &profile->all_samples)
        any_rivals |= has_rivals(&(*function_samples)->inlinees);
    if (!any_rivals)
        return;
    ARRAY_EACH(function_samples, &profile->all_samples) {
        struct function_version *version = version_of(&versions, *function_samples);

        version->weight = count_add(version->weight, (*function_samples)->total);
    }
    choose(&versions, &profile->functions);
    report(&versions, profile->keys);
    table_deinit(&versions);
}
