#include "filters/softlbr/record.h"

#include "common/base/progress.h"
#include "filters/softlbr/clock.h"
#include "filters/softlbr/halt.h"
#include "filters/softlbr/obstacles.h"
#include "filters/softlbr/pace.h"
#include "filters/softlbr/sampler.h"
#include "filters/softlbr/stops.h"
#include "filters/softlbr/subject.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/resource.h>

/* What a stop costs the program beyond what we can time: interrupts, wake-ups and cold caches. */
#define UNSEEN_STOP_COST (100 * MICROSECOND)

enum { SIGNAL_STACK_SIZE = 1 << 16, PERCENT_WORTH_A_REMARK = 10, ATTEMPTS_WORTH_A_REMARK = 10 };

struct recorder {
    const struct request *request;
    struct subject subject;
    struct tasks tasks;
    struct halter halter;
    struct sampler sampler;
    struct perf_file file;
    struct pace pace;
    struct progress progress;
    int64_t next_poll, deadline;
    int64_t cpu_time; /* Ours, when it was last charged. */
    uint64_t attempts, stops, refusals;
    char *refusal; /* Owned; the cause of the last one. */
    char signal_stack[SIGNAL_STACK_SIZE];
};

static bool is_finished(const struct recorder *recorder)
{
    return recorder->subject.ended || !recorder->tasks.threads.count || recorder->file.stuck ||
           recorder->file.samples >= recorder->request->max_samples || now() >= recorder->deadline;
}

/* Our processor time counts even when no thread waits for it: on a busy machine, one does. */
static void charge(struct recorder *recorder, int64_t stopped)
{
    int64_t cpu_time = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    int64_t cost = MAX(cpu_time - recorder->cpu_time, stopped) + (stopped ? UNSEEN_STOP_COST : 0);

    recorder->cpu_time = cpu_time;
    recorder->next_poll = pace_next(&recorder->pace, cost, stopped > 0);
}

/* False if the calling thread has to end; see HALT_ENTANGLED. */
static bool sample(struct recorder *recorder, struct pick pick)
{
    int64_t start = now();
    bool captured = sampler_capture(&recorder->sampler, pick.thread);
    int64_t stopped = now() - start;
    bool released = halt_release(pick.thread);

    if (captured && released)
        sampler_write(&recorder->sampler,
                      pick.nanoseconds / SECOND * (double)recorder->request->frequency);
    recorder->stops++;
    charge(recorder, stopped);
    return released;
}

/* Returns as sample does. */
static bool poll_once(struct recorder *recorder)
{
    struct pick pick = tasks_poll(&recorder->tasks, pace_tick(&recorder->pace));
    enum halt_result result =
        pick.thread ? halt_thread(&recorder->halter, pick.thread) : HALT_MISSED;

    recorder->attempts += pick.thread != NULL;
    if (result == HALT_STOPPED)
        return sample(recorder, pick);
    if (result == HALT_REFUSED) {
        char *cause = explain_ptrace_error(pick.thread->tid, errno);

        free(recorder->refusal);
        recorder->refusal = cause;
        recorder->refusals++;
    }
    charge(recorder, 0);
    return result != HALT_ENTANGLED;
}

static void trace(void *argument)
{
    struct recorder *recorder = argument;
    stack_t ours = {.ss_sp = recorder->signal_stack, .ss_size = SIGNAL_STACK_SIZE}, old;

    /* Translated code can fault while it holds the program's stack pointer. */
    if (sigaltstack(&ours, &old) != 0)
        fail_errno("cannot set a signal stack");
    do {
        /* A command has the terminal to itself. */
        if (!recorder->subject.command)
            progress_update(&recorder->progress, recorder->file.samples);
        subject_wait(&recorder->subject, MIN(recorder->next_poll, recorder->deadline));
    } while (!is_finished(recorder) && poll_once(recorder));
    sigaltstack(&old, NULL);
}

static void trace_until_finished(struct recorder *recorder)
{
    const struct request *request = recorder->request;

    srand48(now());
    tasks_init(&recorder->tasks, recorder->subject.pid, request->command);
    pace_init(&recorder->pace, request->overhead / 100);
    progress_start(&recorder->progress, "samples", 0);
    recorder->deadline =
        request->duration > 0 ? now() + (int64_t)(request->duration * SECOND) : INT64_MAX;
    recorder->cpu_time = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    charge(recorder, 0);
    while (!is_finished(recorder))
        run_as_tracer(trace, recorder);
    progress_finish(&recorder->progress);
    tasks_deinit(&recorder->tasks);
}

