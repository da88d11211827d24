/* The records of perf.data that tell what happened: mappings, threads and samples. */
#include "filters/perf2ranges/perf_data.h"

#include "common/base/count.h"
#include "filters/perf2ranges/locator.h"

#include <sys/mman.h>

/* These are missing from the headers of older systems. */
enum { RECORD_KSYMBOL = 17, KSYMBOL_UNREGISTER = 1 };
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

enum { MIB = 1024 * 1024, SORT_BUFFER_MIB = 16, SORT_BUFFER_MIB_PER_RING = 2, MAX_RINGS = 512 };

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

static void add_frames(struct sample *sample, const struct sample_fields *fields,
                       struct locator *locator)
{
    bool in_guest = false;

    for (size_t i = 0; i < fields->frame_count; i++) {
        uint64_t address = load_u64(fields->frames + i * WORD);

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

static void apply_sample(struct perf_data *data, const struct perf_record *record)
{
    struct recording *recording = data->recording;
    struct perf_machine *machine = &recording->machine;
    struct perf_event *event = events_of_record(&data->events, record);
    struct sample *sample = recording->sample;
    struct sample_fields fields;
    struct locator locator = {0};

    event_read_sample(event, record, &fields);
    if (!is_selected(recording, event, &fields)) {
        recording_skip(recording, BINARY_UNKNOWN, SKIP_NOT_SELECTED, 1);
        return;
    }
    if (mode_of(record) < PERF_RECORD_MISC_HYPERVISOR) {
        const struct perf_task *process = machine_task(machine, fields.pid);

        locator.spaces[0] = process ? process->space : NULL;
        locator.spaces[1] = machine->kernel;
    }
    sample->count = 1;
    sample->ip = locate_ip(&locator, mode_of(record), fields.ip);
    sample->branches_expected = data->branch_events > 0;
    sample->frame_count = 0;
    if (!recording->options->no_stacks && !event->user_stack_missing)
        add_frames(sample, &fields, &locator);
    locate_branches(&locator, fields.branches,
                    event_has_all_branches(event) ? fields.branch_count : 0, BRANCH_ENTRY_SIZE,
                    sample);
    event->samples++;
    recording_add(recording);
}

void perf_data_apply(void *context, const struct perf_record *record)
{
    struct perf_data *data = context;
    struct perf_machine *machine = &data->recording->machine;

    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        apply_sample(data, record);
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
    case RECORD_KSYMBOL:
        apply_kernel_symbol(machine, record);
        break;
    default:
        apply_mmap(machine, record);
    }
}

static void enqueue(struct perf_data *data, const struct perf_record *record)
{
    const struct perf_event *event = events_of_record(&data->events, record);
    uint64_t mib = data->recording->options->sort_buffer_mib;

    if (!event && record->type == PERF_RECORD_SAMPLE) {
        recording_skip(data->recording, BINARY_UNKNOWN, SKIP_UNKNOWN_EVENT, 1);
        return;
    }
    /* Two rounds of perf's buffers, at twice their default size. */
    size_t rings = MIN(data->events.ring_count, MAX_RINGS);
    data->order.limit = MIB * (mib ?: SORT_BUFFER_MIB + SORT_BUFFER_MIB_PER_RING * rings);
    time_order_add(&data->order, record, event ? event_record_time(event, record) : 0);
}

void perf_data_take_record(struct perf_data *data, const struct perf_record *record)
{
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
    case PERF_RECORD_COMM:
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
    case RECORD_KSYMBOL:
        enqueue(data, record);
        break;
    case PERF_RECORD_LOST:
        data->lost_records = count_add(data->lost_records, record_u64(record, 16, "count"));
        break;
    case PERF_RECORD_LOST_SAMPLES:
        data->lost_samples = count_add(data->lost_samples, record_u64(record, 8, "count"));
        break;
    case TOOL_RECORD_FINISHED_ROUND:
        time_order_end_round(&data->order);
        break;
    case TOOL_RECORD_AUXTRACE:
        data->recording->has_hardware_trace = true;
        break;
    default:
        perf_data_take_header_record(data, record);
    }
}
