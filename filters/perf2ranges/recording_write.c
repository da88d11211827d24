/* The records that a recording becomes. */
#include "common/addresses/range_rule.h"
#include "filters/perf2ranges/recording.h"

#include "common/base/count.h"
#include "common/profile/sampling.h"

/* A range, or a branch. */
struct pair_count {
    struct address_pair {
        uint64_t first, second;
        uint32_t first_binary, second_binary;
    } key;
    uint64_t count;
};

static const struct label *define_binary(struct recording *recording, uint32_t number)
{
    const struct binaries *binaries = &recording->machine.binaries;
    const struct mapped_file *binary = &binaries->all.items[number];
    const struct perf_build_id *id = binaries_id(binaries, number);
    struct text name = text_of(binary->path);
    struct buffer text = {0};

    if (name.data[0] == '/')
        text_take_suffix(&name, " (deleted)");
    buffer_add_text(&text, name);
    buffer_add_string(&text, binary->base_symbol);
    const struct label *path = label_of(recording->keys, buffer_text(&text)), *key = path;
    if (id->size) {
        text.size = 0;
        buffer_add_hex_bytes(&text, id->bytes, build_id_true_size(id));
        key = label_of(recording->keys, buffer_text(&text));
    }
    buffer_deinit(&text);
    if (number != BINARY_UNKNOWN)
        writer_put(recording->writer,
                   &(struct record){RECORD_BINARY, .binary = key, .label = path});
    return key;
}

static inline const struct label *key_of(struct recording *recording, uint32_t number)
{
    while (recording->binary_keys.count <= number)
        array_push(&recording->binary_keys, NULL);
    if (!recording->binary_keys.items[number])
        recording->binary_keys.items[number] = define_binary(recording, number);
    return recording->binary_keys.items[number];
}

static inline struct code_address stream_address(struct recording *recording,
                                                 struct mapped_address address)
{
    if (address.binary == BINARY_UNKNOWN)
        return (struct code_address){0};
    return (struct code_address){key_of(recording, address.binary), address.offset};
}

/* Its lists are valid until the next call. */
static struct record record_of_sample(struct recording *recording)
{
    const struct sample *sample = recording->sample;

    array_reserve(&recording->addresses, sample->frame_count);
    array_reserve(&recording->entries, sample->branch_count);
    for (size_t i = 0; i < sample->frame_count; i++)
        recording->addresses.items[i] = stream_address(recording, sample->frames[i]);
    for (size_t i = 0; i < sample->branch_count; i++) {
        recording->entries.items[i].from = stream_address(recording, sample->branches[i].from);
        recording->entries.items[i].to = stream_address(recording, sample->branches[i].to);
    }
    return (struct record){
        RECORD_SAMPLE, .stack = {recording->addresses.items, sample->frame_count},
        .branches = {recording->entries.items, sample->branch_count}, .count = sample->count};
}

void recording_write_sample(struct recording *recording)
{
    bool merges = recording->options->merge;
    size_t position = 0;

    if (merges && repeated_samples_count(&recording->repeated, recording->sample, &position))
        return;

    struct record record = record_of_sample(recording);

    if (merges)
        repeated_samples_put(&recording->repeated, position, &record, recording->writer);
    else
        writer_put(recording->writer, &record);
}

static void add_pair(struct table *pairs, struct address_pair pair, uint64_t count)
{
    struct pair_count *entry = table_insert(pairs, &pair);

    entry->count = count_add(entry->count, count);
}

static void add_range(struct recording *recording, struct table *ranges, const struct trace *trace)
{
    if (trace->end == TRACE_OPEN)
        return;

    enum skip_reason reason = check_range_ends(trace->to_binary != BINARY_UNKNOWN,
                                               trace->end != TRACE_BROKEN, trace->to, trace->end);

    if (reason)
        recording_skip(recording, trace->to_binary, reason, trace->count);
    else
        add_pair(ranges,
                 (struct address_pair){trace->to, trace->end, trace->to_binary, trace->to_binary},
                 trace->count);
}