static void require_no_obstacle(const struct request *request, pid_t pid)
{
    char *obstacle = find_obstacle(pid);

    if (obstacle && request->pid)
        fail("cannot record process %" PRIu64 ": %s", request->pid, obstacle);
    if (obstacle)
        fail("cannot record here: %s", obstacle);
}

static void mention_missing_timer(const struct halter *halter)
{
    if (!halter->timer_error)
        return;
    char *cause = explain_timer_error(halter->timer_error);
    remark("%s; interrupting threads with ptrace instead", cause);
    free(cause);
}

void check_recording(const struct request *request)
{
    struct subject subject;
    struct halter halter;

    if (request->pid)
        subject_attach(&subject, (pid_t)request->pid);
    else
        subject_create(&subject, (char *[]){"a trial process", NULL});
    require_no_obstacle(request, subject.pid);
    machine_destroy(machine_create());
    halter_init(&halter);
    mention_missing_timer(&halter);
    halter_deinit(&halter);
}

/* As a percentage of `whole`, or 0 if it is too little to mention. */
static int notable_share(uint64_t part, uint64_t whole)
{
    int percent = whole ? (int)(100 * part / whole) : 0;

    return part >= ATTEMPTS_WORTH_A_REMARK && percent >= PERCENT_WORTH_A_REMARK ? percent : 0;
}

static void summarize(const struct recorder *recorder)
{
    const struct sampler *sampler = &recorder->sampler;
    const char *output = recorder->request->output;
    int refused = notable_share(recorder->refusals, recorder->attempts);
    int interrupted = notable_share(recorder->halter.interrupts, recorder->attempts);
    int spared = notable_share(recorder->halter.spared, recorder->attempts);
    int foreign = notable_share(sampler->foreign, recorder->stops);
    int cut = notable_share(sampler->too_short, recorder->stops);

    if (refused)
        remark("%d%% of the time was in a process that could not be recorded: %s", refused,
               recorder->refusal);
    if (spared)
        remark("%d%% of the time was in threads left alone because they have children; to record "
               "those, make the program catch SIGCHLD",
               spared);
    if (foreign)
        remark("%d%% of the time was in 32-bit code, which cannot be recorded", foreign);
    if (interrupted && !recorder->halter.timer_error)
        remark("threads block or catch SIGURG and SIGWINCH; interrupted them with ptrace instead");
    if (cut)
        remark("%d%% of the bursts ended too soon for a sample, at a system call, a clock or data "
               "that another thread was changing",
               cut);
    if (!recorder->file.samples)
        remark("%s: no samples; record a longer run, or raise --overhead", output);
    else if (!recorder->request->quiet)
        remark("%s: %" PRIu64 " samples from %" PRIu64 " bursts", output, recorder->file.samples,
               sampler->bursts);
}

/* A busy thread takes up a few descriptors. */
static void allow_many_files(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static void wait_for_command(struct subject *subject)
{
    while (subject->command && !subject->ended)
        subject_wait(subject, now() + 1000 * SECOND);
}

int record(const struct request *request)
{
    struct recorder *recorder = xcalloc(1, sizeof *recorder);
    struct subject *subject = &recorder->subject;

    recorder->request = request;
    if (request->command)
        subject_create(subject, request->command);
    else
        subject_attach(subject, (pid_t)request->pid);
    require_no_obstacle(request, subject->pid);
    allow_many_files();
    perf_file_open(&recorder->file, request->output, request->with_stacks);
    sampler_init(&recorder->sampler, &recorder->file, request->max_samples);
    halter_init(&recorder->halter);
    mention_missing_timer(&recorder->halter);
    subject_start(subject);

    trace_until_finished(recorder);
    /* Closing will probably fail then, and whoever waits for us is waiting for the command. */
    if (recorder->file.stuck)
        wait_for_command(subject);
    perf_file_close(&recorder->file);
    wait_for_command(subject);
    if (recorder->file.stuck)
        remark("%s: the recording ended early, because writing failed", request->output);
    summarize(recorder);

    int status = subject->exit_status;
    halter_deinit(&recorder->halter);
    sampler_deinit(&recorder->sampler);
    free(recorder->refusal);
    free(recorder);
    return status;
}
