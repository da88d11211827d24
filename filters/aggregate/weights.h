/* The weight of each input: given by the user, or chosen to make the inputs' totals equal. */
#ifndef FILTERS_AGGREGATE_WEIGHTS_H
#define FILTERS_AGGREGATE_WEIGHTS_H

#include "common/base/cli.h"
#include "common/stream/reader.h"
#include "filters/aggregate/merge.h"

/* One weight for each input, all 1 if none were given. The caller frees them. */
struct weight *weights_parse(const cli_strings *arguments, size_t input_count);

/* Reads all of the input, and multiplies each weight by what brings its input's total up to the
 * largest. */
void weights_normalize(struct weight *weights, struct reader *reader);

#endif
