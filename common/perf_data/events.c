#include "common/perf_data/events.h"

/* These are missing from the headers of older systems. */
enum { FORMAT_LOST = 1 << 4, BRANCH_HW_INDEX = 1 << 17 };

/* Bits of the attribute's flags. */
enum { FLAG_SAMPLE_ID_ALL = 1 << 18, FLAG_EXCLUDE_CALLCHAIN_USER = 1 << 22 };
#define FLAG_BUILD_ID (1ULL << 34)

struct event_id {
    uint64_t key;
    size_t event;
};

void events_init(struct perf_events *events)
{
    *events = (struct perf_events){.by_id = TABLE_OF(struct event_id)};
}

void events_deinit(struct perf_events *events)
{
    ARRAY_EACH(event, &events->all)
        free(event->name);
    array_deinit(&events->all);
    table_deinit(&events->by_id);
}

/* For recordings that do not name their events. */
static char *default_name(uint32_t type, uint64_t config)
{
    static const char *const hardware[] = {"cycles",       "instructions", "cache-references",
                                           "cache-misses", "branches",     "branch-misses"};
    static const char *const software[] = {"cpu-clock", "task-clock", "page-faults"};

    if (type == PERF_TYPE_HARDWARE && config < COUNT_OF(hardware))
        return xstrdup(hardware[config]);
    if (type == PERF_TYPE_SOFTWARE && config < COUNT_OF(software))
        return xstrdup(software[config]);
    return xasprintf("r%jx", (uintmax_t)config);
}

static struct perf_event read_attribute(struct cursor *attribute)
{
    struct perf_event event = {0};
    uint32_t type = cursor_u32(attribute, "an event's type");

    cursor_u32(attribute, "an event's size");
    uint64_t config = cursor_u64(attribute, "an event's configuration");
    cursor_u64(attribute, "an event's period");
    event.sample_type = cursor_u64(attribute, "an event's sample type");
    event.read_format = cursor_u64(attribute, "an event's read format");
    uint64_t flags = cursor_u64(attribute, "an event's flags");
    if (event.sample_type & PERF_SAMPLE_BRANCH_STACK) {
        cursor_bytes(attribute, 24, "an event's breakpoint");
        event.branch_type = cursor_u64(attribute, "an event's branch type");
    }
    event.sample_id_all = flags & FLAG_SAMPLE_ID_ALL;
    event.user_stack_missing = flags & FLAG_EXCLUDE_CALLCHAIN_USER;
    event.maps_with_build_ids = flags & FLAG_BUILD_ID;
    event.name = default_name(type, config);
    return event;
}

struct perf_event *events_add(struct perf_events *events, struct cursor attribute,
                              struct cursor ids)
{
    array_push(&events->all, read_attribute(&attribute));
    events->ring_count = MAX(events->ring_count, cursor_left(&ids) / WORD);
    while (cursor_left(&ids) >= WORD) {
        uint64_t id = cursor_u64(&ids, "an event's id");
        struct event_id *entry = table_insert(&events->by_id, &id);

        entry->event = events->all.count - 1;
    }
    return &array_last(&events->all);
}

struct perf_event *events_find(const struct perf_events *events, uint64_t id)
{
    const struct event_id *entry = table_find(&events->by_id, &id);

    if (entry)
        return &events->all.items[entry->event];
    /* The records that perf makes up have id 0. */
    return id == 0 || events->all.count == 1 ? events->all.items : NULL;
}

void event_rename(struct perf_event *event, struct text name)
{
    free(event->name);
    event->name = xstrndup(name.data, name.size);
}

/* The size of those of the one-word `fields` that `type` has. */
static size_t size_of_fields(uint64_t type, uint64_t fields)
{
    return WORD * (size_t)__builtin_popcountll(type & fields);
}

static uint64_t word_from_end(const struct perf_record *record, size_t after, const char *field)
{
    if (RECORD_HEADER_SIZE + WORD + after > record->size)
        record_too_short(record, field);
    return record_u64(record, record->size - after - WORD, field);
}

