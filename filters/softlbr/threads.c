#include "filters/softlbr/threads.h"

#include "filters/softlbr/clock.h"
#include "filters/softlbr/procfs.h"
#include "filters/softlbr/syscall_repair.h"

#include <unistd.h>

#define INFANCY (2 * MILLISECOND) /* Of processor time. */
#define LOOK_SPACING (20 * MILLISECOND)
#define SHARE_MEMORY (200.0 * MILLISECOND)
#define TICKS_REMEMBERED 25.0 /* They are hundredths of a second. */

enum {
    RUNNABLE_PER_POLL = 4,
    MAX_BUSY_VISITS = 32,
    MIN_QUIET_VISITS = 4,
    POLLS_PER_QUIET_ROUND = 64,
    VISITS_UNTIL_QUIET = 16,
    LOOKS_PER_THREAD = 16,
};

/* Positions in /proc/PID/stat, as proc(5) numbers them. */
enum {
    STAT_STATE = 3,
    STAT_USER = 14,
    STAT_SYSTEM = 15,
    STAT_THREADS = 20,
    STAT_BIRTH = 22,
    STAT_PROCESSOR = 39
};

struct thread_state {
    char name[THREAD_NAME_SIZE];
    char letter;
    uint64_t numbers[STAT_PROCESSOR + 1];
};

