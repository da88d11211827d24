#include "filters/match/absences.h"

static void mark_one(struct roster *roster, const struct name *name, enum absence absence,
                     entry_array *pending)
{
    struct entry *entry = roster_entry(roster, name);

    if (entry->absence != ABSENCE_UNEXPLAINED || catalogue_defines(&roster->new, name))
        return;
    entry->absence = absence;
    array_push(pending, entry);
}

static void mark_with_callees(struct roster *roster, const struct name *name, enum absence absence)
{
    entry_array pending = {0};

    mark_one(roster, name, absence, &pending);
    while (pending.count) {
        const struct entry *entry = pending.items[--pending.count];

        ARRAY_EACH(version, &entry->versions)
            ARRAY_EACH(call, &(*version)->calls)
                mark_one(roster, call->callee, absence, &pending);
    }
    array_deinit(&pending);
}

void mark_foreign(struct roster *roster)
{
    ARRAY_EACH(each, &roster->profiled) {
        struct entry *entry = *each;

        if (!roster->has_old && catalogue_imports(&roster->new, entry->name))
            mark_with_callees(roster, entry->name, ABSENCE_FOREIGN);
        if (roster->has_old && !catalogue_defines(&roster->old, entry->name) &&
            !catalogue_defines(&roster->new, entry->name))
            entry->absence = ABSENCE_FOREIGN;
    }
}

void mark_gone(struct roster *roster, const struct name *name)
{
    mark_with_callees(roster, name, ABSENCE_GONE);
}

static bool inlined_own_function(struct roster *roster, const struct function_samples *samples)
{
    ARRAY_EACH(inlinee, &samples->inlinees) {
        const struct name *name = roster_name(roster, (*inlinee)->name);
        const struct name *successor = roster_successor(roster, name);

        if (successor ? !roster_spelling(roster, successor)->standard
                      : inlined_own_function(roster, *inlinee))
            return true;
    }
    return false;
}

void mark_gone_roots(struct roster *roster)
{
    ARRAY_EACH(function, &roster->profile->functions) {
        const struct name *name = roster_name(roster, (*function)->name);

        if (roster_is_orphan(roster, name) &&
            (roster->has_old || inlined_own_function(roster, *function)))
            mark_gone(roster, name);
    }
}
