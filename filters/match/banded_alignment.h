/* Which pairs of anchor groups an alignment considers: all of them in a function of ordinary size,
 * and in a huge one a band around the unique pairs that both sides share, so that work stays
 * linear. */
#ifndef FILTERS_MATCH_BANDED_ALIGNMENT_H
#define FILTERS_MATCH_BANDED_ALIGNMENT_H

#include "filters/match/evidence.h"

/* The new anchor groups that one old group is compared with. Neither bound falls from row to row.
 */
struct band_row {
    size_t first, end;
    size_t cell; /* How many pairs the earlier rows have. */
};

/* One row for each old group, and one more whose `cell` counts all pairs. Neither list may be
 * empty. The caller frees the result. */
NEVER_NULL struct band_row *band_between(struct group_list old, struct group_list new);

#endif
