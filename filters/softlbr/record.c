#include "filters/softlbr/record.h"

#include "common/base/progress.h"
#include "filters/softlbr/burst.h"
#include "filters/softlbr/cgroup.h"
#include "filters/softlbr/permissions.h"
#include "filters/softlbr/procfs.h"
#include "filters/softlbr/ptrace_stops.h"
#include "filters/softlbr/rate_limit.h"
#include "filters/softlbr/signal_relay.h"
#include "filters/softlbr/summary.h"

#include <errno.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CGROUP_SCAN_PERIOD (200 * MILLISECOND)
#define LONGEST_FOLLOWED_CALL (20 * MILLISECOND)
#define TIME_SLICE (700 * MICROSECOND)
#define DENSE_OVERHEAD 10

struct tracer {
    const struct record_options *options;
    struct tracee tracee;
    struct thread_set threads;
    char *cgroup; /* Owned; NULL for none. */
    struct stopper stopper;
    struct sandbox sandbox;
    struct recording_output output;
    struct rate_limit limit;
    struct progress progress;
    struct attempt_counts counts;
    struct thread_pick pick; /* Of the last poll, and what came of it. */
    struct burst burst;
    int64_t next_poll, next_cgroup_scan, deadline;
    int64_t cpu_time; /* Ours, when it was last charged. */
};

static bool is_finished(const struct tracer *tracer)
{
    const struct recording_output *output = &tracer->output;

    return tracer->tracee.has_ended || tracer->tracee.told_to_end ||
           (!tracer->threads.by_id.count && !tracer->cgroup) || output->has_write_error ||
           output->total_samples >= tracer->options->max_samples || now() >= tracer->deadline;
}

/* Our processor time counts even when no thread waits for it: on a busy machine, one does. */
static void charge(struct tracer *tracer)
{
    const struct burst *burst = &tracer->burst;
    int64_t cpu_time = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    int64_t used = cpu_time - tracer->cpu_time + sandbox_take_cpu_time(&tracer->sandbox);

    tracer->cpu_time = cpu_time;
    tracer->next_poll = rate_limit_next(&tracer->limit, MAX(used, burst->lost), burst->time);
}

static void write_samples(struct tracer *tracer)
{
    const struct burst *burst = &tracer->burst;
    struct thread_pick pick = tracer->pick;
    struct emulator_channel *channel = tracer->sandbox.channel;

    tracer->counts.unsupported += channel->outcome.met_unsupported != 0;
    channel->share =
        pick.nanoseconds / SECOND * burst->user_share * (double)tracer->options->frequency;
    if (!sandbox_ask(&tracer->sandbox, REQUEST_SAMPLES))
        return;
    size_t count = *(volatile uint32_t *)&channel->sample_count;
    if (channel->is_too_short)
        tracer->counts.misses[MISS_TOO_SHORT]++;
    else
        recording_output_add(&tracer->output, pick.thread, burst->time, channel->samples,
                             MIN(count, MAX_SAMPLES_PER_BURST));
}

static void count_refusal(struct attempt_counts *counts, pid_t tid)
{
    char *cause = explain_ptrace_error(tid, errno);

    free(counts->refusal);
    counts->refusal = cause;
    counts->misses[MISS_REFUSED]++;
}

/* Returns whether a burst is worth trying. */
static bool prepare(struct tracer *tracer, struct traced_thread *thread)
{
    struct process_memory *memory = &thread->process->memory;
    uint64_t *misses = tracer->counts.misses;

    if (!stopper_look_at(&tracer->stopper, thread))
        return false;
    tracer->counts.attempts++;
    errno = 0;
    if (!process_memory_update(memory, thread->tid, &tracer->stopper.status,
                               tracer->limit.budget)) {
        if (errno == EACCES || errno == EPERM)
            count_refusal(&tracer->counts, thread->tid);
    } else if (memory->checks_leaks)
        misses[MISS_CHECKS_LEAKS]++;
    else if (memory->is_foreign)
        misses[MISS_FOREIGN]++;
    else if (recording_output_is_backed_up(&tracer->output))
        misses[MISS_BACKED_UP]++;
    else
        return true;
    return false;
}

