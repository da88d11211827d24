#include "filters/match/alignment.h"

#include "common/base/hash.h"
#include "filters/match/banded_alignment.h"
#include "filters/match/weights.h"

#include <math.h>

enum { NO_CELL = INT32_MAX };

struct alignment_grid {
    struct group_list old, new;
    struct band_row *rows;
    float *evidence; /* By cell. */
};

/* The best chain that ends in a pair. The empty chain has no cell. */
struct alignment_chain {
    double score;
    int64_t distance; /* The pair's new position less its old one. */
    uint32_t cell, row;
    uint32_t block; /* Of the pair's new group. */
};

/* One pass over the grid, from its first pair or from its last. */
struct alignment_pass {
    const struct alignment_grid *grid;
    bool backward;
    double *scores;     /* By cell: of the best chain that ends there. */
    uint32_t *previous; /* By cell: that chain's last pair but one. */
    ARRAY(struct alignment_chain)
    diagonals; /* The best at each distance, which goes on free of charge. */
    struct index by_distance;
    struct alignment_chain *leading; /* By step along a row: the best chain that ends no later. */
    size_t reached;                  /* How many of those are set. */
    struct alignment_chain best;
};

static int64_t distance_at(const struct alignment_grid *grid, size_t row, size_t column)
{
    return (int64_t)grid->new.items[column].position - grid->old.items[row].position;
}

/* Makes `chain` go on from an earlier one, if that gives it a better score. */
static inline void consider(struct alignment_pass *sweep, struct alignment_chain *chain,
                            const struct alignment_chain *earlier)
{
    const struct anchor_group *old = sweep->grid->old.items;

    if (earlier->cell == NO_CELL)
        return;

    double score = earlier->score - cost_of_shift(chain->distance - earlier->distance);

    if (chain->block && chain->block == earlier->block)
        score += evidence_of_counts(&old[earlier->row], &old[chain->row]);
    if (score > chain->score) {
        chain->score = score;
        sweep->previous[chain->cell] = earlier->cell;
    }
}

static struct alignment_chain *diagonal_at(struct alignment_pass *sweep, int64_t distance)
{
    uint64_t hash = hash_word(0, (uint64_t)distance);
    struct index_search search = index_search(&sweep->by_distance, hash);

    while (index_next(&search))
        if (sweep->diagonals.items[search.position].distance == distance)
            return &sweep->diagonals.items[search.position];
    index_add(&sweep->by_distance, hash, sweep->diagonals.count);
    array_push(&sweep->diagonals, (struct alignment_chain){-INFINITY, distance, .cell = NO_CELL});
    return &array_last(&sweep->diagonals);
}

static struct alignment_chain extend_best(struct alignment_pass *sweep, size_t row, size_t column,
                                          size_t step)
{
    const struct alignment_grid *grid = sweep->grid;
    size_t cell = grid->rows[row].cell + column - grid->rows[row].first;
    struct alignment_chain chain = {-INFINITY, distance_at(grid, row, column), (uint32_t)cell,
                                    (uint32_t)row, grid->new.items[column].block};
    struct alignment_chain *diagonal = diagonal_at(sweep, chain.distance);
    /* A function starts unshifted, and may end anyhow. */
    double alone = sweep->backward ? 0 : -cost_of_shift(chain.distance);

    consider(sweep, &chain, diagonal);
    if (step)
        consider(sweep, &chain, &sweep->leading[step - 1]);
    if (alone > chain.score) {
        chain.score = alone;
        sweep->previous[cell] = NO_CELL;
    }
    chain.score += grid->evidence[cell];
    sweep->scores[cell] = chain.score;
    if (chain.score > diagonal->score)
        *diagonal = chain;
    return chain;
}

static void sweep_row(struct alignment_pass *sweep, size_t row)
{
    const struct band_row *band = &sweep->grid->rows[row];
    size_t columns = sweep->grid->new.count;
    size_t first = sweep->backward ? columns - band->end : band->first;
    size_t end = first + band->end - band->first;

    for (; sweep->reached < end; sweep->reached++)
        sweep->leading[sweep->reached] = sweep->reached ? sweep->leading[sweep->reached - 1]
                                                        : (struct alignment_chain){.cell = NO_CELL};
    /* Going down, each pair still finds the chains of earlier rows before it. */
    for (size_t step = end; step-- > first;) {
        struct alignment_chain chain =
            extend_best(sweep, row, sweep->backward ? columns - 1 - step : step, step);

        if (chain.score > sweep->best.score)
            sweep->best = chain;
        if (chain.score > sweep->leading[step].score)
            sweep->leading[step] = chain;
    }
    for (size_t step = first + 1; step < end; step++)
        if (sweep->leading[step - 1].score > sweep->leading[step].score)
            sweep->leading[step] = sweep->leading[step - 1];
}

