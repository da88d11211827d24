/* Reads perf.data, in file, pipe or directory form, and hands over what happened in order of time.
 * Errors fail the program. */
#ifndef COMMON_PERF_DATA_READER_H
#define COMMON_PERF_DATA_READER_H

#include "common/base/input.h"
#include "common/perf_data/events.h"
#include "common/perf_data/time_order.h"

/* Each function gets `state` first. */
struct perf_consumer {
    void *state;
    bool (*selects_event)(void *state, struct text name);
    void (*take_build_id)(void *state, struct text path, const struct perf_build_id *id);
    /* Gets samples, deferred call chains, mappings, kernel symbols and the changes to threads. */
    void (*take_record)(void *state, const struct perf_record *record);
    const bool *has_enough; /* Once this is true, the rest of the file is left unread. */

    bool fragment;              /* Accept a file that was cut. */
    bool quiet;                 /* Say nothing of a file that perf did not finish. */
    bool needs_event_names;     /* Before the first record, although they follow the last. */
    bool needs_ids_with_stacks; /* Likewise the build-ids, if samples have stacks. */
    uint64_t sort_buffer_mib;   /* 0 to choose by the number of CPUs. */
};

/* Set `consumer` and zero the rest, which is filled as the file is read. */
struct perf_reader {
    struct perf_consumer consumer;
    const char *name; /* Borrowed. */
    struct perf_events events;
    struct time_order order;
    size_t branch_events; /* How many selected events have branches. */
    uint64_t lost_records, lost_samples, samples_without_event;
    uint64_t buffer_count; /* How many perf recorded into; 0 if the file does not say. */
    bool has_hardware_trace, has_arm_spe;
    struct arena part_names;
};

/* Whether the unread input starts with the magic number of any version of perf.data. */
bool input_is_perf_data(struct input *input);

/* `directory` is NULL unless the input is the file `data` of perf record --threads or --kcore. */
void perf_reader_read(struct perf_reader *reader, struct input *input, const char *directory);
void perf_reader_deinit(struct perf_reader *reader);

/* The rest is private to this folder. */

void perf_reader_take_record(struct perf_reader *reader, const struct perf_record *record);

/* features.c: what describes the recording. */
void perf_reader_take_build_id(struct perf_reader *reader, const struct perf_record *record);
void perf_reader_take_feature(struct perf_reader *reader, uint64_t feature, struct cursor section);
/* The records that stand for the header in pipe form. Others are ignored. */
void perf_reader_take_header_record(struct perf_reader *reader, const struct perf_record *record);
/* Call it whenever an event has been added or named. */
void perf_reader_select_event(struct perf_reader *reader, struct perf_event *event);

/* directory.c: the files data.0, data.1... of a directory. */
void perf_reader_read_directory(struct perf_reader *reader, const char *directory, bool may_be_cut);

#endif