static struct burst sample(struct tracer *tracer, struct thread_pick pick)
{
    struct burst burst = {.result = THREAD_RELEASED};
    struct sandbox *sandbox = &tracer->sandbox;
    int64_t patience = MIN(rate_limit_gap(&tracer->limit), LONGEST_FOLLOWED_CALL);

    if (sandbox_begin(sandbox, pick.thread->tid, &pick.thread->process->memory))
        burst = take_burst(&tracer->stopper, sandbox, pick.thread, patience);
    else if (errno == EACCES || errno == EPERM)
        burst.result = THREAD_REFUSED;
    if (burst.result == THREAD_REFUSED)
        count_refusal(&tracer->counts, pick.thread->tid);
    tracer->counts.misses[MISS_HAS_CHILDREN] += burst.result == THREAD_SPARED;
    tracer->counts.misses[MISS_EMULATOR_FAILED] = sandbox->failures;
    tracer->threads.own[OWN_EMULATOR] = sandbox->pid;
    return burst;
}

static void finish_poll(struct tracer *tracer)
{
    if (tracer->burst.has_trace)
        write_samples(tracer);
    sandbox_end(&tracer->sandbox);
    charge(tracer);
}

/* False if the calling thread has to end before finish_poll; see THREAD_STILL_TRACED. */
static bool poll_once(struct tracer *tracer)
{
    if (tracer->cgroup && now() >= tracer->next_cgroup_scan) {
        cgroup_add_processes(tracer->cgroup, &tracer->threads);
        tracer->next_cgroup_scan = now() + CGROUP_SCAN_PERIOD;
    }
    tracer->pick = threads_poll(&tracer->threads, rate_limit_tick(&tracer->limit));
    tracer->burst = (struct burst){.result = THREAD_RELEASED};
    if (tracer->pick.thread && prepare(tracer, tracer->pick.thread))
        tracer->burst = sample(tracer, tracer->pick);
    if (tracer->burst.result == THREAD_STILL_TRACED)
        return false;
    finish_poll(tracer);
    return true;
}

static void close_recording(struct tracer *tracer)
{
    progress_finish(&tracer->progress);
    recording_output_close(&tracer->output, &tracer->tracee);
}

static void rotate(struct tracer *tracer)
{
    close_recording(tracer);
    summarize(&tracer->counts, &tracer->output);
    recording_output_open_next(&tracer->output);
}

static void trace(void *argument)
{
    struct tracer *tracer = argument;

    while (!is_finished(tracer)) {
        if (recording_output_is_due(&tracer->output)) {
            rotate(tracer);
            continue;
        }
        /* A command has the terminal to itself. */
        if (!tracer->tracee.command)
            progress_update(&tracer->progress, tracer->output.samples);
        tracee_wait(&tracer->tracee,
                    MIN(tracer->next_poll, MIN(tracer->deadline, tracer->output.due)), -1);
        if (now() >= tracer->next_poll && !is_finished(tracer) && !poll_once(tracer))
            return;
    }
}

static void trace_until_finished(struct tracer *tracer)
{
    double duration = tracer->options->duration;

    rate_limit_init(&tracer->limit, tracer->options->overhead / 100);
    progress_start(&tracer->progress, "samples", 0);
    tracer->deadline = duration > 0 ? now() + (int64_t)(duration * SECOND) : INT64_MAX;
    /* A command has had to wait for our start, so that counts too. */
    if (!tracer->tracee.command) {
        tracer->cpu_time = read_clock(CLOCK_PROCESS_CPUTIME_ID);
        sandbox_take_cpu_time(&tracer->sandbox);
    }
    charge(tracer);
    while (!is_finished(tracer)) {
        run_as_tracer(trace, tracer);
        if (tracer->burst.result == THREAD_STILL_TRACED)
            finish_poll(tracer);
        tracer->burst.result = THREAD_RELEASED;
    }
}

