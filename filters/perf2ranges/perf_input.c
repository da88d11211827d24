/* The records of perf.data that tell what happened: mappings, threads and samples. */
#include "filters/perf2ranges/perf_input.h"

#include "common/base/count.h"
#include "common/base/hash.h"
#include "filters/perf2ranges/locator.h"

#include <sys/mman.h>

static unsigned mode_of(const struct perf_record *record)
{
    return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

static struct task_id task_at(const struct perf_record *record, size_t pid_at, size_t tid_at)
{
    return (struct task_id){record_u32(record, pid_at, "process id"),
                            record_u32(record, tid_at, "thread id")};
}

static void apply_mmap(struct perf_machine *machine, const struct perf_record *record)
{
    enum { ID_SIZE_AT = 40, ID_AT = 44, PROTECTION_AT = 64, PATH_AT = 40, PATH2_AT = 72 };
    bool second_form = record->type == PERF_RECORD_MMAP2;
    struct mmap_event event = {
        .task = task_at(record, 8, 12),
        .in_kernel = mode_of(record) == PERF_RECORD_MISC_KERNEL,
        .start = record_u64(record, 16, "address"),
        .size = record_u64(record, 24, "length"),
        .offset = record_u64(record, 32, "file offset"),
        .path = record_string(record, second_form ? PATH2_AT : PATH_AT, "path"),
    };

    if (record->misc & PERF_RECORD_MISC_MMAP_DATA || mode_of(record) >= PERF_RECORD_MISC_HYPERVISOR)
        return;
    uint32_t protection = second_form ? record_u32(record, PROTECTION_AT, "protection") : 0;
    if (protection && !(protection & PROT_EXEC))
        return;
    if (second_form && record->misc & MISC_MMAP_BUILD_ID) {
        event.id.size = MIN((uint8_t)record->data[ID_SIZE_AT], BUILD_ID_MAX_SIZE);
        memcpy(event.id.bytes, record->data + ID_AT, event.id.size);
    }
    machine_map(machine, &event);
}

/* Code that the kernel made as it ran, such as BPF programs. */
static void apply_kernel_symbol(struct perf_machine *machine, const struct perf_record *record)
{
    struct mmap_event event = {
        .in_kernel = true,
        .start = record_u64(record, 8, "address"),
        .size = record_u32(record, 16, "length"),
    };

    if (!(record_u32(record, 20, "flags") >> 16 & KSYMBOL_UNREGISTER))
        event.path = record_string(record, 24, "name");
    machine_map(machine, &event);
}

static bool is_selected(const struct recording *recording, const struct perf_event *event,
                        const struct sample_fields *fields)
{
    const struct perf2ranges_options *options = recording->options;

    if (!event->selected || !options_select_pid(options, fields->pid))
        return false;
    if (!options->commands.count)
        return true;
    const struct perf_task *task = machine_task(&recording->machine, fields->tid);
    if (!task || !task->command[0])
        task = machine_task(&recording->machine, fields->pid);
    return task && options_select_command(options, text_of(task->command));
}

struct frame_words {
    const char *words;
    uint64_t count;
};

static void add_frames(struct sample *sample, struct frame_words frames, struct locator *locator)
{
    bool in_guest = false;

    for (size_t i = 0; i < frames.count && sample->frame_count < SAMPLE_MAX_FRAMES; i++) {
        uint64_t address = load_u64(frames.words + i * WORD);

        if (address == CONTEXT_USER_DEFERRED) /* A cookie follows, not an address. */
            return;
        if (address >= PERF_CONTEXT_MAX)
            in_guest = address != PERF_CONTEXT_USER && address != PERF_CONTEXT_KERNEL;
        else
            sample->frames[sample->frame_count++] =
                in_guest ? (struct mapped_address){0} : locate(locator, address);
    }
}

/* The sampled address lies where the processor's mode says; its frames and branches anywhere. */
static struct mapped_address locate_ip(struct locator *locator, unsigned mode, uint64_t ip)
{
    struct locator narrow = {.spaces = {locator->spaces[mode == PERF_RECORD_MISC_KERNEL]}};

    if (mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN)
        return locate(locator, ip);
    struct mapped_address address = locate(&narrow, ip);
    locator->recent = narrow.recent;
    return address;
}

/* `deferred` is the rest of its call chain, if that came in a record of its own. */
static void apply_sample(struct perf_input *input, const struct perf_record *record,
                         struct perf_event *event, const struct sample_fields *fields,
                         struct frame_words deferred)
{
    struct recording *recording = input->recording;
    struct perf_machine *machine = &recording->machine;
    struct sample *sample = recording->sample;
    struct locator locator = {0};

    if (mode_of(record) < PERF_RECORD_MISC_HYPERVISOR) {
        const struct perf_task *process = machine_task(machine, fields->pid);

        locator.spaces[0] = process ? process->space : NULL;
        locator.spaces[1] = machine->kernel;
    }
    sample->count = 1;
    sample->moment = fields->time ? hash_word(hash_word(0, fields->time), fields->tid) : 0;
    sample->ip = locate_ip(&locator, mode_of(record), fields->ip);
    sample->branches_expected = input->reader.branch_events > 0;
    sample->frame_count = 0;
    if (!recording->options->no_stacks && !event->user_stack_missing) {
        add_frames(sample, (struct frame_words){fields->frames, fields->frame_count}, &locator);
        add_frames(sample, deferred, &locator);
    }
    locate_branches(&locator, fields->branches,
                    event_has_all_branches(event) ? fields->branch_count : 0, sample);
    event->samples++;
    recording_add(recording);
}

/* From Linux 6.19, the kernel may walk a user stack only as the thread leaves the kernel. The
 * samples until then end with a cookie, and wait here for the record that has it too. */
struct deferred_samples {
    uint32_t key; /* The thread. */
    uint64_t cookie;
    struct buffer records;
};

/* `frames` is empty if the awaited record never came. */
static void release_deferred(struct perf_input *input, struct deferred_samples *waiting,
                             struct frame_words frames)
{
    for (size_t at = 0; at < waiting->records.size;) {
        struct perf_record record = record_at(waiting->records.data + at, input->reader.name, 0);
        struct perf_event *event = events_of_record(&input->reader.events, &record);
        struct sample_fields fields;

        event_read_sample(event, &record, &fields);
        apply_sample(input, &record, event, &fields, frames);
        if (!frames.words)
            recording_skip(input->recording, BINARY_UNKNOWN, SKIP_DEFERRED_STACK, 1);
        at += record.size;
    }
    buffer_deinit(&waiting->records);
}

static void take_deferred_chain(struct perf_input *input, const struct perf_record *record)
{
    enum { COOKIE_AT = 8, COUNT_AT = 16, FRAMES_AT = 24 };
    const struct perf_event *event = events_of_record(&input->reader.events, record);
    uint32_t thread = event ? event_record_thread(event, record) : NO_PID;
    struct deferred_samples *waiting = table_find(&input->deferred, &thread);
    struct frame_words frames = {.count = record_u64(record, COUNT_AT, "call chain")};

    frames.words = record_items(record, FRAMES_AT, frames.count, WORD, "call chain");
    if (waiting && waiting->cookie == record_u64(record, COOKIE_AT, "cookie"))
        release_deferred(input, waiting, frames);
}

/* Returns false if the sample's call chain is whole. */
static bool defer(struct perf_input *input, const struct perf_record *record,
                  const struct sample_fields *fields)
{
    enum { MOST_WAITING_BYTES = 1024 * 1024 };

    if (fields->frame_count < 2 || input->recording->options->no_stacks ||
        load_u64(fields->frames + (fields->frame_count - 2) * WORD) != CONTEXT_USER_DEFERRED)
        return false;

    uint64_t cookie = load_u64(fields->frames + (fields->frame_count - 1) * WORD);
    struct deferred_samples *waiting = table_insert(&input->deferred, &fields->tid);

    if (waiting->cookie != cookie || waiting->records.size > MOST_WAITING_BYTES)
        release_deferred(input, waiting, (struct frame_words){0});
    waiting->cookie = cookie;
    buffer_add(&waiting->records, record->data, record->size);
    return true;
}

static void take_sample(struct perf_input *input, const struct perf_record *record)
{
    struct perf_event *event = events_of_record(&input->reader.events, record);
    struct sample_fields fields;

    event_read_sample(event, record, &fields);
    if (!is_selected(input->recording, event, &fields))
        recording_skip(input->recording, BINARY_UNKNOWN, SKIP_NOT_SELECTED, 1);
    else if (!defer(input, record, &fields))
        apply_sample(input, record, event, &fields, (struct frame_words){0});
}

static void take_record(void *context, const struct perf_record *record)
{
    struct perf_input *input = context;
    struct perf_machine *machine = &input->recording->machine;

    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        take_sample(input, record);
        break;
    case KERNEL_RECORD_CALLCHAIN_DEFERRED:
        take_deferred_chain(input, record);
        break;
    case PERF_RECORD_COMM:
        machine_rename(machine, task_at(record, 8, 12), record_string(record, 16, "command"),
                       record->misc & PERF_RECORD_MISC_COMM_EXEC);
        break;
    case PERF_RECORD_FORK:
        /* With this flag, perf made it up for a process whose own mappings follow. */
        machine_fork(machine, task_at(record, 8, 16), task_at(record, 12, 20),
                     !(record->misc & PERF_RECORD_MISC_FORK_EXEC));
        break;
    case PERF_RECORD_EXIT:
        machine_exit(machine, task_at(record, 8, 16));
        break;
    case KERNEL_RECORD_KSYMBOL:
        apply_kernel_symbol(machine, record);
        break;
    default:
        apply_mmap(machine, record);
    }
}

