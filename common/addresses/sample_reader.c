#include "common/addresses/sample_reader.h"

static bool is_wanted(const struct sample_reader *samples, const struct record *record)
{
    if (record->type != RECORD_SAMPLE)
        return record->type == RECORD_IP && !samples->wants_branches;
    if (samples->wants_branches)
        return record->branches.count;
    return record->stack.count && !record->branches.count;
}

static bool is_ready(struct sample_reader *samples, const struct label *key)
{
    bool *ready = array_slot(&samples->ready, key->id);

    return *ready = *ready || binary_set_is_ready(samples->files, label_text(key));
}

static bool must_wait(struct sample_reader *samples, const struct record *record)
{
    if (record->type == RECORD_IP)
        return !is_ready(samples, record->binary);
    ARRAY_EACH(key, &samples->reader->parser.binaries)
        if (!is_ready(samples, *key))
            return true;
    return false;
}

static void hold(struct sample_reader *samples, struct record record)
{
    if (record.type == RECORD_SAMPLE) {
        record.stack.items = arena_copy(&samples->held_lists, record.stack.items,
                                        record.stack.count * sizeof *record.stack.items);
        record.branches.items = arena_copy(&samples->held_lists, record.branches.items,
                                           record.branches.count * sizeof *record.branches.items);
    }
    array_push(&samples->held, record);
}

static const struct record *next_ready(struct sample_reader *samples)
{
    for (const struct record *record; (record = reader_next(samples->reader));) {
        binary_set_take(samples->files, record);
        if (samples->sampling)
            sampling_take(samples->sampling, record);
        if (!is_wanted(samples, record))
            writer_put(samples->others, record);
        else if (must_wait(samples, record))
            hold(samples, *record);
        else
            return record;
    }
    samples->at_end = true;
    return NULL;
}

const struct record *sample_reader_next(struct sample_reader *samples)
{
    if (!samples->count)
        progress_start(&samples->progress, "samples", 0);

    const struct record *record = samples->at_end ? NULL : next_ready(samples);

    if (!record && samples->next_held < samples->held.count)
        record = &samples->held.items[samples->next_held++];
    if (record) {
        progress_update(&samples->progress, ++samples->count);
        return record;
    }
    progress_finish(&samples->progress);
    array_deinit(&samples->ready);
    array_deinit(&samples->held);
    arena_deinit(&samples->held_lists);
    return NULL;
}
