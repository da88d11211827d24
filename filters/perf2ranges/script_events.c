/* The lines of perf script --show-mmap-events, --show-task-events and --show-lost-events. */
#include "filters/perf2ranges/script.h"

static bool take_until(struct text *text, char end, struct text *part)
{
    if (!text_split(*text, end, part, text))
        return false;
    *part = text_trim(*part);
    return true;
}

static bool take_hex_until(struct text *text, char end, uint64_t *number)
{
    struct text part;

    return take_until(text, end, &part) && text_to_hex(part, number);
}

static bool take_task_until(struct text *text, char separator, char end, struct task_id *task)
{
    struct text part;

    return take_until(text, end, &part) && script_parse_task(part, separator, task);
}

static bool parse_build_id(struct text text, struct perf_build_id *id)
{
    if (text.size % 2 || text.size > 2 * (size_t)BUILD_ID_MAX_SIZE)
        return false;
    for (size_t i = 0; i < text.size; i += 2) {
        uint64_t byte;

        if (!text_to_hex((struct text){text.data + i, 2}, &byte))
            return false;
        id->bytes[id->size++] = (uint8_t)byte;
    }
    return true;
}

/* PID/TID: [START(SIZE) @ OFFSET DEVICE INODE...]: ACCESS PATH, or <BUILD-ID> for the device. */
static bool parse_mmap(struct text text, struct mmap_event *event, struct text *access)
{
    struct text ignored, inside, offset;

    if (!take_task_until(&text, '/', ':', &event->task) || !take_until(&text, '[', &ignored) ||
        !take_hex_until(&text, '(', &event->start) || !take_hex_until(&text, ')', &event->size) ||
        !take_until(&text, '@', &ignored) || !take_until(&text, ']', &inside) ||
        !text_take_word(&inside, &offset) || !text_to_hex(offset, &event->offset) ||
        !text_take_prefix(&text, ":") || !text_take_word(&text, access))
        return false;
    inside = text_trim(inside);
    if (text_take_prefix(&inside, "<") && text_take_suffix(&inside, ">") &&
        !parse_build_id(inside, &event->id))
        return false;
    event->path = text_trim(text);
    event->in_kernel = event->task.pid == NO_PID;
    return event->path.size > 0;
}

static void map_for_anyone(struct script *script, const struct perf_mapping *mapping)
{
    const struct perf_mapping *old =
        space_find(script->any_process, mapping->start)
            ?: space_find(script->any_process, mapping->start + mapping->size - 1);

    if (old && old->pid != mapping->pid &&
        (old->binary != mapping->binary ||
         old->start - old->offset != mapping->start - mapping->offset))
        script->processes_collide = true;
    space_map(&script->any_process, *mapping);
}

static bool take_mmap(struct script *script, struct text text)
{
    struct perf_machine *machine = &script->recording->machine;
    struct mmap_event event = {0};
    struct text access;

    if (!parse_mmap(text, &event, &access))
        return false;
    if (!memchr(access.data, 'x', access.size))
        return true;
    struct perf_mapping mapping = machine_map(machine, &event);
    if (!script->has_mappings) {
        space_release(script->any_process);
        script->any_process = NULL;
        script->has_mappings = true;
    }
    if (event.in_kernel || !options_select_pid(script->recording->options, event.task.pid))
        return true;
    map_for_anyone(script, &mapping);
    if (!is_anonymous(event.path))
        script_frames_note_mapping(&script->frames, &mapping,
                                   binaries_add(&machine->binaries, event.path, NULL));
    return true;
}

/* [ exec]: COMMAND:PID/TID */
static bool take_rename(struct perf_machine *machine, struct text text)
{
    bool exec = text_take_prefix(&text, " exec");
    struct text command, ids;
    struct task_id task;

    if (!text_take_prefix(&text, ": ") || !text_split_last(text, ':', &command, &ids) ||
        !script_parse_task(text_trim(ids), '/', &task))
        return false;
    machine_rename(machine, task, command, exec);
    return true;
}

/* PID:TID):(PARENT_PID:PARENT_TID) */
static bool take_fork_or_exit(struct perf_machine *machine, struct text text, bool fork)
{
    struct task_id task, parent;

    if (!take_task_until(&text, ':', ')', &task) || !text_take_prefix(&text, ":(") ||
        !take_task_until(&text, ':', ')', &parent))
        return false;
    if (fork)
        machine_fork(machine, task, parent, true);
    else
        machine_exit(machine, task);
    return true;
}

bool script_take_event(struct script *script, struct text text)
{
    struct perf_machine *machine = &script->recording->machine;
    uint64_t lost;

    if (text_take_prefix(&text, "PERF_RECORD_MMAP2") || text_take_prefix(&text, "PERF_RECORD_MMAP"))
        return take_mmap(script, text);
    if (text_take_prefix(&text, "PERF_RECORD_COMM"))
        return take_rename(machine, text);
    if (text_take_prefix(&text, "PERF_RECORD_FORK("))
        return take_fork_or_exit(machine, text, true);
    if (text_take_prefix(&text, "PERF_RECORD_EXIT("))
        return take_fork_or_exit(machine, text, false);
    if (text_take_prefix(&text, "PERF_RECORD_LOST lost") && text_to_decimal(text_trim(text), &lost))
        recording_skip(script->recording, BINARY_UNKNOWN, SKIP_LOST, lost);
    return true;
}
