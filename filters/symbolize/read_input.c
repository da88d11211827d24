#include "filters/symbolize/read_input.h"

#include "common/base/count.h"
#include "common/profile/records.h"

void refuse_unprocessed(const struct input_binary *recorded, const struct binary *binary)
{
    if (recorded->has_samples)
        fail("%s: its samples still have their stacks; put unwind -b %s before symbolize, or run "
             "perf2ranges --no-stacks",
             binary->path, binary->path);
    if (recorded->has_ips)
        fail("%s: its samples have no branches; put ip2ranges -b %s before symbolize", binary->path,
             binary->path);
}

static struct input_binary *note_binary(struct address_input *input, const struct label *key)
{
    return table_insert(&input->binaries, (const void *)&key);
}

/* Such records can run to gigabytes, so they are refused at once where the match is certain. */
static void note_unprocessed(struct address_input *input, const struct label *key,
                             enum record_type type)
{
    struct input_binary *recorded = note_binary(input, key);
    bool *noted = type == RECORD_IP ? &recorded->has_ips : &recorded->has_samples;

    if (*noted)
        return;
    *noted = true;
    if (input->files->searches || !is_build_id(label_text(key)))
        return;

    const struct binary *binary = binary_set_find(input->files, label_text(key));

    if (binary)
        refuse_unprocessed(recorded, binary);
}

static void note_sample(struct address_input *input, const struct record *record)
{
    const struct label *last = NULL;

    if (!record->branches.count && record->stack.count && record->stack.items[0].binary)
        note_unprocessed(input, record->stack.items[0].binary, RECORD_IP);
    for (size_t i = 0; i < record->branches.count; i++) {
        const struct label *key = record->branches.items[i].to.binary;

        if (key && key != last)
            note_unprocessed(input, key, RECORD_SAMPLE);
        last = key;
    }
}

static void keep_pair(struct address_input *input, const struct reader *reader,
                      const struct record *record)
{
    bool is_range = record->type == RECORD_RANGE;
    struct counted_pair wanted = {.key = {record->context, record->binary,
                                          is_range ? record->binary : record->to_binary,
                                          record->from, record->to}};
    struct counted_pair *pair = table_insert(is_range ? &input->ranges : &input->branches, &wanted);

    if (record->context && record->context->kinds != FRAME_ADDRESS)
        reader_fail(reader, "the context of a %s record must hold addresses, not names",
                    record_spelling(record->type));
    pair->count = count_add(pair->count, record->count);
    input->has_contexts |= record->context != NULL;
    note_binary(input, wanted.key.to_binary);

    struct input_binary *recorded = note_binary(input, record->binary);

    if (is_range) {
        recorded->ranges = count_add(recorded->ranges, record->count);
        input->all_ranges = count_add(input->all_ranges, record->count);
    }
}

/* Returns whether the record is used up. */
static bool take(struct address_input *input, const struct reader *reader,
                 const struct record *record)
{
    struct input_binary *recorded;

    switch (record->type) {
    case RECORD_RANGE:
    case RECORD_BRANCH:
        keep_pair(input, reader, record);
        return true;
    case RECORD_SAMPLES:
        recorded = note_binary(input, record->binary);
        recorded->samples = count_add(recorded->samples, record->count);
        return true;
    case RECORD_BINARY:
        binary_set_declare(input->files, label_text(record->binary), label_text(record->label));
        return false;
    case RECORD_FLAG:
        input->has_contexts |= profile_flag_of(record->label) == PROFILE_CONTEXTS;
        input->is_inferred |= profile_flag_of(record->label) == PROFILE_INFERRED;
        return false;
    case RECORD_IP:
        note_unprocessed(input, record->binary, RECORD_IP);
        return false;
    case RECORD_SAMPLE:
        note_sample(input, record);
        return false;
    default:
        return false;
    }
}

void input_read(struct address_input *input, struct binary_set *files, struct reader *reader,
                struct writer *others)
{
    *input = (struct address_input){.files = files,
                                    .ranges = TABLE_OF(struct counted_pair),
                                    .branches = TABLE_OF(struct counted_pair),
                                    .binaries = TABLE_OF(struct input_binary)};
    for (const struct record *record; (record = reader_next(reader));)
        if (!take(input, reader, record))
            writer_put(others, record);
}

void input_deinit(struct address_input *input)
{
    table_deinit(&input->ranges);
    table_deinit(&input->branches);
    table_deinit(&input->binaries);
}
