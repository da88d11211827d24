/* Every function that the profile or a binary names, and what has become of it.
 *
 * Names here belong to the function map's own keys. With the profile's, reading a binary would give
 * hashed names their text, and so change the output. */
#ifndef FILTERS_MATCH_FUNCTION_MAP_H
#define FILTERS_MATCH_FUNCTION_MAP_H

#include "common/profile/profile.h"
#include "filters/match/binary_index.h"
#include "filters/match/name_similarity.h"

/* Of a function that the new binary does not define. */
enum missing_reason {
    MISSING_UNEXPLAINED, /* Nothing ties it to this program. */
    MISSING_FOREIGN,     /* It is known to be another binary's. */
    MISSING_GONE,
    MISSING_RENAMED,
};

struct map_entry {
    const struct name *name;
    ARRAY(struct anchors *) versions; /* The profile's, one for each checksum; heaviest first. */
    bool profiled;                    /* The profile names it, if only as a callee. */
    bool taken;                       /* It is no new function, or is known as a renamed one. */
    enum missing_reason missing_reason;
    const struct name *new_name; /* If renamed. */
    const struct name *old_name; /* If it is the new name of one. */
    size_t missing_calls;        /* How many it had when they were last followed. */
    struct name_parts *parts;    /* Private. */
};

typedef ARRAY(struct map_entry *) entry_array;

struct function_map {
    struct keys keys;
    const struct profile *profile; /* Borrowed. */
    struct location_kind location_kind;
    bool zero_filled; /* The profile lists locations that never ran, too. */
    bool has_targets; /* It says where calls went. */
    bool hashed;      /* Some of its names are MD5 hashes. */
    struct binary_index new, old;
    bool has_old;
    bool names_only; /* Locations cannot be compared, and nothing may be matched. */

    entry_array profiled;                 /* Heaviest first. */
    entry_array entries;                  /* By name id. */
    ARRAY(const struct name *) own_names; /* By the id of a name in the profile. */
    struct arena arena;
};

/* Reads the code of the profile's functions. `old_path` may be NULL. With `names_may_do`, a new
 * binary that lacks the profile's probes sets names_only rather than failing. */
void function_map_init(struct function_map *map, const struct profile *profile,
                       const char *new_path, const char *old_path, bool names_may_do);
void function_map_deinit(struct function_map *map);

/* Between the profile's keys and the function map's. */
NEVER_NULL const struct name *function_map_name(struct function_map *map,
                                                const struct name *in_profile);
NEVER_NULL const struct name *function_map_name_for_profile(struct function_map *map,
                                                            const struct name *name);

/* Makes an empty one for a new name. It never moves. */
NEVER_NULL struct map_entry *function_map_entry(struct function_map *map, const struct name *name);
NEVER_NULL const struct name_parts *function_map_name_parts(struct function_map *map,
                                                            const struct name *name);
/* The same, but a renamed function of which only the MD5 is known borrows its new name's. */
NEVER_NULL const struct name_parts *function_map_likely_parts(struct function_map *map,
                                                              const struct name *old);

/* The profile's anchors with that checksum, else the heaviest; NULL if it has none. */
struct anchors *function_map_version(struct function_map *map, const struct name *name,
                                     uint64_t checksum);

/* What the new binary calls an old function, or NULL if it has none. */
const struct name *function_map_new_name(struct function_map *map, const struct name *name);

/* An old function that is missing, and may have been renamed. */
bool function_map_is_missing(struct function_map *map, const struct name *name);
/* A new function that may be a missing function under another name. */
bool function_map_is_added(struct function_map *map, const struct name *name);

static inline uint64_t entry_samples(const struct map_entry *entry)
{
    return entry->versions.count ? entry->versions.items[0]->samples : 0;
}

/* A location of the profile as anchors have it. */
static inline struct location function_map_location(const struct function_map *map,
                                                    struct location location)
{
    return (struct location){location.offset,
                             location.discriminator & map->location_kind.discriminator_mask};
}

#endif
