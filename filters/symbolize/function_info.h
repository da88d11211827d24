/* What is said of functions besides their counts. */
#ifndef FILTERS_SYMBOLIZE_FUNCTION_INFO_H
#define FILTERS_SYMBOLIZE_FUNCTION_INFO_H

#include "filters/symbolize/scopes.h"

/* Writes a `source` record for each function and inlinee that was read from DWARF. */
void write_sources(const struct scope_cache *scope_cache, struct writer *writer);

/* Writes the flag gcc-N if most of the ranges lie in code from that release. */
void write_gcc_release(const struct resolved_counts *counts, struct keys *keys,
                       struct writer *writer);

/* Adds every function that has debug information, in the chosen binaries, to the symbol list. */
void list_symbols(struct profile *profile, const struct address_counts *input);

#endif
