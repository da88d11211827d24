#include "filters/match/function_map.h"

#include "common/base/count.h"
#include "filters/match/profile_anchors.h"

const struct name *function_map_name(struct function_map *map, const struct name *in_profile)
{
    const struct name **own = array_slot(&map->own_names, in_profile->id);

    if (!*own)
        *own = in_profile->text ? name_of(&map->keys, name_text(in_profile))
                                : name_of_guid(&map->keys, in_profile->guid);
    return *own;
}

const struct name *function_map_name_for_profile(struct function_map *map, const struct name *name)
{
    struct keys *keys = map->profile->keys;
    const struct name *known = name_find(keys, name->guid);

    if (known)
        return known;
    return map->hashed || !name->text ? name_of_guid(keys, name->guid)
                                      : name_of(keys, name_text(name));
}

struct map_entry *function_map_entry(struct function_map *map, const struct name *name)
{
    struct map_entry **slot = array_slot(&map->entries, name->id);

    if (!*slot) {
        *slot = arena_alloc(&map->arena, sizeof **slot);
        (*slot)->name = name;
    }
    return *slot;
}

const struct name_parts *function_map_name_parts(struct function_map *map, const struct name *name)
{
    struct map_entry *entry = function_map_entry(map, name);

    if (!entry->parts) {
        entry->parts = arena_alloc(&map->arena, sizeof *entry->parts);
        name_parts_init(entry->parts, name);
    }
    return entry->parts;
}

const struct name_parts *function_map_likely_parts(struct function_map *map, const struct name *old)
{
    const struct name *new_name = function_map_entry(map, old)->new_name;

    return function_map_name_parts(map, !old->text && new_name ? new_name : old);
}

struct anchors *function_map_version(struct function_map *map, const struct name *name,
                                     uint64_t checksum)
{
    const struct map_entry *entry = function_map_entry(map, name);

    ARRAY_EACH(version, &entry->versions)
        if ((*version)->checksum == checksum)
            return *version;
    return entry->versions.count ? entry->versions.items[0] : NULL;
}

const struct name *function_map_new_name(struct function_map *map, const struct name *name)
{
    return binary_index_defines(&map->new, name) ? name : function_map_entry(map, name)->new_name;
}

bool function_map_is_missing(struct function_map *map, const struct name *name)
{
    return !function_map_new_name(map, name) &&
           function_map_entry(map, name)->missing_reason != MISSING_FOREIGN;
}

bool function_map_is_added(struct function_map *map, const struct name *name)
{
    return binary_index_defines(&map->new, name) && !function_map_entry(map, name)->taken &&
           !(map->has_old && binary_index_defines(&map->old, name));
}

static void read_profiled_code(struct function_map *map, struct binary_index *index)
{
    bool missing = false;

    ARRAY_EACH(entry, &map->profiled)
        binary_index_anchors(index, (*entry)->name);
    if (index->lacking_first_lines > index->last_id.instance)
        fail("%s: the debug information lacks the first lines of functions; build with -g, or add "
             "-fdebug-info-for-profiling",
             index->binary->path);
    ARRAY_EACH(entry, &map->profiled)
        missing |= !binary_index_defines(index, (*entry)->name) &&
                   !binary_index_imports(index, (*entry)->name);
    if (!missing || map->location_kind.probes)
        return;
    binary_index_add_debug_names(index);
    ARRAY_EACH(entry, &map->profiled)
        binary_index_anchors(index, (*entry)->name);
}

static bool is_profile_of(const struct anchors *sampled, const struct anchors *code)
{
    if (sampled->checksum != code->checksum)
        return false;
    ARRAY_EACH(anchor, &sampled->items)
        if (!anchors_at(code, anchor->location))
            return false;
    return true;
}

/* Lets each function of the profile draw on the old binary's code, if it was taken from that. */
static void attach_old_code(struct function_map *map)
{
    uint64_t fitting = 0, other = 0;

    ARRAY_EACH(entry, &map->profiled) {
        struct anchors *code = binary_index_anchors(&map->old, (*entry)->name);

        ARRAY_EACH(each, &(*entry)->versions) {
            struct anchors *version = *each;

            if (!code || !is_profile_of(version, code)) {
                other = count_add(other, code ? version->samples : 0);
                continue;
            }
            ARRAY_EACH(anchor, &version->items)
                anchors_at(code, anchor->location)->count = anchor->count;
            version->detail = code;
            fitting = count_add(fitting, MAX(version->samples, 1));
        }
    }
    if (map->profiled.count && fitting <= other)
        fail("%s: the profile was not taken from this binary; give --old the build that was "
             "recorded, or leave the option out",
             map->old.binary->path);
}

static void start_with_new_binary(struct function_map *map, const struct profile *profile,
                                  const char *new_path, bool detailed, bool by_lines_alone)
{
    *map = (struct function_map){.profile = profile};
    read_profile_anchors(map, by_lines_alone);
    binary_index_open(&map->new, new_path, &map->keys, map->location_kind, detailed);
    read_profiled_code(map, &map->new);
}

/* As after -g without -fdebug-info-for-profiling. The final build will have them. */
static bool lacks_discriminators(const struct function_map *map)
{
    enum { TELLING_CONDITIONS = 50 };

    return map->location_kind.discriminator_mask && map->location_kind.has_discriminators &&
           !map->new.has_discriminators && map->new.conditions > TELLING_CONDITIONS;
}

static bool has_probes(const char *path)
{
    struct binary *binary = binary_open(path);
    bool has = binary_has_probes(binary);

    binary_close(binary);
    return has;
}

void function_map_init(struct function_map *map, const struct profile *profile,
                       const char *new_path, const char *old_path, bool names_may_do)
{
    if (names_may_do && profile->flags & PROFILE_PROBES && !has_probes(new_path)) {
        *map = (struct function_map){.profile = profile, .names_only = true};
        read_profile_anchors(map, true);
        binary_index_open(&map->new, new_path, &map->keys, (struct location_kind){0}, false);
        return;
    }
    start_with_new_binary(map, profile, new_path, old_path != NULL, false);
    if (lacks_discriminators(map)) {
        function_map_deinit(map);
        start_with_new_binary(map, profile, new_path, old_path != NULL, true);
    }
    if (!old_path)
        return;
    map->has_old = true;
    binary_index_open(&map->old, old_path, &map->keys, map->location_kind, true);
    read_profiled_code(map, &map->old);
    attach_old_code(map);
}

static void entry_deinit(struct map_entry *entry)
{
    ARRAY_EACH(version, &entry->versions)
        anchors_deinit(*version);
    array_deinit(&entry->versions);
    if (entry->parts)
        name_parts_deinit(entry->parts);
}

void function_map_deinit(struct function_map *map)
{
    ARRAY_EACH(entry, &map->entries)
        if (*entry)
            entry_deinit(*entry);
    binary_index_close(&map->new);
    if (map->has_old)
        binary_index_close(&map->old);
    array_deinit(&map->profiled);
    array_deinit(&map->entries);
    array_deinit(&map->own_names);
    arena_deinit(&map->arena);
    keys_deinit(&map->keys);
}
