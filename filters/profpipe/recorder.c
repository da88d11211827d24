#include "filters/profpipe/recorder.h"

#include "filters/profpipe/inputs.h"

#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* In taken branches, and in nanoseconds, at the default overhead. */
enum { BRANCH_PERIOD = 200003, TIMER_PERIOD = 100003, LEAST_PERIOD = 10007, DEFAULT_OVERHEAD = 3 };
/* The exit status of timeout(1). */
enum { TIMED_OUT = 124 };

const char *const recorder_names[] = {"auto", "hardware", "softlbr", "timer", NULL};

/* Branch records hold taken branches only, so the event must count just those. One that counts all
 * branches overweights the code in which many are not taken. The best comes first; then NULL. */
static const char *const *taken_branch_events(void)
{
#ifdef __x86_64__
    static const char *const amd[] = {"cpu/event=0xc4,name=retired_taken_branches/u", NULL};
    /* The number serves where perf is older than the processor. Atom cores have another. */
    static const char *const intel[] = {"br_inst_retired.near_taken:u",
                                        "cpu/event=0xc4,umask=0x20,name=near_taken/u", NULL};

    return __builtin_cpu_is("intel") ? intel : amd;
#else
    static const char *const arm[] = {"pc_write_retired:u", "r000c:u", NULL};

    return arm;
#endif
}

