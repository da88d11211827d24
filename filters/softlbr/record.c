#include "filters/softlbr/record.h"

#include "common/base/progress.h"
#include "filters/softlbr/clock.h"
#include "filters/softlbr/halt.h"
#include "filters/softlbr/obstacles.h"
#include "filters/softlbr/pace.h"
#include "filters/softlbr/sampler.h"
#include "filters/softlbr/subject.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <sys/prctl.h>

/* What a stop costs the program beyond what we can time: the interrupt and two wake-ups. */
#define UNSEEN_STOP_COST (30 * MICROSECOND)

enum { SIGNAL_STACK_SIZE = 1 << 16 };

struct recorder {
    const struct request *request;
    struct subject subject;
    struct tasks tasks;
    struct halter halter;
    struct sampler sampler;
    struct perf_file file;
    struct pace pace;
    int64_t next_poll, deadline;
    int64_t cpu_time; /* Ours, when it was last charged. */
    int64_t stopped;  /* For how long threads have been kept stopped, in all. */
    char signal_stack[SIGNAL_STACK_SIZE];
};

static bool is_finished(const struct recorder *recorder)
{
    return recorder->subject.ended || !recorder->tasks.threads.count ||
           recorder->file.samples >= recorder->request->max_samples || now() >= recorder->deadline;
}

static void charge(struct recorder *recorder, int64_t stopped)
{
    int64_t cpu_time = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    int64_t cost = MAX(cpu_time - recorder->cpu_time, stopped) + (stopped ? UNSEEN_STOP_COST : 0);

    recorder->cpu_time = cpu_time;
    recorder->stopped += stopped;
    recorder->next_poll = pace_next(&recorder->pace, cost, stopped > 0);
}

/* False if the calling thread has to end; see HALT_ENTANGLED. */
static bool poll_once(struct recorder *recorder)
{
    struct pick pick = tasks_poll(&recorder->tasks);
    enum halt_result result =
        pick.thread ? halt_thread(&recorder->halter, pick.thread) : HALT_MISSED;

    if (result != HALT_STOPPED) {
        charge(recorder, 0);
        return result != HALT_ENTANGLED;
    }
    int64_t start = now();
    bool captured = sampler_capture(&recorder->sampler, pick.thread);
    int64_t stopped = now() - start;
    bool released = halt_release(pick.thread);

    if (captured && released)
        sampler_write(&recorder->sampler,
                      pick.nanoseconds / SECOND * (double)recorder->request->frequency);
    charge(recorder, stopped);
    return released;
}

static void *trace(void *argument)
{
    struct recorder *recorder = argument;
    stack_t ours = {.ss_sp = recorder->signal_stack, .ss_size = SIGNAL_STACK_SIZE}, old;

    /* Translated code can fault while it holds the program's stack pointer. */
    if (sigaltstack(&ours, &old) != 0)
        fail_errno("cannot set a signal stack");
    do
        subject_wait(&recorder->subject, MIN(recorder->next_poll, recorder->deadline));
    while (!is_finished(recorder) && poll_once(recorder));
    sigaltstack(&old, NULL);
    return NULL;
}

static void trace_until_finished(struct recorder *recorder)
{
    while (!is_finished(recorder)) {
        pthread_t thread;

        errno = pthread_create(&thread, NULL, trace, recorder);
        if (errno)
            fail_errno("cannot start a thread");
        pthread_join(thread, NULL);
    }
}

static void require_no_obstacle(const struct request *request)
{
    char *obstacle = find_obstacle((pid_t)request->pid);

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
    struct halter halter;

    require_no_obstacle(request);
    machine_destroy(machine_create());
    halter_init(&halter);
    mention_missing_timer(&halter);
    halter_deinit(&halter);
}

static void summarize(const struct recorder *recorder)
{
    const struct request *request = recorder->request;

    if (!recorder->file.samples)
        remark("%s: no samples; record a longer run, or raise --overhead", request->output);
    else if (!request->quiet)
        remark("%s: %" PRIu64 " samples from %" PRIu64 " bursts", request->output,
               recorder->file.samples, recorder->sampler.bursts);
}

int record(const struct request *request)
{
    struct recorder *recorder = xcalloc(1, sizeof *recorder);
    struct subject *subject = &recorder->subject;

    recorder->request = request;
    if (!request->command)
        subject_attach(subject, (pid_t)request->pid);
    require_no_obstacle(request);
    perf_file_open(&recorder->file, request->output, request->with_stacks);
    sampler_init(&recorder->sampler, &recorder->file, request->max_samples);
    halter_init(&recorder->halter);
    mention_missing_timer(&recorder->halter);
    if (request->command)
        subject_start(subject, request->command);
    srand48(now());
    tasks_init(&recorder->tasks, subject->pid, subject->is_ours);
    pace_init(&recorder->pace, request->overhead / 100);
    recorder->deadline =
        request->duration > 0 ? now() + (int64_t)(request->duration * SECOND) : INT64_MAX;
    recorder->cpu_time = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    charge(recorder, 0);
    trace_until_finished(recorder);

    tasks_deinit(&recorder->tasks);
    perf_file_close(&recorder->file);
    while (subject->is_ours && !subject->ended)
        subject_wait(subject, now() + 1000 * SECOND);
    summarize(recorder);
    int status = subject->exit_status;
    halter_deinit(&recorder->halter);
    sampler_deinit(&recorder->sampler);
    free(recorder);
    return status;
}
