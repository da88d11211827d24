#include "filters/match/rename_candidates.h"

#include "common/base/hash.h"
#include "filters/match/weights.h"

enum {
    MAX_OWNERS = 32, /* A feature that more functions share is none. */
    MAX_CANDIDATES = 8,
};

enum feature_kind {
    FEATURE_STEM,
    FEATURE_SKELETON,
    FEATURE_MEMBER,
    FEATURE_BASE_NAME,
    FEATURE_CHECKSUM,
    FEATURE_LAYOUT,
    FEATURE_CALLEE,
    FEATURE_CALLER,
    FEATURE_CALLER_AND_BASE_NAME,
};

struct feature {
    uint64_t kind, value;
};

typedef ARRAY(struct feature) feature_array;
typedef ARRAY(const struct name *) name_array;

struct feature_owners {
    struct feature key;
    name_array names; /* At most one too many. */
};

struct missing_features {
    const struct name *key;
    feature_array features;
    const struct name *last_caller;
};

struct tallied_candidate {
    const struct name *key;
    struct rename_candidate candidate;
};

static void add_feature(feature_array *features, enum feature_kind kind, uint64_t value)
{
    if (value)
        array_push(features, (struct feature){kind, value});
}

static void add_name_features(feature_array *features, const struct name_parts *parts)
{
    add_feature(features, FEATURE_STEM, parts->stem);
    add_feature(features, FEATURE_SKELETON, parts->skeleton);
    add_feature(features, FEATURE_MEMBER, parts->member);
    add_feature(features, FEATURE_BASE_NAME, parts->base);
}

static void add_caller_features(feature_array *features, const struct name *caller,
                                const struct name_parts *parts)
{
    add_feature(features, FEATURE_CALLER, caller->guid);
    add_feature(features, FEATURE_CALLER_AND_BASE_NAME, hash_word(caller->guid, parts->base));
}

/* Runs of anchors, by their spacing: an edit spoils only the runs that it touches. */
static void add_layout_features(feature_array *features, const struct anchors *anchors)
{
    enum { RUN = 5, LAST_OFFSET = 200 };
    const struct anchor *items = anchors->items.items;
    size_t count = 0;

    while (count < anchors->items.count && items[count].location.offset <= LAST_OFFSET)
        count++;
    for (size_t first = 0; first == 0 || first + RUN <= count; first++) {
        uint64_t hash = 0;

        for (size_t i = first; i < MIN(first + RUN, count); i++)
            hash = hash_word(hash_word(hash, items[i].location.discriminator),
                             items[i].location.offset - (first ? items[first].location.offset : 0));
        add_feature(features, FEATURE_LAYOUT, hash);
    }
}

static void add_code_features(feature_array *features, struct function_map *map,
                              const struct anchors *anchors)
{
    add_feature(features, FEATURE_CHECKSUM, anchors->checksum);
    add_layout_features(features, anchors);
    ARRAY_EACH(call, &anchors->calls) {
        const struct name *callee = function_map_new_name(map, call->callee);

        add_feature(features, FEATURE_CALLEE, callee ? callee->guid : 0);
    }
}

/* Gives each missing function that the function calls the features of that call. */
static bool describe_callees(struct feature_index *index, const struct anchors *caller,
                             const struct name *new_name)
{
    bool any = false;

    ARRAY_EACH(call, &caller->calls) {
        struct missing_features *missing =
            table_find(&index->missing_functions, (const void *)&call->callee);

        if (!missing || missing->last_caller == new_name)
            continue;
        add_caller_features(&missing->features, new_name,
                            function_map_name_parts(index->map, call->callee));
        missing->last_caller = new_name;
        any = true;
    }
    return any;
}

static void describe_missing(struct feature_index *index, const struct map_entry *entry)
{
    struct missing_features *missing =
        table_insert(&index->missing_functions, (const void *)&entry->name);

    add_name_features(&missing->features, function_map_name_parts(index->map, entry->name));
    if (entry->versions.count)
        add_code_features(&missing->features, index->map,
                          anchors_fullest(entry->versions.items[0]));
}