static struct alignment_pass sweep_grid(const struct alignment_grid *grid, bool backward)
{
    size_t cells = grid->rows[grid->old.count].cell;
    struct alignment_pass sweep = {.grid = grid,
                                   .backward = backward,
                                   .scores = xcalloc(cells, sizeof *sweep.scores),
                                   .previous = xcalloc(cells, sizeof *sweep.previous),
                                   .leading = xcalloc(grid->new.count, sizeof *sweep.leading),
                                   .best.cell = NO_CELL};

    for (size_t i = 0; i < grid->old.count; i++)
        sweep_row(&sweep, backward ? grid->old.count - 1 - i : i);
    array_deinit(&sweep.diagonals);
    index_deinit(&sweep.by_distance);
    free(sweep.leading);
    return sweep;
}

static void sweep_deinit(struct alignment_pass *sweep)
{
    free(sweep->scores);
    free(sweep->previous);
}

static struct alignment trace_back(const struct alignment_grid *grid,
                                   const struct alignment_pass *sweep)
{
    struct alignment alignment = {.score = sweep->best.score};
    size_t row = sweep->best.row, length = 0;

    for (uint32_t cell = sweep->best.cell; cell != NO_CELL; cell = sweep->previous[cell])
        length++;
    array_reserve(&alignment.links, length);
    alignment.links.count = length;
    for (uint32_t cell = sweep->best.cell; cell != NO_CELL; cell = sweep->previous[cell]) {
        while (grid->rows[row].cell > cell)
            row--;

        size_t column = grid->rows[row].first + cell - grid->rows[row].cell;

        alignment.links.items[--length] = (struct aligned_pair){
            row, column, distance_at(grid, row, column), .evidence = grid->evidence[cell]};
    }
    return alignment;
}

/* The two sweeps together give the score of the best chain through any pair. */
static void find_doubts(const struct alignment_grid *grid, const struct alignment_pass *forward,
                        struct alignment *alignment)
{
    struct alignment_pass backward = sweep_grid(grid, true);
    struct aligned_pair **link_of = xcalloc(grid->new.count, sizeof *link_of);

    ARRAY_EACH(link, &alignment->links)
        link_of[link->new] = link;
    for (size_t row = 0, cell = 0; row < grid->old.count; row++) {
        for (size_t column = grid->rows[row].first; column < grid->rows[row].end;
             column++, cell++) {
            struct aligned_pair *link = link_of[column];
            double through = forward->scores[cell] + backward.scores[cell] - grid->evidence[cell];

            if (link && link->old != row && through > alignment->score - AS_GOOD &&
                groups_differ_in_heat(&grid->old.items[row], &grid->old.items[link->old]))
                link->doubtful = true;
        }
    }
    free((void *)link_of);
    sweep_deinit(&backward);
}

struct alignment align(const struct old_side_facts *facts, struct group_list old,
                       struct group_list new, bool with_doubts)
{
    if (!old.count || !new.count)
        return (struct alignment){0};

    struct alignment_grid grid = {old, new, .rows = band_between(old, new)};

    grid.evidence = xcalloc(grid.rows[old.count].cell, sizeof *grid.evidence);
    for (size_t row = 0, cell = 0; row < old.count; row++)
        for (size_t column = grid.rows[row].first; column < grid.rows[row].end; column++)
            grid.evidence[cell++] = evidence_for(facts, &old.items[row], &new.items[column]);

    struct alignment_pass forward = sweep_grid(&grid, false);
    struct alignment alignment = trace_back(&grid, &forward);

    if (with_doubts)
        find_doubts(&grid, &forward, &alignment);
    sweep_deinit(&forward);
    free(grid.evidence);
    free(grid.rows);
    return alignment;
}
