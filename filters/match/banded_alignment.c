#include "filters/match/banded_alignment.h"

#include "common/base/hash.h"
#include "common/base/table.h"

enum { CELL_BUDGET = 1 << 18, LEAST_REACH = 16, RUN_GROUPS = 8 };

struct unique_pair {
    size_t old, new;
};

typedef ARRAY(struct unique_pair) unique_pair_array;

struct occurrence {
    uint64_t key;
    size_t times[2], where[2]; /* By enum build_side. */
};

static void note_occurrence(struct table *occurrences, uint64_t key, enum build_side side,
                            size_t where)
{
    struct occurrence *occurrence = table_insert(occurrences, &key);

    occurrence->times[side]++;
    occurrence->where[side] = where;
}

/* A group is known by its callee, and by the callees and spacing of a few anchor groups from there
 * on. */
static void note_occurrences(struct table *occurrences, struct group_list groups,
                             enum build_side side)
{
    for (size_t i = 0; i < groups.count; i++) {
        uint64_t phrase = 0;

        if (groups.items[i].callees.hashes[0])
            note_occurrence(occurrences, groups.items[i].callees.hashes[0], side, i);
        for (size_t j = i; j < MIN(i + RUN_GROUPS, groups.count); j++)
            phrase = hash_word(hash_word(phrase, groups.items[j].callees.hashes[0]),
                               groups.items[j].position - groups.items[i].position);
        note_occurrence(occurrences, phrase, side, i);
    }
}

/* What occurs exactly once on each side, in the old side's order. */
static unique_pair_array find_unique_pairs(struct group_list old, struct group_list new)
{
    struct table occurrences = TABLE_OF(struct occurrence);
    unique_pair_array pairs = {0};

    note_occurrences(&occurrences, old, SIDE_OLD);
    note_occurrences(&occurrences, new, SIDE_NEW);
    TABLE_EACH(struct occurrence, each, &occurrences)
        if (each->times[SIDE_OLD] == 1 && each->times[SIDE_NEW] == 1)
            array_push(&pairs, (struct unique_pair){each->where[SIDE_OLD], each->where[SIDE_NEW]});
    table_deinit(&occurrences);
    return pairs;
}

/* Keeps the longest chain that ascends on the new side too, by patience sorting. */
static void keep_ascending(unique_pair_array *pairs)
{
    struct unique_pair *items = pairs->items;
    size_t *ends = xcalloc(pairs->count, sizeof *ends);
    size_t *before = xcalloc(pairs->count, sizeof *before), length = 0;

    for (size_t i = 0; i < pairs->count; i++) {
        size_t low = 0, high = length;

        while (low < high) {
            size_t middle = (low + high) / 2;

            if (items[ends[middle]].new < items[i].new)
                low = middle + 1;
            else
                high = middle;
        }
        before[i] = low ? ends[low - 1] : 0;
        ends[low] = i;
        length = MAX(length, low + 1);
    }
    for (size_t i = length; i-- > 1;)
        ends[i - 1] = before[ends[i]];
    for (size_t i = 0; i < length; i++)
        items[i] = items[ends[i]];
    pairs->count = length;
    free(before);
    free(ends);
}

static void follow_unique_pairs(struct band_row *rows, struct group_list old, struct group_list new,
                                size_t reach)
{
    unique_pair_array pairs = find_unique_pairs(old, new);
    struct unique_pair from = {0, 0};

    keep_ascending(&pairs);
    array_push(&pairs, (struct unique_pair){old.count, new.count});
    ARRAY_EACH(to, &pairs) {
        for (size_t i = from.old; i < to->old; i++) {
            size_t middle = from.new + (i - from.old) * (to->new - from.new) / (to->old - from.old);

            rows[i].first = middle > reach ? middle - reach : 0;
            rows[i].end = MIN(middle + reach + 1, new.count);
        }
        from = *to;
    }
    array_deinit(&pairs);
}

struct band_row *band_between(struct group_list old, struct group_list new)
{
    struct band_row *rows = xcalloc(old.count + 1, sizeof *rows);
    size_t reach = MAX(CELL_BUDGET / 2 / old.count, LEAST_REACH);

    if (new.count > 2 * reach)
        follow_unique_pairs(rows, old, new, reach);
    else
        for (size_t i = 0; i < old.count; i++)
            rows[i].end = new.count;
    for (size_t i = 0; i < old.count; i++)
        rows[i + 1].cell = rows[i].cell + rows[i].end - rows[i].first;
    return rows;
}