/* Adds to `callers` the new functions that called a missing function in the old code. */
static void describe_all_missing(struct feature_index *index, name_array *callers)
{
    struct function_map *map = index->map;

    ARRAY_EACH(entry, &map->profiled)
        if (function_map_is_missing(map, (*entry)->name))
            describe_missing(index, *entry);
    ARRAY_EACH(entry, &map->profiled) {
        const struct name *new_name = function_map_new_name(map, (*entry)->name);

        if (new_name && (*entry)->versions.count && binary_index_anchors(&map->new, new_name) &&
            describe_callees(index, function_map_version(map, (*entry)->name, 0), new_name))
            array_push(callers, new_name);
    }
}

/* Empties `features`. Most of them are no missing function's, and are not kept. */
static void index_under(struct feature_index *index, feature_array *features,
                        const struct name *name)
{
    ARRAY_EACH(feature, features) {
        struct feature_owners *owners = table_find(&index->owners, feature);

        if (owners && owners->names.count <= MAX_OWNERS &&
            (!owners->names.count || array_last(&owners->names) != name))
            array_push(&owners->names, name);
    }
    features->count = 0;
}

static void index_callees(struct feature_index *index, feature_array *features,
                          const struct name *caller)
{
    struct function_map *map = index->map;
    const struct anchors *anchors = binary_index_anchors_so_far(&map->new, caller);

    ARRAY_EACH(call, &anchors->calls) {
        if (function_map_is_added(map, call->callee)) {
            add_caller_features(features, caller, function_map_name_parts(map, call->callee));
            index_under(index, features, call->callee);
        }
    }
}

static void index_added_functions(struct feature_index *index, feature_array *features)
{
    struct function_map *map = index->map;

    ARRAY_EACH(indexed, &map->new.functions) {
        struct anchors *anchors = *indexed ? &(*indexed)->anchors : NULL;

        if (!anchors || !function_map_is_added(map, anchors->name))
            continue;
        anchors_finalize(anchors);
        add_name_features(features, function_map_name_parts(map, anchors->name));
        add_code_features(features, map, anchors);
        index_under(index, features, anchors->name);
    }
}

void feature_index_init(struct feature_index *index, struct function_map *map)
{
    name_array callers = {0};
    feature_array features = {0};

    *index = (struct feature_index){map, TABLE_OF(struct missing_features),
                                    TABLE_OF(struct feature_owners)};
    describe_all_missing(index, &callers);
    TABLE_EACH(struct missing_features, missing, &index->missing_functions)
        ARRAY_EACH(feature, &missing->features)
            table_insert(&index->owners, feature);
    ARRAY_EACH(caller, &callers)
        index_callees(index, &features, *caller);
    index_added_functions(index, &features);
    array_deinit(&features);
    array_deinit(&callers);
}

void feature_index_deinit(struct feature_index *index)
{
    TABLE_EACH(struct missing_features, missing, &index->missing_functions)
        array_deinit(&missing->features);
    TABLE_EACH(struct feature_owners, owners, &index->owners)
        array_deinit(&owners->names);
    table_deinit(&index->missing_functions);
    table_deinit(&index->owners);
}

static int strongest_first(const void *left, const void *right)
{
    const struct rename_candidate *a = left, *b = right;

    return a->strength != b->strength ? COMPARE(b->strength, a->strength)
                                      : COMPARE(a->name->guid, b->name->guid);
}

void feature_index_find(const struct feature_index *index, const struct map_entry *missing,
                        rename_candidate_array *candidates)
{
    const struct name_parts *parts = function_map_name_parts(index->map, missing->name);
    struct table tally = TABLE_OF(struct tallied_candidate);
    const struct missing_features *described =
        table_find(&index->missing_functions, (const void *)&missing->name);

    ARRAY_EACH(feature, &described->features) {
        const struct feature_owners *owners = table_find(&index->owners, feature);

        if (owners->names.count > MAX_OWNERS)
            continue;
        ARRAY_EACH(name, &owners->names) {
            struct tallied_candidate *entry = table_insert(&tally, (const void *)name);

            entry->candidate.related |= feature->kind >= FEATURE_CALLER;
            entry->candidate.strength += 1.0 / (double)owners->names.count;
        }
    }
    TABLE_EACH(struct tallied_candidate, entry, &tally) {
        entry->candidate.name = entry->key;
        entry->candidate.strength +=
            BASE_NAME_FACTOR *
            name_similarity(parts, function_map_name_parts(index->map, entry->key));
        array_push(candidates, entry->candidate);
    }
    array_sort(candidates, strongest_first);
    candidates->count = MIN(candidates->count, MAX_CANDIDATES);
    table_deinit(&tally);
}
