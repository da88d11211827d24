#include "filters/match/band.h"

#include "common/base/hash.h"
#include "common/base/table.h"

enum { CELL_BUDGET = 1 << 18, LEAST_REACH = 16, PHRASE_SPOTS = 8 };

struct landmark {
    size_t old, new;
};

typedef ARRAY(struct landmark) landmark_array;

struct sighting {
    uint64_t key;
    size_t times[2], where[2]; /* By enum side. */
};

static void sight(struct table *sightings, uint64_t key, enum side side, size_t where)
{
    struct sighting *sighting = table_insert(sightings, &key);

    sighting->times[side]++;
    sighting->where[side] = where;
}

/* A spot is known by its callee, and by the callees and spacing of a few spots from there on. */
static void sight_all(struct table *sightings, struct spot_list spots, enum side side)
{
    for (size_t i = 0; i < spots.count; i++) {
        uint64_t phrase = 0;

        if (spots.items[i].callees.hashes[0])
            sight(sightings, spots.items[i].callees.hashes[0], side, i);
        for (size_t j = i; j < MIN(i + PHRASE_SPOTS, spots.count); j++)
            phrase = hash_word(hash_word(phrase, spots.items[j].callees.hashes[0]),
                               spots.items[j].position - spots.items[i].position);
        sight(sightings, phrase, side, i);
    }
}

/* What occurs exactly once on each side, in the old side's order. */
static landmark_array find_landmarks(struct spot_list old, struct spot_list new)
{
    struct table sightings = TABLE_OF(struct sighting);
    landmark_array landmarks = {0};

    sight_all(&sightings, old, SIDE_OLD);
    sight_all(&sightings, new, SIDE_NEW);
    TABLE_EACH(struct sighting, each, &sightings)
        if (each->times[SIDE_OLD] == 1 && each->times[SIDE_NEW] == 1)
            array_push(&landmarks, (struct landmark){each->where[SIDE_OLD], each->where[SIDE_NEW]});
    table_deinit(&sightings);
    return landmarks;
}

/* Keeps the longest chain that ascends on the new side too, by patience sorting. */
static void keep_ascending(landmark_array *landmarks)
{
    struct landmark *items = landmarks->items;
    size_t *ends = xcalloc(landmarks->count, sizeof *ends);
    size_t *before = xcalloc(landmarks->count, sizeof *before), length = 0;

    for (size_t i = 0; i < landmarks->count; i++) {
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
    landmarks->count = length;
    free(before);
    free(ends);
}

static void follow_landmarks(struct band_row *rows, struct spot_list old, struct spot_list new,
                             size_t reach)
{
    landmark_array landmarks = find_landmarks(old, new);
    struct landmark from = {0, 0};

    keep_ascending(&landmarks);
    array_push(&landmarks, (struct landmark){old.count, new.count});
    ARRAY_EACH(to, &landmarks) {
        for (size_t i = from.old; i < to->old; i++) {
            size_t middle = from.new + (i - from.old) * (to->new - from.new) / (to->old - from.old);

            rows[i].first = middle > reach ? middle - reach : 0;
            rows[i].end = MIN(middle + reach + 1, new.count);
        }
        from = *to;
    }
    array_deinit(&landmarks);
}

struct band_row *band_between(struct spot_list old, struct spot_list new)
{
    struct band_row *rows = xcalloc(old.count + 1, sizeof *rows);
    size_t reach = MAX(CELL_BUDGET / 2 / old.count, LEAST_REACH);

    if (new.count > 2 * reach)
        follow_landmarks(rows, old, new, reach);
    else
        for (size_t i = 0; i < old.count; i++)
            rows[i].end = new.count;
    for (size_t i = 0; i < old.count; i++)
        rows[i + 1].cell = rows[i].cell + rows[i].end - rows[i].first;
    return rows;
}
