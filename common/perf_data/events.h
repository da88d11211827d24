/* The events of a perf.data file. Each decides which fields its records have. */
#ifndef COMMON_PERF_DATA_EVENTS_H
#define COMMON_PERF_DATA_EVENTS_H

#include "common/base/cursor.h"
#include "common/base/table.h"
#include "common/perf_data/record.h"

struct perf_event {
    char *name; /* Owned. */
    uint64_t sample_type, read_format, branch_type;
    bool sample_id_all;       /* Records other than samples end with a time and an id too. */
    bool user_stack_missing;  /* As with --call-graph dwarf or lbr. */
    bool maps_with_build_ids; /* As with --buildid-mmap. */
    bool selected;
    uint64_t samples;
};

struct perf_events {
    ARRAY(struct perf_event) all;
    struct table by_id;
    size_t ring_count; /* How many buffers perf read in turn: one for each CPU, as a rule. */
};

/* What a sample record holds. The pointers are into the record. */
struct sample_fields {
    uint64_t ip;
    uint64_t time;     /* 0 if not recorded. */
    uint32_t pid, tid; /* UINT32_MAX if not recorded. */
    const char *frames, *branches;
    uint64_t frame_count, branch_count;
};

enum { BRANCH_ENTRY_SIZE = 24 };

void events_init(struct perf_events *events);
void events_deinit(struct perf_events *events);

/* `attribute` spans a struct perf_event_attr of any version, and `ids` its 64-bit ids. */
struct perf_event *events_add(struct perf_events *events, struct cursor attribute,
                              struct cursor ids);
struct perf_event *events_find(const struct perf_events *events, uint64_t id);
void event_rename(struct perf_event *event, struct text name);

/* The event that wrote a record of one of the kernel's types; NULL if there is none such. */
struct perf_event *events_of_record(const struct perf_events *events,
                                    const struct perf_record *record);

/* 0 if the record has no time. */
uint64_t event_record_time(const struct perf_event *event, const struct perf_record *record);
/* The thread of a record that is no sample; UINT32_MAX if it is not recorded. */
uint32_t event_record_thread(const struct perf_event *event, const struct perf_record *record);

void event_read_sample(const struct perf_event *event, const struct perf_record *record,
                       struct sample_fields *fields);

/* Whether its branch entries are every taken branch in turn, and so give ranges. */
bool event_has_all_branches(const struct perf_event *event);

#endif
