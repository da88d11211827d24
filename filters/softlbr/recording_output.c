#include "filters/softlbr/recording_output.h"

#include "filters/softlbr/arch.h"
#include "filters/softlbr/keep_binaries.h"
#include "filters/softlbr/rotation.h"

#define WAIT_FOR_READER (2 * SECOND) /* After we have been told to end. */

enum {
    MAX_UNSENT = 8 << 20,
    /* Under rotation, the open recording may take one such part of the cap, and a binary two. */
    PARTS_OF_CAP = 4,
    ROOM_FOR_FEATURES = 1 << 16,
};

static uint64_t largest_recording(const struct record_options *options)
{
    return options->rotate > 0 ? options->max_size / PARTS_OF_CAP : UINT64_MAX;
}

static void make_room(const struct record_options *options)
{
    rotation_trim(options->output, options->max_size - largest_recording(options));
}

void recording_output_open_next(struct recording_output *output)
{
    const struct record_options *options = output->options;

    free(output->path);
    output->path =
        options->rotate > 0 ? rotation_next_path(options->output) : xstrdup(options->output);
    output->due = options->rotate > 0 ? now() + (int64_t)(options->rotate * SECOND) : INT64_MAX;
    output->number++;
    output->samples = output->bursts = 0;
    perf_writer_open(&output->writer, output->path, ARCH_NAME, options->with_stacks);
    if (options->rotate > 0)
        make_room(options);
}

void recording_output_init(struct recording_output *output, const struct record_options *options)
{
    *output = (struct recording_output){.options = options};
    if (options->rotate > 0)
        make_directory(options->output);
    if (options->keep_binaries)
        make_directory(options->keep_binaries);
    recording_output_open_next(output);
}

void recording_output_deinit(struct recording_output *output)
{
    free(output->path);
}

static void announce(struct recording_output *output, struct traced_thread *thread,
                     struct sample_id id)
{
    struct process_memory *memory = &thread->process->memory;

    if (thread->named_in != output->number)
        perf_writer_add_name(&output->writer, id, thread->name);
    thread->named_in = output->number;
    if (memory->announced_in == output->number)
        return;
    memory->announced_in = output->number;
    ARRAY_EACH(code, &memory->code) {
        if (code->announced_in != output->number)
            perf_writer_add_mapping(&output->writer, id, code->mapping, code->build_id.id);
        code->announced_in = output->number;
    }
}

static void keep_sampled_binary(struct recording_output *output, const struct traced_thread *thread,
                                uint64_t address)
{
    const struct record_options *options = output->options;
    struct code_mapping *code = process_memory_find_code(&thread->process->memory, address);
    bool is_capped = options->keep_binaries == options->output;

    if (!code || code->kept_for == output->number)
        return;
    if (keep_binary(options->keep_binaries, thread->tid, code,
                    is_capped ? 2 * largest_recording(options) : UINT64_MAX) &&
        is_capped)
        make_room(options);
    code->kept_for = output->number;
}

static bool is_full(const struct recording_output *output)
{
    return output->writer.data_size + ROOM_FOR_FEATURES >= largest_recording(output->options);
}

void recording_output_add(struct recording_output *output, struct traced_thread *thread,
                          int64_t time, const struct branch_sample *samples, size_t count)
{
    struct sample_id id = {(uint32_t)thread->process->pid, (uint32_t)thread->tid, (uint64_t)time};

    count = MIN(count, output->options->max_samples - output->total_samples);
    output->bursts++;
    if (count)
        announce(output, thread, id);
    for (size_t i = 0; i < count && !is_full(output); i++) {
        perf_writer_add_sample(&output->writer, id, &samples[i]);
        output->samples++;
        output->total_samples++;
        if (output->options->keep_binaries)
            keep_sampled_binary(output, thread, samples[i].branches[0].to);
    }
    perf_writer_end_round(&output->writer);
    output->has_write_error |= !perf_writer_drain(&output->writer);
}

bool recording_output_is_backed_up(struct recording_output *output)
{
    if (!output->writer.to_pipe)
        return false;
    output->has_write_error |= !perf_writer_drain(&output->writer);
    return output->writer.output.buffer.size > MAX_UNSENT;
}

bool recording_output_is_due(const struct recording_output *output)
{
    return now() >= output->due || is_full(output);
}

static void wait_for_reader(struct perf_writer *writer, struct tracee *tracee)
{
    int64_t deadline = INT64_MAX;

    for (size_t unsent = SIZE_MAX; perf_writer_drain(writer) && writer->output.buffer.size;) {
        if (tracee->told_to_end && (deadline == INT64_MAX || writer->output.buffer.size < unsent))
            deadline = now() + WAIT_FOR_READER;
        if (now() >= deadline)
            fail("standard output: the reader takes no more, so the recording is cut short");
        unsent = writer->output.buffer.size;
        tracee_wait(tracee, deadline, writer->output.fd);
    }
}

void recording_output_close(struct recording_output *output, struct tracee *tracee)
{
    struct perf_writer *writer = &output->writer;

    if (output->options->rotate > 0 && !output->samples) {
        perf_writer_abandon(writer);
        return;
    }
    if (writer->to_pipe)
        wait_for_reader(writer, tracee);
    perf_writer_close(writer);
    if (output->has_write_error)
        remark("%s: the recording ended early, because writing failed", output->path);
}
