/* perf record --threads writes the buffers of each of its threads to a file, without rounds.
 * Reading on in whichever file is furthest behind keeps the disorder within what time_order mends.
 */
#include "common/perf_data/reader.h"

#include "common/perf_data/record_source.h"

#include <dirent.h>
#include <unistd.h>

enum { BYTES_PER_TURN = 16 * 1024, MAX_PARTS = 65536 };

struct perf_data_part {
    struct input input;
    struct record_source source;
    uint64_t time;
};

typedef ARRAY(struct perf_data_part *) part_list;

/* There is a file for each buffer. Where the recording does not count those, the highest number in
 * the directory does. */
static uint64_t count_parts(const struct perf_reader *reader, const char *path)
{
    uint64_t count = reader->buffer_count, number;
    DIR *directory = opendir(path);

    if (!directory)
        fail_errno("%s", path);
    for (const struct dirent *entry; (entry = readdir(directory));) {
        struct text name = text_of(entry->d_name);

        if (text_take_prefix(&name, "data.") && text_to_decimal(name, &number))
            count = MAX(count, number + 1);
    }
    closedir(directory);
    if (count > MAX_PARTS)
        fail("%s: it has more than the limit of %d files", path, MAX_PARTS);
    return count;
}

static void open_parts(struct perf_reader *reader, const char *directory, bool may_be_cut,
                       part_list *parts)
{
    for (uint64_t i = 0, count = count_parts(reader, directory); i < count; i++) {
        char *path = xasprintf("%s/data.%ju", directory, (uintmax_t)i);

        if (access(path, F_OK) == 0) {
            struct perf_data_part *part = xcalloc(1, sizeof *part);

            input_open(&part->input, arena_copy(&reader->part_names, path, strlen(path)));
            part->source = (struct record_source){
                .input = &part->input, .end = UNTIL_END_OF_FILE, .may_be_cut = may_be_cut};
            array_push(parts, part);
        } else if (reader->consumer.fragment) {
            remark("%s is missing; the other files are used", path);
        } else {
            fail("%s is missing, and with it a part of the samples; copy the whole directory "
                 "again, or give --fragment to use what there is",
                 path);
        }
        free(path);
    }
}

/* False at the part's end. */
static bool take_turn(struct perf_reader *reader, struct perf_data_part *part)
{
    struct perf_record record;

    for (size_t bytes = 0; bytes < BYTES_PER_TURN; bytes += record.size) {
        if (*reader->consumer.has_enough || !record_source_next(&part->source, &record))
            return false;
        if (record.type == PERF_RECORD_SAMPLE) {
            const struct perf_event *event = events_of_record(&reader->events, &record);

            part->time = event ? event_record_time(event, &record) : part->time;
        }
        if (record.type != TOOL_RECORD_FINISHED_ROUND)
            perf_reader_take_record(reader, &record);
    }
    return true;
}

void perf_reader_read_directory(struct perf_reader *reader, const char *directory, bool may_be_cut)
{
    part_list parts = {0};

    open_parts(reader, directory, may_be_cut, &parts);
    while (parts.count) {
        struct perf_data_part **behind = parts.items;

        ARRAY_EACH(part, &parts)
            if ((*part)->time < (*behind)->time)
                behind = part;
        if (take_turn(reader, *behind))
            continue;
        record_source_deinit(&(*behind)->source);
        input_close(&(*behind)->input);
        free(*behind);
        *behind = parts.items[--parts.count];
    }
    array_deinit(&parts);
}
