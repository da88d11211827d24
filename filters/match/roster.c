#include "filters/match/roster.h"

#include "common/base/count.h"
#include "filters/match/sampled.h"

const struct name *roster_name(struct roster *roster, const struct name *in_profile)
{
    const struct name **own = array_slot(&roster->own_names, in_profile->id);

    if (!*own)
        *own = in_profile->text ? name_of(&roster->keys, name_text(in_profile))
                                : name_of_guid(&roster->keys, in_profile->guid);
    return *own;
}

const struct name *roster_name_for_profile(struct roster *roster, const struct name *name)
{
    struct keys *keys = roster->profile->keys;
    const struct name *known = name_find(keys, name->guid);

    if (known)
        return known;
    return roster->hashed || !name->text ? name_of_guid(keys, name->guid)
                                         : name_of(keys, name_text(name));
}

struct entry *roster_entry(struct roster *roster, const struct name *name)
{
    struct entry **slot = array_slot(&roster->entries, name->id);

    if (!*slot) {
        *slot = arena_alloc(&roster->arena, sizeof **slot);
        (*slot)->name = name;
    }
    return *slot;
}

const struct spelling *roster_spelling(struct roster *roster, const struct name *name)
{
    struct entry *entry = roster_entry(roster, name);

    if (!entry->spelling) {
        entry->spelling = arena_alloc(&roster->arena, sizeof *entry->spelling);
        spelling_init(entry->spelling, name);
    }
    return entry->spelling;
}

const struct spelling *roster_likely_spelling(struct roster *roster, const struct name *old)
{
    const struct name *successor = roster_entry(roster, old)->successor;

    return roster_spelling(roster, !old->text && successor ? successor : old);
}

struct outline *roster_version(struct roster *roster, const struct name *name, uint64_t checksum)
{
    const struct entry *entry = roster_entry(roster, name);

    ARRAY_EACH(version, &entry->versions)
        if ((*version)->checksum == checksum)
            return *version;
    return entry->versions.count ? entry->versions.items[0] : NULL;
}

const struct name *roster_successor(struct roster *roster, const struct name *name)
{
    return catalogue_defines(&roster->new, name) ? name : roster_entry(roster, name)->successor;
}

bool roster_is_orphan(struct roster *roster, const struct name *name)
{
    return !roster_successor(roster, name) &&
           roster_entry(roster, name)->absence != ABSENCE_FOREIGN;
}

bool roster_is_newcomer(struct roster *roster, const struct name *name)
{
    return catalogue_defines(&roster->new, name) && !roster_entry(roster, name)->taken &&
           !(roster->has_old && catalogue_defines(&roster->old, name));
}

static void read_profiled_code(struct roster *roster, struct catalogue *catalogue)
{
    bool missing = false;

    ARRAY_EACH(entry, &roster->profiled)
        catalogue_outline(catalogue, (*entry)->name);
    if (catalogue->lacking_first_lines > catalogue->last_id.instance)
        fail("%s: the debug information lacks the first lines of functions; build with -g, or add "
             "-fdebug-info-for-profiling",
             catalogue->binary->path);
    ARRAY_EACH(entry, &roster->profiled)
        missing |= !catalogue_defines(catalogue, (*entry)->name) &&
                   !catalogue_imports(catalogue, (*entry)->name);
    if (!missing || roster->notation.probes)
        return;
    catalogue_add_debug_names(catalogue);
    ARRAY_EACH(entry, &roster->profiled)
        catalogue_outline(catalogue, (*entry)->name);
}

static bool is_profile_of(const struct outline *sampled, const struct outline *code)
{
    if (sampled->checksum != code->checksum)
        return false;
    ARRAY_EACH(site, &sampled->sites)
        if (!outline_site(code, site->location))
            return false;
    return true;
}

/* Lets each function of the profile draw on the old binary's code, if it was taken from that. */
static void attach_old_code(struct roster *roster)
{
    uint64_t fitting = 0, other = 0;

    ARRAY_EACH(entry, &roster->profiled) {
        struct outline *code = catalogue_outline(&roster->old, (*entry)->name);

        ARRAY_EACH(each, &(*entry)->versions) {
            struct outline *version = *each;

            if (!code || !is_profile_of(version, code)) {
                other = count_add(other, code ? version->samples : 0);
                continue;
            }
            ARRAY_EACH(site, &version->sites)
                outline_site(code, site->location)->count = site->count;
            version->detail = code;
            fitting = count_add(fitting, MAX(version->samples, 1));
        }
    }
    if (roster->profiled.count && fitting <= other)
        fail("%s: the profile was not taken from this binary; give --old the build that was "
             "recorded, or leave the option out",
             roster->old.binary->path);
}

static void start_with_new_binary(struct roster *roster, const struct profile *profile,
                                  const char *new_path, bool detailed, bool by_lines_alone)
{
    *roster = (struct roster){.profile = profile};
    enrol_profile(roster, by_lines_alone);
    catalogue_open(&roster->new, new_path, &roster->keys, roster->notation, detailed);
    read_profiled_code(roster, &roster->new);
}

/* As after -g without -fdebug-info-for-profiling. The final build will have them. */
static bool lacks_discriminators(const struct roster *roster)
{
    enum { TELLING_CONDITIONS = 50 };

    return roster->notation.discriminator_mask && roster->notation.has_discriminators &&
           !roster->new.has_discriminators && roster->new.conditions > TELLING_CONDITIONS;
}

void roster_init(struct roster *roster, const struct profile *profile, const char *new_path,
                 const char *old_path)
{
    start_with_new_binary(roster, profile, new_path, old_path != NULL, false);
    if (lacks_discriminators(roster)) {
        roster_deinit(roster);
        start_with_new_binary(roster, profile, new_path, old_path != NULL, true);
    }
    if (!old_path)
        return;
    roster->has_old = true;
    catalogue_open(&roster->old, old_path, &roster->keys, roster->notation, true);
    read_profiled_code(roster, &roster->old);
    attach_old_code(roster);
}

static void entry_deinit(struct entry *entry)
{
    ARRAY_EACH(version, &entry->versions)
        outline_deinit(*version);
    array_deinit(&entry->versions);
    if (entry->spelling)
        spelling_deinit(entry->spelling);
}

void roster_deinit(struct roster *roster)
{
    ARRAY_EACH(entry, &roster->entries)
        if (*entry)
            entry_deinit(*entry);
    catalogue_close(&roster->new);
    if (roster->has_old)
        catalogue_close(&roster->old);
    array_deinit(&roster->profiled);
    array_deinit(&roster->entries);
    array_deinit(&roster->own_names);
    arena_deinit(&roster->arena);
    keys_deinit(&roster->keys);
}
