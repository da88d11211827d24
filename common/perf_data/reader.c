/* The layout of a perf.data file, and the order in which its parts are read. */
#include "common/perf_data/reader.h"

#include "common/base/count.h"
#include "common/perf_data/record_source.h"

#include <unistd.h>

enum {
    MAGIC_SIZE = 8,
    PIPE_HEADER_SIZE = 16,
    FILE_HEADER_SIZE = 104,
    SECTION_ENTRY_SIZE = 16,
    MAX_DESCRIPTION = 256 * 1024 * 1024, /* What stands before the records, or after them. */
};

struct perf_file_layout {
    struct input *input;
    bool seekable;
    uint64_t attribute_size;
    struct perf_section attributes, records;
    uint64_t features; /* The first 64 bits, which include all that matter here. */
};

bool input_is_perf_data(struct input *input)
{
    struct text head = input_peek(input, MAGIC_SIZE);

    return text_take_prefix(&head, PERF_DATA_MAGIC) || text_take_prefix(&head, "2ELIFREP") ||
           text_take_prefix(&head, "PERFFILE");
}

static struct perf_section read_section_entry(struct cursor *cursor, const char *field)
{
    uint64_t offset = cursor_u64(cursor, field);

    return (struct perf_section){offset, cursor_u64(cursor, field)};
}

/* The section's bytes, valid until the next read. In a pipe it must lie ahead, and stays unread. */
static struct cursor peek_section(struct perf_file_layout *file, struct perf_section section,
                                  const char *what)
{
    struct input *input = file->input;

    if (!section.size)
        return cursor_over(input->name, "", 0);
    if (file->seekable && section.offset <= INT64_MAX / 2)
        input_seek(input, section.offset);
    uint64_t gap = section.offset - input->offset;
    if (gap > MAX_DESCRIPTION || section.size > MAX_DESCRIPTION)
        fail("%s: offset %ju: %s cannot be there, or be over the limit of %d MiB; the file is "
             "damaged, so " RECORD_AGAIN,
             input->name, (uintmax_t)section.offset, what, MAX_DESCRIPTION >> 20);
    struct text bytes = input_peek(input, gap + section.size);
    if (bytes.size < gap + section.size)
        fail("%s: offset %ju: the recording is cut short before the end of %s; " RECORD_AGAIN
             ", or give --fragment to use what there is",
             input->name, (uintmax_t)section.offset, what);
    return cursor_over(input->name, bytes.data + gap, section.size);
}

static void make_seekable(struct perf_file_layout *file)
{
    if (!file->seekable)
        input_make_seekable(file->input);
    file->seekable = true;
}

static void read_attributes(struct perf_reader *reader, struct perf_file_layout *file)
{
    uint64_t size = file->attribute_size, id_bytes = 0;
    struct buffer copy = {0};

    if (size < PERF_ATTR_SIZE_VER0 + SECTION_ENTRY_SIZE || file->attributes.size < size)
        fail("%s: the header describes no events; the file is damaged, so " RECORD_AGAIN,
             reader->name);
    struct cursor table = peek_section(file, file->attributes, "its events");
    buffer_add(&copy, table.data, table.end);
    for (table.data = (const uint8_t *)copy.data; cursor_left(&table) >= size;) {
        struct cursor attribute = cursor_take(&table, size - SECTION_ENTRY_SIZE, "an event");
        struct cursor ids = peek_section(file, read_section_entry(&table, "ids"), "its event ids");

        id_bytes += ids.end;
        if (id_bytes > MAX_DESCRIPTION)
            fail("%s: the event ids are over the limit of %d MiB; the file is damaged, "
                 "so " RECORD_AGAIN,
                 reader->name, MAX_DESCRIPTION >> 20);
        perf_reader_select_event(reader, events_add(&reader->events, attribute, ids));
    }
    buffer_deinit(&copy);
}

/* A table of sections, one for each feature present, follows the records. */
static struct perf_section find_feature(struct perf_file_layout *file, unsigned feature)
{
    uint64_t rank = (uint64_t)__builtin_popcountll(file->features & ((1ULL << feature) - 1));
    struct perf_section entry = {
        file->records.offset + file->records.size + rank * SECTION_ENTRY_SIZE, SECTION_ENTRY_SIZE};
    struct cursor cursor = peek_section(file, entry, "its table of features");

