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
typedef ARRAY(const struct name *) name_array;

struct holders {
    struct clue key;
    name_array names; /* At most one too many. */
};

struct orphan {
    const struct name *key;
    clue_array clues;
    const struct name *last_caller;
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

/* Gives each orphan that the function calls the clues of that call. */
static bool describe_callees(struct clue_index *index, const struct outline *caller,
                             const struct name *successor)
{
    bool any = false;

    ARRAY_EACH(call, &caller->calls) {
        struct orphan *orphan = table_find(&index->orphans, (const void *)&call->callee);

        if (!orphan || orphan->last_caller == successor)
            continue;
        add_caller_clues(&orphan->clues, successor, roster_spelling(index->roster, call->callee));
        orphan->last_caller = successor;
        any = true;
    }
    return any;
}

static void describe_orphan(struct clue_index *index, const struct entry *entry)
{
    struct orphan *orphan = table_insert(&index->orphans, (const void *)&entry->name);

    add_name_clues(&orphan->clues, roster_spelling(index->roster, entry->name));
    if (entry->versions.count)
        add_code_clues(&orphan->clues, index->roster, outline_fullest(entry->versions.items[0]));
}

/* Adds to `callers` the new functions that called an orphan in the old code. */
static void describe_orphans(struct clue_index *index, name_array *callers)
{
    struct roster *roster = index->roster;

    ARRAY_EACH(entry, &roster->profiled)
        if (roster_is_orphan(roster, (*entry)->name))
            describe_orphan(index, *entry);
    ARRAY_EACH(entry, &roster->profiled) {
        const struct name *successor = roster_successor(roster, (*entry)->name);

        if (successor && (*entry)->versions.count && catalogue_outline(&roster->new, successor) &&
            describe_callees(index, roster_version(roster, (*entry)->name, 0), successor))
            array_push(callers, successor);
    }
}

/* Empties `clues`. Most of them are no orphan's, and are not kept. */
static void file_under(struct clue_index *index, clue_array *clues, const struct name *name)
{
    ARRAY_EACH(clue, clues) {
        struct holders *holders = table_find(&index->holders, clue);

        if (holders && holders->names.count <= MAX_HOLDERS &&
            (!holders->names.count || array_last(&holders->names) != name))
            array_push(&holders->names, name);
    }
    clues->count = 0;
}

static void file_callees(struct clue_index *index, clue_array *clues, const struct name *caller)
{
    struct roster *roster = index->roster;
    const struct outline *outline = catalogue_outline_so_far(&roster->new, caller);

    ARRAY_EACH(call, &outline->calls) {
        if (roster_is_newcomer(roster, call->callee)) {
            add_caller_clues(clues, caller, roster_spelling(roster, call->callee));
            file_under(index, clues, call->callee);
        }
    }
}

static void file_newcomers(struct clue_index *index, clue_array *clues)
{
    struct roster *roster = index->roster;

    ARRAY_EACH(listing, &roster->new.listings) {
        struct outline *outline = *listing ? &(*listing)->outline : NULL;

        if (!outline || !roster_is_newcomer(roster, outline->name))
            continue;
        outline_settle(outline);
        add_name_clues(clues, roster_spelling(roster, outline->name));
        add_code_clues(clues, roster, outline);
        file_under(index, clues, outline->name);
    }
}

void clue_index_init(struct clue_index *index, struct roster *roster)
{
    name_array callers = {0};
    clue_array clues = {0};

    *index = (struct clue_index){roster, TABLE_OF(struct orphan), TABLE_OF(struct holders)};
    describe_orphans(index, &callers);
    TABLE_EACH(struct orphan, orphan, &index->orphans)
        ARRAY_EACH(clue, &orphan->clues)
            table_insert(&index->holders, clue);
    ARRAY_EACH(caller, &callers)
        file_callees(index, &clues, *caller);
    file_newcomers(index, &clues);
    array_deinit(&clues);
    array_deinit(&callers);
}

void clue_index_deinit(struct clue_index *index)
{
    TABLE_EACH(struct orphan, orphan, &index->orphans)
        array_deinit(&orphan->clues);
    TABLE_EACH(struct holders, holders, &index->holders)
        array_deinit(&holders->names);
    table_deinit(&index->orphans);
    table_deinit(&index->holders);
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
    const struct orphan *described = table_find(&index->orphans, (const void *)&orphan->name);

    ARRAY_EACH(clue, &described->clues) {
        const struct holders *holders = table_find(&index->holders, clue);

        if (holders->names.count > MAX_HOLDERS)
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
}