static pid_t process_of(pid_t tid)
{
    struct buffer status = {0};

    if (!procfs_read(&status, "%d/status", tid))
        fail("there is no process %d", tid);
    pid_t pid = (pid_t)procfs_decimal_field(&status, "Tgid");
    buffer_deinit(&status);
    return pid;
}

static void check_machine(void)
{
    const char *cause = arch_check();

    if (cause || (cause = check_procfs()))
        fail("cannot record here: %s", cause);
}

static void find_targets(struct tracer *tracer)
{
    const struct record_options *options = tracer->options;
    char *cause;

    threads_init(&tracer->threads, options->command);
    if (tracer->tracee.command && (cause = check_tracing(tracer->tracee.pid)))
        fail("cannot record here: %s", cause);
    threads_add_process(&tracer->threads, tracer->tracee.pid);
    ARRAY_EACH(id, &options->pids) {
        pid_t pid = process_of(*id);

        if ((cause = check_tracing(pid)))
            fail("cannot record process %d: %s", *id, cause);
        threads_add_process(&tracer->threads, pid);
    }
    if (options->cgroup)
        tracer->cgroup = cgroup_resolve(options->cgroup);
}

/* A busy thread takes up a few descriptors. */
static void allow_many_files(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

/* Since Linux 6.12, a task that asks for short slices gets a busy processor sooner, though for no
 * larger share of the time. A stopped thread then does not wait while we do. */
static void ask_for_short_slices(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attr;

    if (syscall(SYS_sched_getattr, 0, &attr, sizeof attr, 0) == 0 && attr.policy == SCHED_OTHER) {
        attr.runtime = TIME_SLICE;
        syscall(SYS_sched_setattr, 0, &attr, 0);
    }
}

/* The command's process must exist already, so that it inherits none of this. */
static void tracer_init(struct tracer *tracer)
{
    /* Only one of our threads runs at a time, and an arena takes 64 MB of address space. */
    mallopt(M_ARENA_MAX, 1);
    srand48((long)tracer->options->seed);
    find_targets(tracer);
    allow_many_files();
    ask_for_short_slices();
    sandbox_init(&tracer->sandbox, tracer->options->with_stacks);
    tracer->threads.own[OWN_EMULATOR] = tracer->sandbox.pid;
}

static void prepare_timers(struct tracer *tracer)
{
    stopper_init(&tracer->stopper);
    if (tracer->stopper.timer_error) {
        char *cause = explain_timer_error(tracer->stopper.timer_error);

        remark("%s; interrupting threads with ptrace instead", cause);
        free(cause);
    }
}

static void tracer_deinit(struct tracer *tracer)
{
    threads_deinit(&tracer->threads);
    stopper_deinit(&tracer->stopper);
    sandbox_deinit(&tracer->sandbox);
    free(tracer->cgroup);
}

void check_recording(const struct record_options *options)
{
    struct tracer tracer = {.options = options};
    char *trial[] = {"a trial process", NULL};

    check_machine();
    if (!options->pids.count)
        tracee_create(&tracer.tracee, trial, false);
    tracer_init(&tracer);
    prepare_timers(&tracer);
    tracer_deinit(&tracer);
}

void record(const struct record_options *options)
{
    struct tracer tracer = {.options = options};

    check_machine();
    relay_start(options->command);
    if (options->command)
        tracee_create(&tracer.tracee, options->command, strcmp(options->output, "-") == 0);
    tracer_init(&tracer);
    recording_output_init(&tracer.output, options);
    /* The kernel takes some 20 ms over its first timer. The command waits for that only if it would
     * otherwise miss many bursts. */
    bool waits_for_timers = options->overhead >= DENSE_OVERHEAD;
    if (waits_for_timers)
        prepare_timers(&tracer);
    tracee_start(&tracer.tracee);
    if (!waits_for_timers)
        prepare_timers(&tracer);

    trace_until_finished(&tracer);
    close_recording(&tracer);
    tracer_deinit(&tracer);
    tracee_finish(&tracer.tracee);
    summarize(&tracer.counts, &tracer.output);
    recording_output_deinit(&tracer.output);
    free(tracer.counts.refusal);
    relay_exit_like(tracer.tracee.status);
}
