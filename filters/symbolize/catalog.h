/* What is said of functions besides their counts. */
#ifndef FILTERS_SYMBOLIZE_CATALOG_H
#define FILTERS_SYMBOLIZE_CATALOG_H

#include "filters/symbolize/outline.h"

/* Writes a `source` record for each function and inlinee that was outlined from DWARF. */
void write_sources(const struct outlines *outlines, struct writer *writer);

/* Adds every function that has debug information, in the chosen binaries, to the symbol list. */
void list_symbols(struct profile *profile, const struct intake *intake);

/* Warns of sampled functions that share their name, and so their profile, with another one. */
void report_shared_names(const struct trace *trace, struct outlines *outlines);

#endif