    return read_section_entry(&cursor, "a feature");
}

static void read_features(struct perf_reader *reader, struct perf_file_layout *file)
{
    /* All are looked at, so that a cut anywhere shows. */
    for (unsigned feature = 0; feature < 64; feature++) {
        if (!(file->features >> feature & 1))
            continue;
        struct perf_section section = find_feature(file, feature);
        bool wanted = feature == FEATURE_BUILD_ID || feature == FEATURE_EVENT_DESC;
        if (!wanted && section.size)
            section = (struct perf_section){section.offset + section.size - 1, 1};
        struct cursor bytes = peek_section(file, section, "its build-ids and other features");
        if (wanted)
            perf_reader_take_feature(reader, feature, bytes);
    }
    file->features = 0;
}

/* Whether what follows the records is needed while they are read. */
static bool needs_features_first(const struct perf_reader *reader,
                                 const struct perf_file_layout *file)
{
    if (reader->consumer.needs_event_names && file->features >> FEATURE_EVENT_DESC & 1)
        return true;
    if (!reader->consumer.needs_ids_with_stacks || !(file->features >> FEATURE_BUILD_ID & 1))
        return false;
    bool stacks = false, ids_at_hand = false;
    ARRAY_EACH(event, &reader->events.all) {
        stacks |= event->sample_type & PERF_SAMPLE_CALLCHAIN && !event->user_stack_missing;
        ids_at_hand |= event->maps_with_build_ids;
    }
    return stacks && !ids_at_hand;
}

static void read_header(struct perf_file_layout *file)
{
    struct cursor header =
        peek_section(file, (struct perf_section){0, FILE_HEADER_SIZE}, "its header");

    cursor_seek(&header, PIPE_HEADER_SIZE, "the header");
    file->attribute_size = cursor_u64(&header, "the header");
    file->attributes = read_section_entry(&header, "the header");
    file->records = read_section_entry(&header, "the header");
    read_section_entry(&header, "the header");
    /* perf sets the size, and writes the features, only as it ends. */
    file->features = file->records.size ? cursor_u64(&header, "the header") : 0;
    if (file->records.offset < FILE_HEADER_SIZE || file->records.offset > INT64_MAX / 4 ||
        file->records.size > INT64_MAX / 4)
        cursor_fail(&header, "the header misplaces the records; the file is damaged, "
                             "so " RECORD_AGAIN);
}

/* With --fragment, a file that ends early does without its features. */
static void forgive_cut(struct perf_file_layout *file)
{
    make_seekable(file);
    uint64_t size = (uint64_t)lseek(file->input->fd, 0, SEEK_END);
    uint64_t table_end = file->records.offset + file->records.size +
                         SECTION_ENTRY_SIZE * (uint64_t)__builtin_popcountll(file->features);

    if (size < table_end)
        file->features = 0;
    while (file->features) {
        unsigned last = 63 - (unsigned)__builtin_clzll(file->features);
        struct perf_section section = find_feature(file, last);

        if (section.offset + section.size <= size)
            break;
        file->features ^= 1ULL << last;
    }
}

enum { MIB = 1024 * 1024, SORT_BUFFER_MIB = 16, SORT_BUFFER_MIB_PER_RING = 2, MAX_RINGS = 512 };

static void enqueue(struct perf_reader *reader, const struct perf_record *record)
{
    const struct perf_event *event = events_of_record(&reader->events, record);
    uint64_t mib = reader->consumer.sort_buffer_mib;

    if (!event && record->type == PERF_RECORD_SAMPLE) {
        reader->samples_without_event++;
        return;
    }
    /* Two rounds of perf's buffers, at twice their default size. */
    size_t rings = MIN(reader->events.ring_count, MAX_RINGS);
    reader->order.limit = MIB * (mib ?: SORT_BUFFER_MIB + SORT_BUFFER_MIB_PER_RING * rings);
    time_order_add(&reader->order, record, event ? event_record_time(event, record) : 0);
}

