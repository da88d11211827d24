/* Applies the records of a perf.data file to a recording. */
#ifndef FILTERS_PERF2RANGES_PERF_INPUT_H
#define FILTERS_PERF2RANGES_PERF_INPUT_H

#include "common/perf_data/reader.h"
#include "filters/perf2ranges/recording.h"

/* `directory` is as for perf_reader_read. */
void perf_input_read(struct recording *recording, struct input *file, const char *directory);

/* The rest is shared with perf_remarks.c. */

struct perf_input {
    struct recording *recording; /* Borrowed. */
    struct perf_reader reader;
    struct table deferred; /* Of struct deferred_samples. */
};

/* Says what the user should know, once all is read. */
void perf_input_report(const struct perf_input *input);

#endif