/* perf sees to it that all events have their id in the same place. */
static uint64_t record_id(const struct perf_event *any, const struct perf_record *record)
{
    uint64_t type = any->sample_type;
    bool at_edge = type & PERF_SAMPLE_IDENTIFIER;

    if (!at_edge && !(type & PERF_SAMPLE_ID))
        return 0;
    if (record->type == PERF_RECORD_SAMPLE) {
        size_t before = size_of_fields(type, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                                 PERF_SAMPLE_ADDR);
        return record_u64(record, RECORD_HEADER_SIZE + (at_edge ? 0 : before), "event id");
    }
    size_t after = size_of_fields(type, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
    return any->sample_id_all ? word_from_end(record, at_edge ? 0 : after, "event id") : 0;
}

struct perf_event *events_of_record(const struct perf_events *events,
                                    const struct perf_record *record)
{
    if (events->all.count <= 1)
        return events->all.items;
    return events_find(events, record_id(events->all.items, record));
}

uint64_t event_record_time(const struct perf_event *event, const struct perf_record *record)
{
    uint64_t type = event->sample_type;

    if (!(type & PERF_SAMPLE_TIME) || !event->sample_id_all)
        return 0;
    if (record->type == PERF_RECORD_SAMPLE) {
        size_t before =
            size_of_fields(type, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID);
        return record_u64(record, RECORD_HEADER_SIZE + before, "time");
    }
    size_t after = size_of_fields(type, PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
                                            PERF_SAMPLE_IDENTIFIER);
    return word_from_end(record, after, "time");
}

uint32_t event_record_thread(const struct perf_event *event, const struct perf_record *record)
{
    uint64_t type = event->sample_type;

    if (!(type & PERF_SAMPLE_TID) || !event->sample_id_all)
        return UINT32_MAX;

    size_t after = size_of_fields(type, PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                                            PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);

    return (uint32_t)(word_from_end(record, after, "thread id") >> 32);
}

static const char *take(const struct perf_record *record, size_t *at, uint64_t count,
                        size_t item_size, const char *field)
{
    const char *items = record_items(record, *at, count, item_size, field);

    *at += count * item_size;
    return items;
}

static uint64_t take_word(const struct perf_record *record, size_t *at, const char *field)
{
    return load_u64(take(record, at, 1, WORD, field));
}

static void skip_counters(uint64_t format, const struct perf_record *record, size_t *at)
{
    uint64_t count = format & PERF_FORMAT_GROUP ? take_word(record, at, "counters") : 1;

    *at += size_of_fields(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
    take(record, at, count, WORD + size_of_fields(format, PERF_FORMAT_ID | FORMAT_LOST),
         "counters");
}

void event_read_sample(const struct perf_event *event, const struct perf_record *record,
                       struct sample_fields *fields)
{
    uint64_t type = event->sample_type;
    size_t at = RECORD_HEADER_SIZE + size_of_fields(type, PERF_SAMPLE_IDENTIFIER);
    uint64_t ip = type & PERF_SAMPLE_IP ? take_word(record, &at, "address") : 0;
    uint64_t task = type & PERF_SAMPLE_TID ? take_word(record, &at, "process id") : UINT64_MAX;

    *fields = (struct sample_fields){.ip = ip, .pid = (uint32_t)task, .tid = task >> 32};
    fields->time = type & PERF_SAMPLE_TIME ? take_word(record, &at, "time") : 0;
    at += size_of_fields(type, PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                                   PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD);
    if (type & PERF_SAMPLE_READ)
        skip_counters(event->read_format, record, &at);
    if (type & PERF_SAMPLE_CALLCHAIN) {
        fields->frame_count = take_word(record, &at, "call chain");
        fields->frames = take(record, &at, fields->frame_count, WORD, "call chain");
    }
    if (!(type & PERF_SAMPLE_BRANCH_STACK))
        return;
    if (type & PERF_SAMPLE_RAW) {
        uint64_t size = record_u32(record, at, "raw data");

        take(record, &at, sizeof(uint32_t) + size, 1, "raw data");
    }
    fields->branch_count = take_word(record, &at, "branch entries");
    if (event->branch_type & BRANCH_HW_INDEX)
        at += WORD;
    fields->branches = take(record, &at, fields->branch_count, BRANCH_ENTRY_SIZE, "branch entries");
}

bool event_has_all_branches(const struct perf_event *event)
{
    const uint64_t filters = PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN |
                             PERF_SAMPLE_BRANCH_IND_CALL | PERF_SAMPLE_BRANCH_COND |
                             PERF_SAMPLE_BRANCH_IND_JUMP | PERF_SAMPLE_BRANCH_CALL |
                             PERF_SAMPLE_BRANCH_ABORT_TX;

    if (!(event->sample_type & PERF_SAMPLE_BRANCH_STACK) ||
        event->branch_type & PERF_SAMPLE_BRANCH_CALL_STACK)
        return false;
    /* perf inject sets no filter at all. */
    return event->branch_type & PERF_SAMPLE_BRANCH_ANY || !(event->branch_type & filters);
}