static bool selects_event(void *state, struct text name)
{
    const struct perf_input *input = state;

    return options_select_event(input->recording->options, name);
}

static void take_build_id(void *state, struct text path, const struct perf_build_id *id)
{
    struct perf_input *input = state;

    binaries_list_id(&input->recording->machine.binaries, path, id);
}

void perf_input_read(struct recording *recording, struct input *file, const char *directory)
{
    const struct perf2ranges_options *options = recording->options;
    struct perf_input input = {.recording = recording,
                               .deferred = TABLE_OF(struct deferred_samples)};

    input.reader.consumer = (struct perf_consumer){
        &input,
        selects_event,
        take_build_id,
        take_record,
        .has_enough = &recording->enough,
        .fragment = options->fragment,
        .quiet = options->mode == MODE_DESCRIBE,
        .needs_event_names = options->events.count,
        .needs_ids_with_stacks = options->mode == MODE_CONVERT && !options->no_stacks,
        .sort_buffer_mib = options->sort_buffer_mib,
    };
    perf_reader_read(&input.reader, file, directory);
    TABLE_EACH(struct deferred_samples, waiting, &input.deferred)
        release_deferred(&input, waiting, (struct frame_words){0});
    table_deinit(&input.deferred);
    recording->has_hardware_trace = input.reader.has_hardware_trace;
    recording->has_arm_spe = input.reader.has_arm_spe;
    perf_input_report(&input);
    perf_reader_deinit(&input.reader);
}
