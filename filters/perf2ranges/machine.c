#include "filters/perf2ranges/machine.h"

#include <inttypes.h>
#include <stdio.h>

enum { HUGE_PAGE_SIZE = 2 * 1024 * 1024 };

void machine_init(struct perf_machine *machine)
{
    *machine = (struct perf_machine){.tasks = TABLE_OF(struct perf_task)};
    binaries_init(&machine->binaries);
}

void machine_deinit(struct perf_machine *machine)
{
    TABLE_EACH(struct perf_task, task, &machine->tasks)
        space_release(task->space);
    table_deinit(&machine->tasks);
    space_release(machine->kernel);
    binaries_deinit(&machine->binaries);
}

const struct perf_task *machine_task(const struct perf_machine *machine, uint32_t tid)
{
    return table_find(&machine->tasks, &tid);
}

static struct perf_task *process_of(struct perf_machine *machine, struct task_id id)
{
    struct perf_task *process = table_insert(&machine->tasks, &id.pid);

    process->pid = id.pid;
    return process;
}

static struct perf_task *living_thread(struct perf_machine *machine, struct task_id id)
{
    const struct perf_task *known = machine_task(machine, id.tid);

    if (!known || !known->alive)
        process_of(machine, id)->threads++;
    struct perf_task *thread = table_insert(&machine->tasks, &id.tid);
    thread->pid = id.pid;
    thread->alive = true;
    return thread;
}

static void replace_space(struct perf_task *process, struct address_space *space)
{
    space_release(process->space);
    process->space = space;
}

bool is_anonymous(struct text path)
{
    static const char *const prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage",
                                           "[stack", "[heap]",    "/SYSV"};

    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_take_prefix(&path, prefixes[i]))
            return true;
    return false;
}

/* A kernel's mapping is named after a symbol, and its "offset" is where that symbol was loaded. */
static void identify_kernel(struct perf_machine *machine, const struct mmap_event *event,
                            struct text symbol, struct perf_mapping *mapping)
{
    if (!event->offset) { /* kptr_restrict hides it, and the start and size too. */
        mapping->binary = binaries_add_kernel(&machine->binaries, text_of(""), &event->id);
        if (!mapping->start) {
            mapping->start = UINT64_MAX / 2 + 1;
            mapping->size = UINT64_MAX / 2;
        }
        mapping->offset = mapping->start;
        return;
    }
    mapping->binary = binaries_add_kernel(&machine->binaries, symbol, &event->id);
    if (mapping_covers(mapping, event->offset)) { /* Before 3.14 it starts far too early. */
        mapping->size -= event->offset - mapping->start;
        mapping->start = event->offset;
    }
    mapping->offset = mapping->start - event->offset;
}

/* A program that moves its code to huge pages maps memory over its own file, and copies it in. perf
 * records no unmapping, so other memory may take the address of a library that was closed; but it
 * is then neither that large nor of just the same bounds. */
static const struct perf_mapping *find_copied_code(const struct perf_machine *machine,
                                                   const struct mmap_event *event)
{
    const struct perf_task *process = machine_task(machine, event->task.pid);
    const struct perf_mapping *old =
        process && !event->in_kernel ? space_find(process->space, event->start) : NULL;
    struct text path = event->path;

    if (!old || old->offset == old->start || event->size > old->size - (event->start - old->start))
        return NULL;
    if (is_anonymous(path))
        return event->size >= HUGE_PAGE_SIZE || event->size == old->size ? old : NULL;

    bool in_memory =
        text_take_prefix(&path, "/memfd:") || memmem(path.data, path.size, "/libhugetlbfs.", 14);

    return in_memory && !event->id.size && (event->start | event->size) % HUGE_PAGE_SIZE == 0
               ? old
               : NULL;
}

static void identify(struct perf_machine *machine, const struct mmap_event *event,
                     struct perf_mapping *mapping)
{
    struct text path = event->path;
    char map_file[sizeof "/tmp/perf-4294967295.map"];

    if (event->in_kernel && text_take_prefix(&path, KERNEL_PATH)) {
        identify_kernel(machine, event, path, mapping);
        return;
    }
    const struct perf_mapping *copied = find_copied_code(machine, event);
    if (copied) {
        mapping->binary = copied->binary;
        mapping->offset = copied->offset + (event->start - copied->start);
        return;
    }
    if (is_anonymous(path)) { /* Under the name that perf shows. */
        snprintf(map_file, sizeof map_file, "/tmp/perf-%" PRIu32 ".map", event->task.pid);
        path = text_of(map_file);
        mapping->offset = mapping->start;
    } else if (event->in_kernel || text_is(path, "[vdso]")) {
        mapping->offset = 0;
    }
    mapping->binary =
        path.size ? binaries_add(&machine->binaries, path, &event->id) : BINARY_UNKNOWN;
}

struct perf_mapping machine_map(struct perf_machine *machine, const struct mmap_event *event)
{
    struct perf_mapping mapping = {.start = event->start,
                                   .size = MIN(event->size, UINT64_MAX - event->start),
                                   .offset = event->offset,
                                   .pid = event->task.pid};

    identify(machine, event, &mapping);
    if (event->in_kernel) {
        space_map(&machine->kernel, mapping);
    } else {
        living_thread(machine, event->task);
        space_map(&process_of(machine, event->task)->space, mapping);
    }
    return mapping;
}

void machine_fork(struct perf_machine *machine, struct task_id child, struct task_id parent,
                  bool inherit_mappings)
{
    struct perf_task forker = *(machine_task(machine, parent.tid) ?: &(struct perf_task){0});

    if (child.pid != parent.pid && child.pid == child.tid) {
        const struct perf_task *source =
            inherit_mappings ? machine_task(machine, parent.pid) : NULL;
        struct address_space *space = source ? space_share(source->space) : NULL;
        struct perf_task *process = process_of(machine, child);

        /* The pid may have belonged to a process whose exit was not recorded. */
        replace_space(process, space);
        process->threads = 0;
        process->alive = false;
    }
    memcpy(living_thread(machine, child)->command, forker.command, COMMAND_SIZE);
}

void machine_rename(struct perf_machine *machine, struct task_id id, struct text command, bool exec)
{
    struct perf_task *thread = living_thread(machine, id);

    snprintf(thread->command, COMMAND_SIZE, "%.*s", TEXT_SHOWN(command));
    if (exec)
        replace_space(process_of(machine, id), NULL);
}

void machine_exit(struct perf_machine *machine, struct task_id id)
{
    struct perf_task *thread = table_find(&machine->tasks, &id.tid);

    if (!thread || !thread->alive)
        return;
    thread->alive = false;
    struct perf_task *process = process_of(machine, id);
    process->threads -= process->threads > 0;
    if (!process->threads)
        replace_space(process, NULL);
}
