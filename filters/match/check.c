#include "filters/match/check.h"

#include "common/base/count.h"
#include "common/base/table.h"

struct function_by_stem {
    uint64_t key;
    const struct name *name;
};

static bool has_unique_suffix(const struct name *name)
{
    return name->text && strstr(name->text, ".__uniq.");
}

static bool is_absent(struct function_map *map, const struct name *name)
{
    return !binary_index_defines(&map->new, name) &&
           function_map_entry(map, name)->missing_reason != MISSING_FOREIGN;
}

/* The binary's functions that the profile does not name. */
static struct table index_stems(struct function_map *map)
{
    struct table stems = TABLE_OF(struct function_by_stem);

    ARRAY_EACH(indexed, &map->new.functions) {
        const struct name *name = *indexed && (*indexed)->defined ? (*indexed)->anchors.name : NULL;

        if (!name || !name->text || function_map_entry(map, name)->profiled)
            continue;
        struct function_by_stem *entry =
            table_insert(&stems, &function_map_name_parts(map, name)->stem);
        entry->name = name;
    }
    return stems;
}

/* Of a hashed name, only the search for renamed functions can tell. */
static const struct name *with_other_suffix(struct function_map *map, const struct table *stems,
                                            const struct name *name)
{
    const struct name *renamed = function_map_entry(map, name)->new_name;

    if (!name->text)
        return renamed && has_unique_suffix(renamed) ? renamed : NULL;
    const struct function_by_stem *same =
        table_find(stems, &function_map_name_parts(map, name)->stem);
    return same ? same->name : NULL;
}

struct name_checker {
    struct function_map *map;
    struct table stems;
    struct name_check result;
    uint64_t missing, other_suffix, heaviest;
};

static void check_samples(struct name_checker *checker, const struct function_samples *samples)
{
    const struct name *name = function_map_name(checker->map, samples->name);
    bool absent = is_absent(checker->map, name);
    const struct name *new = absent ? with_other_suffix(checker->map, &checker->stems, name) : NULL;

    /* Where the profile has no suffixes, clang ignores its own. An inlinee may have left no code.
     */
    if (!absent || (new ? name->text && !has_unique_suffix(name) : samples->parent != NULL)) {
        ARRAY_EACH(inlinee, &samples->inlinees)
            check_samples(checker, *inlinee);
        return;
    }
    checker->missing = count_add(checker->missing, samples->total);
    checker->other_suffix = count_add(checker->other_suffix, new ? samples->total : 0);
    if (new && samples->total > checker->heaviest) {
        checker->heaviest = samples->total;
        checker->result.old = name;
        checker->result.new = new;
    }
}

static bool lacks_any(struct function_map *map)
{
    ARRAY_EACH(entry, &map->profiled)
        if (is_absent(map, (*entry)->name))
            return true;
    return false;
}

struct name_check check_names(struct function_map *map)
{
    struct name_checker checker = {.map = map};
    uint64_t all = 0;

    if (!lacks_any(map))
        return checker.result;
    /* Without probes, only the code of its callers shows that a function was inlined everywhere. */
    if (map->names_only)
        binary_index_read_more(&map->new, 1, 0);
    checker.stems = index_stems(map);
    ARRAY_EACH(function, &map->profile->functions) {
        all = count_add(all, (*function)->total);
        check_samples(&checker, *function);
    }
    table_deinit(&checker.stems);
    checker.result.missing = count_share(checker.missing, all);
    checker.result.other_suffix = count_share(checker.other_suffix, all);
    return checker.result;
}

void explain_suffixes(const struct name_check *check)
{
    if (!check->new)
        return;
    remark("%.3g%% of the samples are in static functions that this build names otherwise, such as "
           "%s, now %s",
           100 * check->other_suffix, check->old->text ? check->old->text : "a hashed one",
           check->new->text);
    if (!has_unique_suffix(check->new))
        remark("only the recorded build had -funique-internal-linkage-names; give it to both");
    else
        remark("-funique-internal-linkage-names hashes the source's path as it was typed, so "
               "$PWD/x.c and x.c differ; spell the paths alike in both builds, as the flags of "
               "profpipe --flags do, or repair the profile with match");
}
