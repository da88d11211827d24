/* Every function that the profile or a binary names, and what has become of it.
 *
 * Names here belong to the roster's own keys. With the profile's, reading a binary would give
 * hashed names their text, and so change the output. */
#ifndef FILTERS_MATCH_ROSTER_H
#define FILTERS_MATCH_ROSTER_H

#include "common/profile/profile.h"
#include "filters/match/catalogue.h"
#include "filters/match/spelling.h"

/* Of a function that the new binary does not define. */
enum absence {
    ABSENCE_UNEXPLAINED, /* Nothing ties it to this program. */
    ABSENCE_FOREIGN,     /* It is known to be another binary's. */
    ABSENCE_GONE,
    ABSENCE_RENAMED,
};

struct entry {
    const struct name *name;
    ARRAY(struct outline *) versions; /* The profile's, one for each checksum; heaviest first. */
    bool profiled;                    /* The profile names it, if only as a callee. */
    bool taken;                       /* It is no new function, or is known as a renamed one. */
    enum absence absence;
    const struct name *successor; /* If renamed. */
    size_t orphan_calls;          /* How many it had when they were last followed. */
    struct spelling *spelling;    /* Private. */
};

typedef ARRAY(struct entry *) entry_array;

struct roster {
    struct keys keys;
    const struct profile *profile; /* Borrowed. */
    struct notation notation;
    bool zero_filled; /* The profile lists locations that never ran, too. */
    bool has_targets; /* It says where calls went. */
    bool hashed;      /* Some of its names are MD5 hashes. */
    struct catalogue new, old;
    bool has_old;

    entry_array profiled;                 /* Heaviest first. */
    entry_array entries;                  /* By name id. */
    ARRAY(const struct name *) own_names; /* By the id of a name in the profile. */
    struct arena arena;
};

/* Reads the code of the profile's functions. `old_path` may be NULL. */
void roster_init(struct roster *roster, const struct profile *profile, const char *new_path,
                 const char *old_path);
void roster_deinit(struct roster *roster);

/* Between the profile's keys and the roster's. */
NEVER_NULL const struct name *roster_name(struct roster *roster, const struct name *in_profile);
NEVER_NULL const struct name *roster_name_for_profile(struct roster *roster,
                                                      const struct name *name);

/* Makes an empty one for a new name. It never moves. */
NEVER_NULL struct entry *roster_entry(struct roster *roster, const struct name *name);
NEVER_NULL const struct spelling *roster_spelling(struct roster *roster, const struct name *name);
/* The same, but a renamed function of which only the MD5 is known borrows its successor's. */
NEVER_NULL const struct spelling *roster_likely_spelling(struct roster *roster,
                                                         const struct name *old);

/* The profile's outline with that checksum, else the heaviest; NULL if it has none. */
struct outline *roster_version(struct roster *roster, const struct name *name, uint64_t checksum);

/* What the new binary calls an old function, or NULL if it has none. */
const struct name *roster_successor(struct roster *roster, const struct name *name);

/* An old function that is missing, and may have been renamed. */
bool roster_is_orphan(struct roster *roster, const struct name *name);
/* A new function that may be an orphan under another name. */
bool roster_is_newcomer(struct roster *roster, const struct name *name);

static inline uint64_t entry_samples(const struct entry *entry)
{
    return entry->versions.count ? entry->versions.items[0]->samples : 0;
}

/* A location of the profile as outlines have it. */
static inline struct location roster_location(const struct roster *roster, struct location location)
{
    return (struct location){location.offset,
                             location.discriminator & roster->notation.discriminator_mask};
}

#endif