void perf_reader_take_record(struct perf_reader *reader, const struct perf_record *record)
{
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
    case PERF_RECORD_COMM:
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
    case KERNEL_RECORD_KSYMBOL:
    case KERNEL_RECORD_CALLCHAIN_DEFERRED:
        enqueue(reader, record);
        break;
    case PERF_RECORD_LOST:
        reader->lost_records = count_add(reader->lost_records, record_u64(record, 16, "count"));
        break;
    case PERF_RECORD_LOST_SAMPLES:
        reader->lost_samples = count_add(reader->lost_samples, record_u64(record, 8, "count"));
        break;
    case TOOL_RECORD_FINISHED_ROUND:
        time_order_end_round(&reader->order);
        break;
    case TOOL_RECORD_AUXTRACE:
        reader->has_hardware_trace = true;
        break;
    default:
        perf_reader_take_header_record(reader, record);
    }
}

static void read_records(struct perf_reader *reader, struct record_source *source)
{
    struct perf_record record;

    while (!*reader->consumer.has_enough && record_source_next(source, &record))
        perf_reader_take_record(reader, &record);
    record_source_deinit(source);
    if (source->was_cut && reader->consumer.fragment)
        remark("%s: the recording is cut short; its whole records are used", reader->name);
}

static void read_pipe_form(struct perf_reader *reader, struct input *input)
{
    input_skip(input, PIPE_HEADER_SIZE);
    read_records(reader, &(struct record_source){.input = input,
                                                 .end = UNTIL_END_OF_FILE,
                                                 .may_be_cut = reader->consumer.fragment});
}

static void read_file_form(struct perf_reader *reader, struct input *input, const char *directory)
{
    bool fragment = reader->consumer.fragment;
    struct perf_file_layout file = {input, .seekable = lseek(input->fd, 0, SEEK_CUR) ==
                                                       (off_t)input_peek(input, 0).size};

    read_header(&file);
    bool finished = file.records.size > 0, split = file.features >> FEATURE_DIR_FORMAT & 1;
    if (split && !directory)
        fail("%s: the samples are in the files beside this one; name their directory",
             reader->name);
    if (file.attributes.offset > file.records.offset) /* As perf inject may leave them. */
        make_seekable(&file);
    if (fragment)
        forgive_cut(&file);
    read_attributes(reader, &file);
    if (needs_features_first(reader, &file))
        make_seekable(&file);
    if (file.seekable)
        read_features(reader, &file);
    if (!finished && !reader->consumer.quiet)
        remark("%s: perf did not finish this file, so it may have been killed; the whole records "
               "are used, without its table of build-ids",
               reader->name);

    if (file.seekable) {
        input_seek(input, file.records.offset);
    } else {
        peek_section(&file, (struct perf_section){file.records.offset - 1, 1}, "its header");
        input_skip(input, file.records.offset);
    }
    uint64_t end = finished ? file.records.offset + file.records.size : UNTIL_END_OF_FILE;
    read_records(reader, &(struct record_source){
                             .input = input, .end = end, .may_be_cut = fragment || !finished});
    if (!split)
        reader->buffer_count = 0; /* Its buffers have no files of their own. */
    if (directory)
        perf_reader_read_directory(reader, directory, fragment || !finished);
    if (!*reader->consumer.has_enough)
        read_features(reader, &file);
}

void perf_reader_read(struct perf_reader *reader, struct input *input, const char *directory)
{
    struct text head = input_peek(input, PIPE_HEADER_SIZE);

    if (!text_take_prefix(&head, PERF_DATA_MAGIC))
        fail("%s: this recording is big-endian or from before Linux 3.4; give the text of perf "
             "script --show-mmap-events -F pid,ip,brstack instead",
             input->name);
    reader->name = input->name;
    reader->order = (struct time_order){.deliver = reader->consumer.take_record,
                                        .context = reader->consumer.state};
    events_init(&reader->events);
    if (head.size >= WORD && load_u64(head.data) == PIPE_HEADER_SIZE)
        read_pipe_form(reader, input);
    else
        read_file_form(reader, input, directory);
    time_order_finish(&reader->order);
}

void perf_reader_deinit(struct perf_reader *reader)
{
    events_deinit(&reader->events);
    arena_deinit(&reader->part_names);
}
