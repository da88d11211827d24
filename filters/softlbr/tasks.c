#include "filters/softlbr/tasks.h"

#include "filters/softlbr/clock.h"
#include "filters/softlbr/procfs.h"
#include "filters/softlbr/syscalls.h"

#include <dirent.h>
#include <unistd.h>

#define INFANCY (2 * MILLISECOND) /* Of processor time. */
#define SHARE_MEMORY (200.0 * MILLISECOND)

enum {
    RUNNABLE_PER_POLL = 4,
    MAX_BUSY_VISITS = 32,
    MIN_QUIET_VISITS = 4,
    POLLS_PER_QUIET_ROUND = 64,
    VISITS_UNTIL_QUIET = 16,
    LOOKS_PER_THREAD = 16,
};

/* Positions in /proc/PID/stat, as proc(5) numbers them. */
enum { STAT_STATE = 3, STAT_USER = 14, STAT_SYSTEM = 15, STAT_THREADS = 20, STAT_BIRTH = 22 };

struct thread_state {
    char name[THREAD_NAME_SIZE];
    char letter;
    uint64_t numbers[STAT_BIRTH + 1];
};

/* The position of the first thread whose id is `tid` or more. */
static size_t position_of(const struct tasks *tasks, pid_t tid)
{
    size_t low = 0, high = tasks->threads.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (tasks->threads.items[middle]->tid < tid)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct thread *find_thread(const struct tasks *tasks, pid_t tid)
{
    size_t position = position_of(tasks, tid);

    return position < tasks->threads.count && tasks->threads.items[position]->tid == tid
               ? tasks->threads.items[position]
               : NULL;
}

static void add_thread(struct tasks *tasks, struct process *process, pid_t tid)
{
    struct thread *thread = xmalloc(sizeof *thread);
    size_t position = position_of(tasks, tid);

    *thread = (struct thread){.tid = tid,
                              .process = process,
                              .files = {[0 ... THREAD_FILES - 1] = -1},
                              .visited = tasks->previous_time,
                              .quiet_visits = VISITS_UNTIL_QUIET - 2,
                              .cpu_share = tasks->cpu_share};
    process->thread_count++;
    array_push(&tasks->threads, thread);
    struct thread **place = &tasks->threads.items[position];
    memmove((void *)(place + 1), (void *)place,
            (tasks->threads.count - 1 - position) * sizeof *place);
    *place = thread;
}

bool thread_read(struct thread *thread, enum thread_file file, struct buffer *contents)
{
    static const char *const names[] = {"stat", "status", "schedstat", "children"};

    return procfs_reread(contents, &thread->files[file], "%d/task/%d/%s", thread->process->pid,
                         thread->tid, names[file]);
}

static void close_files(struct thread *thread)
{
    for (int i = 0; i < THREAD_FILES; i++)
        procfs_close(&thread->files[i]);
}

static void remove_thread(struct tasks *tasks, struct thread *thread)
{
    size_t position = position_of(tasks, thread->tid);
    struct thread **place = &tasks->threads.items[position];
    struct process *process = thread->process;

    memmove((void *)place, (void *)(place + 1),
            (--tasks->threads.count - position) * sizeof *place);
    close_files(thread);
    free(thread);
    if (--process->thread_count)
        return;
    maps_deinit(&process->maps);
    array_deinit(&process->announced);
    free(process);
}

static void add_process(struct tasks *tasks, pid_t pid)
{
    if (find_thread(tasks, pid))
        return;
    struct process *process = xcalloc(1, sizeof *process);
    process->pid = pid;
    add_thread(tasks, process, pid);
}

static void list_threads(struct tasks *tasks, struct process *process)
{
    int fd = procfs_open("%d/task", process->pid);
    DIR *directory = fd < 0 ? NULL : fdopendir(fd);
    uint64_t tid;

    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (text_to_decimal(text_of(entry->d_name), &tid) && !find_thread(tasks, (pid_t)tid))
            add_thread(tasks, process, (pid_t)tid);
    closedir(directory);
}

bool thread_has_children(struct thread *thread, struct buffer *list)
{
    return thread_read(thread, FILE_CHILDREN, list);
}

static void add_listed_processes(struct tasks *tasks)
{
    uint64_t pid;

    for (struct text rest = buffer_text(&tasks->scratch); procfs_take_number(&rest, &pid);)
        add_process(tasks, (pid_t)pid);
}

static void watch_children(struct tasks *tasks, struct thread *thread)
{
    if (thread_has_children(thread, &tasks->scratch)) {
        add_listed_processes(tasks);
        thread->child_seen = thread->visited;
        thread->process->has_had_children = true;
    }
    thread->is_parent = thread->child_seen && thread->visited - thread->child_seen < SECOND;
}

static bool is_well_known(const struct process *process)
{
    return process->looks >= LOOKS_PER_THREAD * (process->thread_count - 1);
}

static void watch_sleep(struct tasks *tasks, const struct thread *thread, bool asleep)
{
    struct process *process = thread->process;
    uint64_t number;

    if (process->sleeps_lightly || process->thread_count < 2)
        return;
    /* Until there is a child, an occasional look is enough. */
    if (!process->has_had_children && is_well_known(process) && random_fraction() > 0.1)
        return;
    process->looks++;
    if (!asleep || thread->is_parent)
        return;
    procfs_read(&tasks->scratch, "%d/task/%d/syscall", process->pid, thread->tid);
    struct text call = buffer_text(&tasks->scratch);
    process->sleeps_lightly = procfs_take_number(&call, &number) && syscall_is_fragile(number);
}

bool thread_may_be_forking(const struct thread *thread)
{
    return thread->is_parent || (thread->ran < INFANCY && !is_well_known(thread->process));
}

bool thread_may_have_light_sleeper(const struct thread *thread)
{
    const struct process *process = thread->process;

    return process->thread_count > 1 && (process->sleeps_lightly || !is_well_known(process));
}

static bool read_state(struct thread *thread, struct buffer *scratch, struct thread_state *state)
{
    struct text name, rest, word;

    *state = (struct thread_state){0};
    if (!thread_read(thread, FILE_STAT, scratch) ||
        !text_split(buffer_text(scratch), '(', &word, &rest) ||
        !text_split_last(rest, ')', &name, &rest))
        return false;
    memcpy(state->name, name.data, MIN(name.size, sizeof state->name - 1));
    for (int field = STAT_STATE; field <= STAT_BIRTH && text_take_word(&rest, &word); field++) {
        if (field == STAT_STATE)
            state->letter = word.data[0];
        else if (!text_to_decimal(word, &state->numbers[field]))
            state->numbers[field] = 0;
    }
    /* A dead leader stays for as long as other threads of its process live. */
    if (state->letter == 'Z' && state->numbers[STAT_THREADS] <= 1)
        return false;
    return !thread->birth || thread->birth == state->numbers[STAT_BIRTH];
}

bool thread_has_siblings(struct thread *thread, struct buffer *scratch)
{
    struct thread_state state;

    return thread->process->thread_count > 1 || !read_state(thread, scratch, &state) ||
           state.numbers[STAT_THREADS] > 1;
}

/* On a crowded machine, a runnable thread spends some of its time waiting for a processor. */
static void update_cpu_share(struct tasks *tasks, struct thread *thread)
{
    uint64_t ran, waited;

    thread_read(thread, FILE_SCHEDSTAT, &tasks->scratch);
    struct text rest = buffer_text(&tasks->scratch);
    if (!procfs_take_number(&rest, &ran) || !procfs_take_number(&rest, &waited))
        return;
    /* A thread that calls exec takes over the leader's id, and brings its own totals. */
    if (ran >= thread->ran && waited >= thread->waited) {
        double runnable = (double)(ran - thread->ran + waited - thread->waited);

        thread->cpu_share = (thread->cpu_share * SHARE_MEMORY + (double)(ran - thread->ran)) /
                            (SHARE_MEMORY + runnable);
    }
    thread->ran = ran;
    thread->waited = waited;
    tasks->cpu_share = thread->cpu_share;
}

static void note_state(struct thread *thread, const struct thread_state *state)
{
    uint64_t cpu_ticks = state->numbers[STAT_USER] + state->numbers[STAT_SYSTEM];

    if (state->letter == 'R' || (thread->birth && cpu_ticks != thread->cpu_ticks))
        thread->quiet_visits = 0;
    else if (thread->quiet_visits < VISITS_UNTIL_QUIET)
        thread->quiet_visits++;
    else
        close_files(thread);
    thread->cpu_ticks = cpu_ticks;
    thread->birth = state->numbers[STAT_BIRTH];
    if (strcmp(thread->name, state->name) != 0) {
        memcpy(thread->name, state->name, sizeof thread->name);
        thread->name_announced = false;
    }
}

/* May add threads, or remove this one. A runnable thread stands for all the time since its last
 * visit, which is right on average however seldom it is visited. Returns whether it is one. */
static bool visit(struct tasks *tasks, struct thread *thread, int64_t time, struct pick *pick)
{
    double elapsed = (double)MIN(time - thread->visited, SECOND);
    struct thread_state state;

    if (!read_state(thread, &tasks->scratch, &state)) {
        remove_thread(tasks, thread);
        return false;
    }
    note_state(thread, &state);
    thread->visited = time;
    if (state.numbers[STAT_THREADS] != thread->process->thread_count)
        list_threads(tasks, thread->process);
    watch_children(tasks, thread);
    watch_sleep(tasks, thread, state.letter == 'S');
    if (state.letter != 'R')
        return false;
    pick->nanoseconds += elapsed;
    if (random_fraction() * pick->nanoseconds <= elapsed)
        pick->thread = thread;
    return true;
}

/* The next quiet or busy thread after `*last`, round and round, that this poll has not visited. */
static struct thread *next_due(const struct tasks *tasks, pid_t *last, bool quiet, int64_t time)
{
    size_t first = position_of(tasks, *last + 1);

    for (size_t i = 0; i < tasks->threads.count; i++) {
        struct thread *thread = tasks->threads.items[(first + i) % tasks->threads.count];

        if ((thread->quiet_visits == VISITS_UNTIL_QUIET) == quiet && thread->visited != time) {
            *last = thread->tid;
            return thread;
        }
    }
    return NULL;
}

struct pick tasks_poll(struct tasks *tasks, int64_t time)
{
    size_t quiet_visits = MIN_QUIET_VISITS + tasks->threads.count / POLLS_PER_QUIET_ROUND;
    struct pick pick = {0};
    struct thread *thread;
    int runnable = 0;

    if (tasks->adopts && procfs_reread(&tasks->scratch, &tasks->own_children,
                                       "self/task/%d/children", tasks->own_pid))
        add_listed_processes(tasks);
    while (quiet_visits-- && (thread = next_due(tasks, &tasks->last_quiet, true, time)))
        visit(tasks, thread, time, &pick);
    for (int visits = 0; visits < MAX_BUSY_VISITS && runnable < RUNNABLE_PER_POLL &&
                         (thread = next_due(tasks, &tasks->last_busy, false, time));
         visits++)
        runnable += visit(tasks, thread, time, &pick);
    tasks->previous_time = time;
    if (pick.thread) {
        update_cpu_share(tasks, pick.thread);
        pick.nanoseconds *= pick.thread->cpu_share;
    }
    return pick;
}

void tasks_init(struct tasks *tasks, pid_t pid, bool adopts)
{
    *tasks =
        (struct tasks){.adopts = adopts, .cpu_share = 1, .own_pid = getpid(), .own_children = -1};
    add_process(tasks, pid);
}

void tasks_deinit(struct tasks *tasks)
{
    while (tasks->threads.count)
        remove_thread(tasks, array_last(&tasks->threads));
    array_deinit(&tasks->threads);
    buffer_deinit(&tasks->scratch);
    procfs_close(&tasks->own_children);
}