static bool is_prime(uint64_t number)
{
    for (uint64_t divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return false;
    return true;
}

/* A prime period does not fall in step with loops. */
static uint64_t period_for(const struct record_request *request)
{
    uint64_t period = request->recorder == RECORDER_HARDWARE ? BRANCH_PERIOD : TIMER_PERIOD;

    if (request->overhead)
        period =
            MAX((uint64_t)((double)period * DEFAULT_OVERHEAD / request->overhead), LEAST_PERIOD);
    while (!is_prime(period))
        period++;
    return period;
}

static command start_command(const struct record_request *request)
{
    command words = {0};

    if (request->recorder == RECORDER_SOFTLBR)
        return command_for("softlbr");
    command_add(&words, "perf", "record", "--no-buildid-cache", "-e",
                request->recorder == RECORDER_HARDWARE ? request->event : "cpu-clock:u", "-c");
    array_push(&words, xasprintf("%ju", (uintmax_t)period_for(request)));
    if (request->recorder == RECORDER_HARDWARE)
        command_add(&words, "-j", "any,u");
    return words;
}

static bool trial_succeeds(const struct record_request *request)
{
    command trial = start_command(request);

    if (request->recorder != RECORDER_SOFTLBR)
        command_add(&trial, "--no-bpf-event", "-o", "-", "--", "true");
    else if (request->pids.count)
        command_add(&trial, "--check", "-p", request->pids.items[0]);
    else
        command_add(&trial, "--check");
    bool works = command_succeeds(&trial);
    command_deinit(&trial);
    return works;
}

static bool works_here(struct record_request *request)
{
    if (request->recorder != RECORDER_HARDWARE)
        return trial_succeeds(request);
    for (const char *const *event = taken_branch_events(); *event; event++) {
        request->event = *event;
        if (trial_succeeds(request))
            return true;
    }
    return false;
}

void recorder_choose(struct record_request *request)
{
    static const char *const descriptions[] = {
        [RECORDER_HARDWARE] = "hardware branch records, through perf",
        [RECORDER_SOFTLBR] = "branches with softlbr",
        [RECORDER_TIMER] = "timer samples, through perf",
    };
    static const char *const reasons[] = {
        [RECORDER_HARDWARE] = "",
        [RECORDER_SOFTLBR] = ", as no hardware branch records are available",
        [RECORDER_TIMER] = ", as no hardware branch records are available and softlbr cannot run "
                           "(see softlbr --check)",
    };
    bool tries = request->recorder == RECORDER_AUTO && !request->event;

    if (request->recorder == RECORDER_AUTO)
        request->recorder = RECORDER_HARDWARE;
    if (!request->event)
        request->event = taken_branch_events()[0];
    while (tries && !works_here(request))
        if (++request->recorder > RECORDER_TIMER)
            fail("nothing can record here: see softlbr --check, or install perf and set "
                 "kernel.perf_event_paranoid to 2 or less");
    remark("recording %s%s", descriptions[request->recorder],
           tries ? reasons[request->recorder] : "");
}

static void add_number(command *words, const char *before, double number)
{
    command_add(words, before);
    array_push(words, xasprintf("%.9g", number));
}

static void add_softlbr_options(command *words, const struct record_request *request)
{
    if (request->stacks)
        command_add(words, "-g");
    if (request->overhead)
        add_number(words, "--overhead", request->overhead);
    if (request->seconds)
        add_number(words, "-d", request->seconds);
    ARRAY_EACH(pid, &request->pids)
        command_add(words, "-p", *pid);
    if (request->program)
        command_add(words, "--");
}

static void add_perf_options(command *words, const struct record_request *request)
{
    struct buffer pids = {0};

    /* What -g means depends on the user's configuration of perf. */
    if (request->stacks)
        command_add(words, "--call-graph", "fp");
    ARRAY_EACH(pid, &request->pids)
        buffer_printf(&pids, "%s%s", pids.size ? "," : "", *pid);
    if (pids.size) {
        command_add(words, "-p");
        array_push(words, xstrndup(pids.data, pids.size));
    }
    if (request->program || request->seconds)
        command_add(words, "--");
    if (request->seconds && request->program)
        command_add(words, "timeout");
    if (request->seconds)
        add_number(words, request->program ? "--foreground" : "sleep", request->seconds);
    buffer_deinit(&pids);
}

command recorder_command(const struct record_request *request, const char *path)
{
    command words = start_command(request);

    command_add(&words, "-o", path);
    if (request->recorder == RECORDER_SOFTLBR)
        add_softlbr_options(&words, request);
    else
        add_perf_options(&words, request);
    if (request->program)
        command_add_words(&words, (const char *const *)request->program);
    return words;
}

unsigned recorder_content(const struct record_request *request)
{
    if (request->recorder == RECORDER_TIMER)
        return request->stacks ? CONTENT_STACKS : CONTENT_IPS;
    return request->stacks ? CONTENT_BRANCHES_AND_STACKS : CONTENT_BRANCHES;
}

/* Ctrl-C is how one ends the recording of a server, so we outlive it. */
static int run_through_interrupt(command *recording)
{
    pid_t child = command_start(recording, (struct redirection){-1, -1, -1});
    struct sigaction before;

    sigaction(SIGINT, &(struct sigaction){.sa_handler = SIG_IGN}, &before);
    int status = command_wait(child);
    sigaction(SIGINT, &before, NULL);
    return status;
}

static bool has_changed(const char *path, const struct stat *before)
{
    struct stat now;

    return stat(path, &now) == 0 &&
           (now.st_ino != before->st_ino || now.st_mtim.tv_sec != before->st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != before->st_mtim.tv_nsec);
}

bool recorder_run(const struct record_request *request, command *recording, const char *path)
{
    struct stat before = {0};

    /* perf would report this only as a failed workload, after it has written a recording. */
    if (request->program && request->recorder != RECORDER_SOFTLBR &&
        !command_exists(request->program[0]))
        fail("cannot run %s: there is no such command", request->program[0]);
    stat(path, &before);
    int status = run_through_interrupt(recording);
    /* The status may be the recorder's own, and --keep may name an earlier recording. */
    if (!has_changed(path, &before)) {
        remark("nothing was recorded, so no profile was written");
        return false;
    }
    int ending = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    if (!ending || ending == 128 + SIGINT || request->ignore_status ||
        (request->seconds && ending == TIMED_OUT))
        return true;
    char *how = describe_status(status);
    remark("the recorded command %s, so no profile was written; if that is its normal end, give "
           "--ignore-status",
           how);
    free(how);
    return false;
}
