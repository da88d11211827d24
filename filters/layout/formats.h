/* The files that layout writes. */
#ifndef FILTERS_LAYOUT_FORMATS_H
#define FILTERS_LAYOUT_FORMATS_H

#include "common/base/output.h"
#include "filters/layout/function_order.h"

/* Fails or warns, naming the flag to add, if the binary lacks what BOLT needs. */
void check_for_bolt(struct binary *binary);
void write_bolt(struct output *output, const struct code_counts *counts);

void write_symbols(struct output *output, const symbol_array *order);
void write_sections(struct output *output, struct binary *binary, const symbol_array *order);

/* Whether the name can stand on a line, among others, in all of these files. */
bool is_listable(const char *name);

#endif
