#include "filters/match/clues.h"

#include "common/base/hash.h"

enum {
    MAX_HOLDERS = 32, /* A clue that more functions share is none. */
    MAX_LEADS = 8,
};

enum clue_kind {
    CLUE_STEM,
    CLUE_SKELETON,
    CLUE_MEMBER,
    CLUE_BASE_NAME,
    CLUE_CHECKSUM,
    CLUE_LAYOUT,
    CLUE_CALLEE,
    CLUE_CALLER,
    CLUE_CALLER_AND_BASE_NAME,
};

struct clue {
    uint64_t kind, value;
};

typedef ARRAY(struct clue) clue_array;

struct holders {
    struct clue key;
    ARRAY(const struct name *) names; /* At most one too many. */
};

struct callers {
    const struct name *key;
    ARRAY(const struct name *) names;
};

struct tallied_lead {
    const struct name *key;
    struct lead lead;
};

static void add_clue(clue_array *clues, enum clue_kind kind, uint64_t value)
{
    if (value)
        array_push(clues, (struct clue){kind, value});
}

static void add_name_clues(clue_array *clues, const struct spelling *spelling)
{
    add_clue(clues, CLUE_STEM, spelling->stem);
    add_clue(clues, CLUE_SKELETON, spelling->skeleton);
    add_clue(clues, CLUE_MEMBER, spelling->member);
    add_clue(clues, CLUE_BASE_NAME, spelling->base);
}

static void add_caller_clues(clue_array *clues, const struct name *caller,
                             const struct spelling *spelling)
{
    add_clue(clues, CLUE_CALLER, caller->guid);
    add_clue(clues, CLUE_CALLER_AND_BASE_NAME, hash_word(caller->guid, spelling->base));
}

/* Runs of sites, by their spacing: an edit spoils only the runs that it touches. */
static void add_layout_clues(clue_array *clues, const struct outline *outline)
{
    enum { RUN = 5, LAST_OFFSET = 200 };
    const struct site *sites = outline->sites.items;
    size_t count = 0;

    while (count < outline->sites.count && sites[count].location.offset <= LAST_OFFSET)
        count++;
    for (size_t first = 0; first == 0 || first + RUN <= count; first++) {
        uint64_t hash = 0;

        for (size_t i = first; i < MIN(first + RUN, count); i++)
            hash = hash_word(hash_word(hash, sites[i].location.discriminator),
                             sites[i].location.offset - (first ? sites[first].location.offset : 0));
        add_clue(clues, CLUE_LAYOUT, hash);
    }
}

static void add_code_clues(clue_array *clues, struct roster *roster, const struct outline *outline)
{
    add_clue(clues, CLUE_CHECKSUM, outline->checksum);
    add_layout_clues(clues, outline);
    ARRAY_EACH(call, &outline->calls) {
        const struct name *callee = roster_successor(roster, call->callee);

        add_clue(clues, CLUE_CALLEE, callee ? callee->guid : 0);
    }
}

/* Empties `clues`. */
static void file_under(struct clue_index *index, clue_array *clues, const struct name *name)
{
    ARRAY_EACH(clue, clues) {
        struct holders *holders = table_insert(&index->holders, clue);

        if (holders->names.count <= MAX_HOLDERS &&
            (!holders->names.count || array_last(&holders->names) != name))
            array_push(&holders->names, name);
    }
    clues->count = 0;
}

static void file_newcomers(struct clue_index *index, clue_array *clues)
{
    struct roster *roster = index->roster;

    ARRAY_EACH(listing, &roster->new.listings) {
        const struct name *name = *listing ? (*listing)->outline.name : NULL;

        if (!name || !roster_is_newcomer(roster, name))
            continue;
        catalogue_outline_so_far(&roster->new, name);
        add_name_clues(clues, roster_spelling(roster, name));
        add_code_clues(clues, roster, &(*listing)->outline);
        file_under(index, clues, name);
    }
}

static void file_callees(struct clue_index *index, clue_array *clues, const struct entry *caller)
{
    struct roster *roster = index->roster;
    const struct name *successor = roster_successor(roster, caller->name);
    const struct outline *old = roster_version(roster, caller->name, 0);
    const struct outline *new = successor ? catalogue_outline(&roster->new, successor) : NULL;

    if (!old || !new)
        return;
    ARRAY_EACH(call, &new->calls) {
        if (roster_is_newcomer(roster, call->callee)) {
            add_caller_clues(clues, successor, roster_spelling(roster, call->callee));
            file_under(index, clues, call->callee);
        }
    }
    ARRAY_EACH(call, &old->calls) {
        if (roster_is_orphan(roster, call->callee)) {
            struct callers *callers = table_insert(&index->callers, (const void *)&call->callee);

            if (!callers->names.count || array_last(&callers->names) != successor)
                array_push(&callers->names, successor);
        }
    }
}

void clue_index_init(struct clue_index *index, struct roster *roster)
{
    clue_array clues = {0};

    *index = (struct clue_index){roster, TABLE_OF(struct holders), TABLE_OF(struct callers)};
    ARRAY_EACH(entry, &roster->profiled)
        file_callees(index, &clues, *entry);
    file_newcomers(index, &clues);
    array_deinit(&clues);
}

void clue_index_deinit(struct clue_index *index)
{
    TABLE_EACH(struct holders, holders, &index->holders)
        array_deinit(&holders->names);
    TABLE_EACH(struct callers, callers, &index->callers)
        array_deinit(&callers->names);
    table_deinit(&index->holders);
    table_deinit(&index->callers);
}

static clue_array clues_of(const struct clue_index *index, const struct entry *orphan)
{
    struct roster *roster = index->roster;
    const struct spelling *spelling = roster_spelling(roster, orphan->name);
    const struct callers *callers = table_find(&index->callers, (const void *)&orphan->name);
    clue_array clues = {0};

    add_name_clues(&clues, spelling);
    if (orphan->versions.count)
        add_code_clues(&clues, roster, outline_fullest(orphan->versions.items[0]));
    if (callers)
        ARRAY_EACH(caller, &callers->names)
            add_caller_clues(&clues, *caller, spelling);
    return clues;
}

static int compare_leads(const void *left, const void *right)
{
    const struct lead *a = left, *b = right;

    return a->strength != b->strength ? COMPARE(b->strength, a->strength)
                                      : COMPARE(a->name->guid, b->name->guid);
}

void clue_index_find(const struct clue_index *index, const struct entry *orphan, lead_array *leads)
{
    const struct spelling *spelling = roster_spelling(index->roster, orphan->name);
    struct table tally = TABLE_OF(struct tallied_lead);
    clue_array clues = clues_of(index, orphan);

    ARRAY_EACH(clue, &clues) {
        const struct holders *holders = table_find(&index->holders, clue);

        if (!holders || holders->names.count > MAX_HOLDERS)
            continue;
        ARRAY_EACH(name, &holders->names) {
            struct tallied_lead *entry = table_insert(&tally, (const void *)name);

            entry->lead.related |= clue->kind >= CLUE_CALLER;
            entry->lead.strength += 1.0 / (double)holders->names.count;
        }
    }
    TABLE_EACH(struct tallied_lead, entry, &tally) {
        entry->lead.name = entry->key;
        entry->lead.strength +=
            4 * spelling_likeness(spelling, roster_spelling(index->roster, entry->key));
        array_push(leads, entry->lead);
    }
    array_sort(leads, compare_leads);
    leads->count = MIN(leads->count, MAX_LEADS);
    table_deinit(&tally);
    array_deinit(&clues);
}
