/* Carries a symbol order from an earlier build to this binary. */
#ifndef FILTERS_LAYOUT_STALE_ORDER_H
#define FILTERS_LAYOUT_STALE_ORDER_H

#include "filters/layout/function_order.h"

/* Reads the command line's files as symbol orders. `renames` is the path of a report by match
 * --tsv, or NULL. Fails if no symbol is left. The caller releases the array. */
symbol_array carry_order(struct binary *binary, const struct cli *cli, const char *renames);

#endif