/* The position of the first thread whose id is `tid` or more. */
static size_t position_of(const struct thread_set *set, pid_t tid)
{
    size_t low = 0, high = set->by_id.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (set->by_id.items[middle]->tid < tid)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct traced_thread *find_thread(const struct thread_set *set, pid_t tid)
{
    size_t position = position_of(set, tid);

    return position < set->by_id.count && set->by_id.items[position]->tid == tid
               ? set->by_id.items[position]
               : NULL;
}

static void add_thread(struct thread_set *set, struct traced_process *process, pid_t tid)
{
    struct traced_thread *thread = xmalloc(sizeof *thread);
    size_t position = position_of(set, tid);

    *thread = (struct traced_thread){.tid = tid,
                                     .process = process,
                                     .files = {[0 ... THREAD_FILES - 1] = -1},
                                     .timer = USER_TIMER_CLOSED,
                                     .visited = set->previous_time,
                                     .quiet_visits = VISITS_UNTIL_QUIET - 2,
                                     .cpu_share = set->cpu_share};
    process->thread_count++;
    array_push(&set->by_id, thread);
    struct traced_thread **slot = &set->by_id.items[position];
    memmove((void *)(slot + 1), (void *)slot, (set->by_id.count - 1 - position) * sizeof *slot);
    *slot = thread;
}

bool thread_read(struct traced_thread *thread, enum thread_file file, struct buffer *contents)
{
    static const char *const names[] = {"stat", "status", "schedstat", "children"};

    return procfs_reread(contents, &thread->files[file], "%d/task/%d/%s", thread->process->pid,
                         thread->tid, names[file]);
}

static void close_files(struct traced_thread *thread)
{
    for (int i = 0; i < THREAD_FILES; i++)
        procfs_close(&thread->files[i]);
    user_timer_close(&thread->timer);
}

static void remove_thread(struct thread_set *set, struct traced_thread *thread)
{
    size_t position = position_of(set, thread->tid);
    struct traced_thread **slot = &set->by_id.items[position];
    struct traced_process *process = thread->process;

    memmove((void *)slot, (void *)(slot + 1), (--set->by_id.count - position) * sizeof *slot);
    close_files(thread);
    free(thread);
    if (--process->thread_count)
        return;
    process_memory_deinit(&process->memory);
    free(process);
}

void threads_add_process(struct thread_set *set, pid_t pid)
{
    for (int i = 0; i < OWN_PROCESSES; i++)
        if (pid == set->own[i])
            return;
    if (pid <= 0 || find_thread(set, pid))
        return;
    struct traced_process *process = xcalloc(1, sizeof *process);
    process->pid = pid;
    add_thread(set, process, pid);
}

struct thread_listing {
    struct thread_set *set;
    struct traced_process *process;
};

static void add_listed_thread(int tid, void *argument)
{
    const struct thread_listing *listing = argument;

    if (!find_thread(listing->set, tid))
        add_thread(listing->set, listing->process, tid);
}

bool thread_has_children(struct traced_thread *thread, struct buffer *list)
{
    return thread_read(thread, FILE_CHILDREN, list);
}

static void add_listed_processes(struct thread_set *set)
{
    uint64_t pid;

    for (struct text rest = buffer_text(&set->scratch); procfs_take_number(&rest, &pid);)
        threads_add_process(set, (pid_t)pid);
}

static void watch_children(struct thread_set *set, struct traced_thread *thread)
{
    if (thread_has_children(thread, &set->scratch)) {
        add_listed_processes(set);
        thread->child_seen = thread->visited;
        thread->process->has_had_children = true;
    }
    thread->is_parent = thread->child_seen && thread->visited - thread->child_seen < SECOND;
}

static bool is_well_known(const struct traced_process *process)
{
    return process->looks >= LOOKS_PER_THREAD * (process->thread_count - 1);
}

static void watch_sleep(struct thread_set *set, struct traced_thread *thread, bool asleep)
{
    struct traced_process *process = thread->process;
    uint64_t number;

    if (process->has_fragile_call || process->thread_count < 2)
        return;
    /* Until there is a child, an occasional look is enough. */
    if (!process->has_had_children && is_well_known(process) && random_fraction() > 0.1)
        return;
    /* In quick succession, they could all find a thread that has yet to get a processor. */
    if (thread->visited - thread->look_counted >= LOOK_SPACING) {
        thread->look_counted = thread->visited;
        process->looks++;
    }
    if (!asleep || thread->is_parent)
        return;
    procfs_read(&set->scratch, "%d/task/%d/syscall", process->pid, thread->tid);
    struct text call = buffer_text(&set->scratch);
    process->has_fragile_call = procfs_take_number(&call, &number) && syscall_is_fragile(number);
}

bool thread_may_be_forking(const struct traced_thread *thread)
{
    return thread->is_parent || (thread->ran < INFANCY && !is_well_known(thread->process));
}

bool thread_may_have_fragile_sibling(const struct traced_thread *thread)
{
    const struct traced_process *process = thread->process;

    return process->thread_count > 1 && (process->has_fragile_call || !is_well_known(process));
}

static bool read_state(struct traced_thread *thread, struct buffer *scratch,
                       struct thread_state *state)
{
    struct text name, rest, word;

    *state = (struct thread_state){0};
    if (!thread_read(thread, FILE_STAT, scratch) ||
        !text_split(buffer_text(scratch), '(', &word, &rest) ||
        !text_split_last(rest, ')', &name, &rest))
        return false;
    memcpy(state->name, name.data, MIN(name.size, sizeof state->name - 1));
    for (int field = STAT_STATE; field <= STAT_PROCESSOR && text_take_word(&rest, &word); field++) {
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

/* On a crowded machine, a runnable thread spends some of its time waiting for a processor. */
static void update_cpu_share(struct thread_set *set, struct traced_thread *thread)
{
    uint64_t ran, waited;

    thread_read(thread, FILE_SCHEDSTAT, &set->scratch);
    struct text rest = buffer_text(&set->scratch);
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
    set->cpu_share = thread->cpu_share;
}

/* Returns whether the thread has had any more. */
static bool note_ticks(struct traced_thread *thread, const struct thread_state *state)
{
    uint64_t user = state->numbers[STAT_USER], system = state->numbers[STAT_SYSTEM];
    double new_user = (double)(user - MIN(user, thread->user_total));
    double added = new_user + (double)(system - MIN(system, thread->system_total));
    double kept = TICKS_REMEMBERED / (TICKS_REMEMBERED + added);

    thread->user_total = user;
    thread->system_total = system;
    thread->user_ticks = (thread->user_ticks + new_user) * kept;
    thread->all_ticks = (thread->all_ticks + added) * kept;
    /* Until there are ticks, it is taken for a half. */
    thread->user_share = (thread->user_ticks + 0.25) / (thread->all_ticks + 0.5);
    return added > 0;
}

static void note_state(struct traced_thread *thread, const struct thread_state *state)
{
    bool has_run = note_ticks(thread, state);

    if (state->letter == 'R' || (thread->birth && has_run))
        thread->quiet_visits = 0;
    else if (thread->quiet_visits < VISITS_UNTIL_QUIET)
        thread->quiet_visits++;
    else
        close_files(thread);
    thread->processor = (int)state->numbers[STAT_PROCESSOR];
    thread->birth = state->numbers[STAT_BIRTH];
    if (strcmp(thread->name, state->name) != 0) {
        memcpy(thread->name, state->name, sizeof thread->name);
        thread->named_in = 0;
    }
}

/* May add threads, or remove this one. A runnable thread stands for all the time since its last
 * visit, which is right on average however seldom it is visited. Returns whether it is one. */
static bool visit(struct thread_set *set, struct traced_thread *thread, int64_t time,
                  struct thread_pick *pick)
{
    double elapsed = (double)MIN(time - thread->visited, SECOND);
    struct thread_state state;

    if (!read_state(thread, &set->scratch, &state)) {
        remove_thread(set, thread);
        return false;
    }
    note_state(thread, &state);
    thread->visited = time;
    if (state.numbers[STAT_THREADS] != thread->process->thread_count)
        procfs_each_number(add_listed_thread, &(struct thread_listing){set, thread->process},
                           "%d/task", thread->process->pid);
    watch_children(set, thread);
    watch_sleep(set, thread, state.letter == 'S');
    if (state.letter != 'R')
        return false;
    pick->nanoseconds += elapsed;
    if (random_fraction() * pick->nanoseconds <= elapsed)
        pick->thread = thread;
    return true;
}

/* The next quiet or busy thread after `*last`, round and round, that this poll has not visited. */
static struct traced_thread *next_due(const struct thread_set *set, pid_t *last, bool quiet,
                                      int64_t time)
{
    size_t first = position_of(set, *last + 1);

    for (size_t i = 0; i < set->by_id.count; i++) {
        struct traced_thread *thread = set->by_id.items[(first + i) % set->by_id.count];

        if ((thread->quiet_visits == VISITS_UNTIL_QUIET) == quiet && thread->visited != time) {
            *last = thread->tid;
            return thread;
        }
    }
    return NULL;
}

struct thread_pick threads_poll(struct thread_set *set, int64_t time)
{
    size_t quiet_visits = MIN_QUIET_VISITS + set->by_id.count / POLLS_PER_QUIET_ROUND;
    struct thread_pick pick = {0};
    struct traced_thread *thread;
    int runnable = 0;

    if (set->adopts && procfs_reread(&set->scratch, &set->own_children, "self/task/%d/children",
                                     set->own[OWN_TRACER]))
        add_listed_processes(set);
    while (quiet_visits-- && (thread = next_due(set, &set->last_quiet, true, time)))
        visit(set, thread, time, &pick);
    for (int visits = 0; visits < MAX_BUSY_VISITS && runnable < RUNNABLE_PER_POLL &&
                         (thread = next_due(set, &set->last_busy, false, time));
         visits++)
        runnable += visit(set, thread, time, &pick);
    set->previous_time = time;
    if (pick.thread) {
        update_cpu_share(set, pick.thread);
        pick.nanoseconds *= pick.thread->cpu_share;
    }
    return pick;
}

void threads_init(struct thread_set *set, bool adopts)
{
    *set = (struct thread_set){.adopts = adopts,
                               .cpu_share = 1,
                               .own = {[OWN_RELAY] = getppid(), [OWN_TRACER] = getpid()},
                               .own_children = -1};
}

void threads_deinit(struct thread_set *set)
{
    while (set->by_id.count)
        remove_thread(set, array_last(&set->by_id));
    array_deinit(&set->by_id);
    buffer_deinit(&set->scratch);
    procfs_close(&set->own_children);
}
