/* Decides which code of the new binary gets estimated counts. A function that is new, or beyond
 * repair, is still called as often as its callers say; and so on for the functions that it calls.
 */
#ifndef FILTERS_MATCH_NEW_CODE_H
#define FILTERS_MATCH_NEW_CODE_H

#include "filters/match/estimate.h"
#include "filters/match/staleness.h"

struct new_code {
    struct matcher *matcher;                /* Borrowed. */
    ARRAY(struct new_function *) functions; /* By name id; or NULL. */
    struct table repaired;
    double least_hot;
    struct own_total own_total;
    size_t steps;
};

/* A zeroed one has no estimates. */
void new_code_init(struct new_code *code, struct matcher *matcher);
void new_code_deinit(struct new_code *code);

/* What a repaired function gains, as from estimate_repaired; or NULL. */
const struct estimate *new_code_in(const struct new_code *code, const struct function_match *match);

/* Adds a base profile for each function that is estimated whole. */
void new_code_add_functions(const struct new_code *code, struct profile *out);

/* Those functions, and their totals. */
struct staleness_amount new_code_amount(const struct new_code *code);

#endif
