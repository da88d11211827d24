/* Orders the sampled functions by their call graph, so that they share pages and cache lines. */
#ifndef FILTERS_LAYOUT_FUNCTION_ORDER_H
#define FILTERS_LAYOUT_FUNCTION_ORDER_H

#include "filters/layout/code_counts.h"

/* Items of binary_symbols. Each stands for its aliases too, which follow it there. */
typedef ARRAY(const struct symbol *) symbol_array;

/* The first symbol whose code holds the address, or NULL. */
const struct symbol *symbol_at(struct binary *binary, uint64_t address);
/* The symbol and its aliases. */
struct symbol_list aliases_of(struct binary *binary, const struct symbol *symbol);

/* `new_sizes` may be NULL, and parts such as f.cold are then ordered on their own. Otherwise it
 * has, by function number, the size that a function's hot blocks will have together, or 0 if its
 * blocks stay as they are. The caller releases the array. */
symbol_array order_functions(const struct code_counts *counts, const uint64_t *new_sizes);

/* How many pages of 4 KiB the ranges touch: as recorded, or once the order is `applied`. */
size_t count_pages(const struct code_counts *counts, const symbol_array *order, bool applied);

#endif