static void write_pair(struct recording *recording, enum record_type type, struct address_pair pair,
                       uint64_t count)
{
    struct record record = {type, .from = pair.first, .to = pair.second, .count = count};

    record.binary = key_of(recording, pair.first_binary);
    record.to_binary = key_of(recording, pair.second_binary);
    writer_put(recording->writer, &record);
}

void recording_write_range(struct recording *recording, struct mapped_address start, uint64_t end,
                           uint64_t count)
{
    enum skip_reason reason = check_range_ends(true, true, start.offset, end);

    if (reason)
        recording_skip(recording, start.binary, reason, count);
    else
        write_pair(recording, RECORD_RANGE,
                   (struct address_pair){start.offset, end, start.binary, start.binary}, count);
}

void recording_write_branch(struct recording *recording, struct mapped_address from,
                            struct mapped_address to, uint64_t count)
{
    write_pair(recording, RECORD_BRANCH,
               (struct address_pair){from.offset, to.offset, from.binary, to.binary}, count);
}

static void write_pairs(struct recording *recording, struct table *pairs, enum record_type type)
{
    TABLE_EACH(struct pair_count, pair, pairs)
        write_pair(recording, type, pair->key, pair->count);
    table_deinit(pairs);
}

static void write_traces(struct recording *recording)
{
    struct table pairs = TABLE_OF(struct pair_count);

    ARRAY_EACH(trace, &recording->traces.all)
        add_range(recording, &pairs, trace);
    write_pairs(recording, &pairs, RECORD_RANGE);
    ARRAY_EACH(trace, &recording->traces.all)
        add_pair(
            &pairs,
            (struct address_pair){trace->from, trace->to, trace->from_binary, trace->to_binary},
            trace->count);
    write_pairs(recording, &pairs, RECORD_BRANCH);
}

/* Beside branches, plain addresses would add guesses to counts of another scale. */
static void write_ips(struct recording *recording)
{
    TABLE_EACH(struct ip_count, ip, &recording->ips) {
        uint32_t binary = (uint32_t)ip->key.binary;

        if (recording->has_branches)
            recording_skip(recording, binary, SKIP_NO_BRANCHES, ip->count);
        else
            writer_put(recording->writer,
                       &(struct record){RECORD_IP, .binary = key_of(recording, binary),
                                        .address = ip->key.offset, .count = ip->count});
    }
}

static void write_sample_counts(struct recording *recording, uint32_t binary, uint64_t samples)
{
    const struct label *key = key_of(recording, binary);
    struct burst_statistics statistics = bursts_finish(&recording->bursts, binary);
    double misplaced = statistics.error * (double)samples;
    const uint64_t counts[SAMPLING_UNITS] = {
        [UNIT_BURSTS] = statistics.bursts,
        [UNIT_BURST_SAMPLES] = statistics.bursts ? samples : 0,
        [UNIT_BURST_VARIANCE] = count_round(misplaced * misplaced),
    };

    writer_put(recording->writer,
               &(struct record){RECORD_SAMPLES, .binary = key, .count = samples});
    for (enum sampling_unit unit = 0; unit < SAMPLING_UNITS; unit++) {
        struct record record =
            weight_record(recording->keys, label_text(key), 1, unit, counts[unit]);

        if (record.count)
            writer_put(recording->writer, &record);
    }
}

void recording_write_counts(struct recording *recording)
{
    const struct binaries *binaries = &recording->machine.binaries;

    repeated_samples_flush(&recording->repeated, recording->writer);
    for (uint32_t i = 0; i < binaries->all.count; i++)
        if (binaries->all.items[i].samples)
            write_sample_counts(recording, i, binaries->all.items[i].samples);
    write_traces(recording);
    write_ips(recording);
    TABLE_EACH(struct skip_count, skip, &recording->skips)
        put_skipped(recording->writer, recording->keys, key_of(recording, skip->key.binary),
                    skip->key.reason, skip->count);
}
