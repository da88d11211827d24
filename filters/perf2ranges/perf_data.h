/* Reads perf.data, in file, pipe or directory form. */
#ifndef FILTERS_PERF2RANGES_PERF_DATA_H
#define FILTERS_PERF2RANGES_PERF_DATA_H

#include "common/base/input.h"
#include "filters/perf2ranges/events.h"
#include "filters/perf2ranges/recording.h"
#include "filters/perf2ranges/time_order.h"

/* Whether the unread input starts with the magic number of any version of perf.data. */
bool input_is_perf_data(struct input *input);

/* `directory` is NULL unless the input is the file `data` of perf record --threads or --kcore. */
void perf_data_read(struct recording *recording, struct input *input, const char *directory);

/* The rest is shared among the parts of this reader. */

struct perf_data {
    struct recording *recording; /* Borrowed. */
    const char *name;            /* Borrowed. */
    struct perf_events events;
    struct time_order order;
    size_t branch_events; /* How many selected events have branches. */
    struct arena part_names;
    uint64_t lost_records, lost_samples;
};

/* perf_features.c: what describes the recording. */
void perf_data_take_build_id(struct perf_data *data, const struct perf_record *record);
void perf_data_take_feature(struct perf_data *data, uint64_t feature, struct cursor section);
/* The records that stand for the header in pipe form. Others are ignored. */
void perf_data_take_header_record(struct perf_data *data, const struct perf_record *record);
/* Call it whenever an event has been added or named. */
void perf_data_select_event(struct perf_data *data, struct perf_event *event);

/* perf_timeline.c: what happened. */
void perf_data_take_record(struct perf_data *data, const struct perf_record *record);
/* For time_order; the context is a struct perf_data. */
void perf_data_apply(void *context, const struct perf_record *record);

/* perf_parts.c: the files data.0, data.1... of a directory. */
void perf_data_read_parts(struct perf_data *data, const char *directory, bool may_be_cut);

/* perf_remarks.c: what the user should know, once all is read. */
void perf_data_report(struct perf_data *data);

#endif
