/* The parts of perf.data that describe the recording: build-ids, events and their names. */
#include "common/perf_data/reader.h"

enum { EVENT_UPDATE_NAME = 2, BUILD_ID_PATH_AT = 36 };

void perf_reader_select_event(struct perf_reader *reader, struct perf_event *event)
{
    reader->branch_events -= event->selected && event_has_all_branches(event);
    event->selected = reader->consumer.selects_event(reader->consumer.state, text_of(event->name));
    reader->branch_events += event->selected && event_has_all_branches(event);
}

void perf_reader_take_build_id(struct perf_reader *reader, const struct perf_record *record)
{
    enum { ID_AT = 12, SIZE_AT = ID_AT + BUILD_ID_MAX_SIZE };
    struct text path = record_string(record, BUILD_ID_PATH_AT, "path");
    struct perf_build_id id = {.size = BUILD_ID_MAX_SIZE, .padded = true};
    unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;

    memcpy(id.bytes, record->data + ID_AT, BUILD_ID_MAX_SIZE);
    if (record->misc & MISC_BUILD_ID_SIZE) {
        id.size = MIN((uint8_t)record->data[SIZE_AT], BUILD_ID_MAX_SIZE);
        id.padded = false;
    }
    if (!path.size || mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
        return;
    /* If perf found the kernel's file, the entry bears that name and the mapping does not. */
    if (mode == PERF_RECORD_MISC_KERNEL && path.data[0] != '[' &&
        !memmem(path.data, path.size, ".ko", 3))
        path = text_of(KERNEL_PATH);
    reader->consumer.take_build_id(reader->consumer.state, path, &id);
}

static void take_build_ids(struct perf_reader *reader, struct cursor *section)
{
    static const uint8_t uncounted[BUILD_ID_PATH_AT];

    while (cursor_left(section)) {
        size_t start = section->position;

        /* perf 6.12 follows each entry with zeros that its size does not count. */
        if (cursor_left(section) >= sizeof uncounted &&
            !memcmp(section->data + start, uncounted, sizeof uncounted)) {
            section->position += sizeof uncounted;
            continue;
        }

        const char *header = (const char *)cursor_bytes(section, RECORD_HEADER_SIZE, "a build-id");
        struct perf_record record = record_at(header, section->name, start);

        cursor_bytes(section, MAX(record.size, RECORD_HEADER_SIZE) - RECORD_HEADER_SIZE,
                     "a build-id");
        perf_reader_take_build_id(reader, &record);
    }
}

static void name_event(struct perf_reader *reader, struct perf_event *event, struct text name)
{
    if (!event)
        return;
    event_rename(event, name);
    perf_reader_select_event(reader, event);
}

static void take_event_names(struct perf_reader *reader, struct cursor *section)
{
    uint32_t count = cursor_u32(section, "the number of events");
    uint32_t attribute_size = cursor_u32(section, "the size of an event");

    for (uint32_t i = 0; i < count; i++) {
        cursor_bytes(section, attribute_size, "an event");
        uint64_t id_count = cursor_u32(section, "the number of an event's ids");
        uint32_t name_size = cursor_u32(section, "the size of an event's name");
        const char *name = (const char *)cursor_bytes(section, name_size, "an event's name");
        const char *ids = (const char *)cursor_bytes(section, id_count * WORD, "an event's ids");
        struct perf_event *event = id_count ? events_find(&reader->events, load_u64(ids)) : NULL;

        if (!id_count && i < reader->events.all.count)
            event = &reader->events.all.items[i];
        name_event(reader, event, (struct text){name, name_size});
    }
}

void perf_reader_take_feature(struct perf_reader *reader, uint64_t feature, struct cursor section)
{
    if (feature == FEATURE_BUILD_ID)
        take_build_ids(reader, &section);
    else if (feature == FEATURE_EVENT_DESC)
        take_event_names(reader, &section);
}

static struct cursor cursor_in(const struct perf_record *record, size_t at, size_t size)
{
    return cursor_over(record->file, record_items(record, at, size, 1, "contents"), size);
}

static void take_attribute(struct perf_reader *reader, const struct perf_record *record)
{
    size_t size = record_u32(record, RECORD_HEADER_SIZE + sizeof(uint32_t), "size");
    struct cursor attribute = cursor_in(record, RECORD_HEADER_SIZE, size ?: PERF_ATTR_SIZE_VER0);
    size_t ids_at = RECORD_HEADER_SIZE + attribute.end;
    struct cursor ids = cursor_in(record, ids_at, record->size - ids_at);

    perf_reader_select_event(reader, events_add(&reader->events, attribute, ids));
}

/* Each entry is an event id, the number of its buffer, a CPU and a thread. */
static void take_id_index(struct perf_reader *reader, const struct perf_record *record)
{
    enum { COUNT_AT = 8, ENTRIES_AT = 16, ENTRY_SIZE = 4 * WORD };
    uint64_t count = record_u64(record, COUNT_AT, "number of ids");
    const char *entries = record_items(record, ENTRIES_AT, count, ENTRY_SIZE, "ids");

    for (size_t i = 0; i < count; i++)
        reader->buffer_count =
            MAX(reader->buffer_count, load_u64(entries + i * ENTRY_SIZE + WORD) + 1);
}

void perf_reader_take_header_record(struct perf_reader *reader, const struct perf_record *record)
{
    enum { KIND_AT = 8, BODY_AT = 16, NAME_AT = 24 };

    switch (record->type) {
    case TOOL_RECORD_ATTR:
        take_attribute(reader, record);
        break;
    case TOOL_RECORD_BUILD_ID:
        perf_reader_take_build_id(reader, record);
        break;
    case TOOL_RECORD_ID_INDEX:
        take_id_index(reader, record);
        break;
    case TOOL_RECORD_AUXTRACE_INFO:
        reader->has_arm_spe = record_u32(record, KIND_AT, "kind") == AUXTRACE_ARM_SPE;
        break;
    case TOOL_RECORD_FEATURE: {
        uint64_t feature = record_u64(record, KIND_AT, "feature");

        /* Build-ids come as records of their own, and padding follows a feature here. */
        if (feature == FEATURE_EVENT_DESC)
            perf_reader_take_feature(reader, feature,
                                     cursor_in(record, BODY_AT, record->size - (size_t)BODY_AT));
        break;
    }
    case TOOL_RECORD_EVENT_UPDATE:
        if (record_u64(record, KIND_AT, "kind") == EVENT_UPDATE_NAME)
            name_event(reader,
                       events_find(&reader->events, record_u64(record, BODY_AT, "event id")),
                       record_string(record, NAME_AT, "name"));
        break;
    default:
        break;
    }
}
