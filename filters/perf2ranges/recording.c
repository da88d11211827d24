#include "filters/perf2ranges/recording.h"

#include "common/base/count.h"

/* How many samples show what a recording holds, and how often to show progress. */
enum { ENOUGH_TO_DESCRIBE = 1000, PROGRESS_INTERVAL = 4096 };

void recording_init(struct recording *recording, const struct perf2ranges_options *options,
                    struct keys *keys, struct writer *writer)
{
    *recording = (struct recording){
        .options = options,
        .keys = keys,
        .writer = writer,
        .sample = xmalloc(sizeof *recording->sample),
        .ips = TABLE_OF(struct ip_count),
        .skips = TABLE_OF(struct skip_count),
    };
    machine_init(&recording->machine);
    progress_start(&recording->progress, "samples", 0);
}

void recording_deinit(struct recording *recording)
{
    progress_finish(&recording->progress);
    machine_deinit(&recording->machine);
    free(recording->sample);
    bursts_deinit(&recording->bursts);
    traces_deinit(&recording->traces);
    table_deinit(&recording->ips);
    table_deinit(&recording->skips);
    array_deinit(&recording->binary_keys);
    array_deinit(&recording->addresses);
    array_deinit(&recording->entries);
}

void recording_skip(struct recording *recording, uint32_t binary, enum skip_reason reason,
                    uint64_t count)
{
    struct skip_count *skip =
        table_insert(&recording->skips, &(struct skip_count){.key = {binary, reason}});

    skip->count = count_add(skip->count, count);
    if (reason == SKIP_NOT_SELECTED)
        recording->samples_not_selected = count_add(recording->samples_not_selected, count);
}

void recording_count_ip(struct recording *recording, struct mapped_address address, uint64_t count)
{
    struct ip_count *ip =
        table_insert(&recording->ips, &(struct ip_count){.key = {address.offset, address.binary}});

    ip->count = count_add(ip->count, count);
}

static void skip_entries(struct recording *recording, enum skip_reason reason, size_t entries)
{
    if (entries)
        recording_skip(recording, recording->sample->ip.binary, reason,
                       count_multiply(entries, recording->sample->count));
}

static void convert(struct recording *recording, const struct sample *sample)
{
    bursts_add(&recording->bursts, sample);
    skip_entries(recording, SKIP_REPEAT, sample->left_out.repeats);
    skip_entries(recording, SKIP_WRONG_PATH, sample->left_out.wrong_path);
    skip_entries(recording, SKIP_NOT_TAKEN, sample->left_out.not_taken);
    skip_entries(recording, SKIP_ABORTED, sample->left_out.aborted);
    if (sample->frame_count && (sample->branch_count || !sample->branches_expected))
        recording_write_sample(recording);
    else if (sample->branch_count)
        traces_count(&recording->traces, sample);
    else
        recording_count_ip(recording, sample->ip, sample->count);
}

void recording_add(struct recording *recording)
{
    const struct perf2ranges_options *options = recording->options;
    struct sample *sample = recording->sample;
    struct mapped_file *binary = &recording->machine.binaries.all.items[sample->ip.binary];

    if (options->no_stacks)
        sample->frame_count = 0;
    if (options->no_branches) {
        sample->branch_count = 0;
        sample->left_out = (struct left_out_entries){0};
        sample->branches_expected = false;
    }
    binary->samples = count_add(binary->samples, sample->count);
    recording->samples = count_add(recording->samples, sample->count);
    recording->has_branches |= sample->branch_count > 0;
    recording->has_stacks |=
        sample->frame_count && (sample->branch_count || !sample->branches_expected);

    if (++recording->added % PROGRESS_INTERVAL == 0)
        progress_update(&recording->progress, recording->added);
    if (options->mode == MODE_CONVERT)
        convert(recording, sample);
    else if (options->mode == MODE_DESCRIBE && recording->added >= ENOUGH_TO_DESCRIBE)
        recording->enough = recording->has_branches || !sample->branches_expected;
}
