#include "filters/profpipe/pipeline.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void spell_stages(struct buffer *out, const stages *list, size_t first)
{
    for (size_t i = first; i < list->count; i++) {
        buffer_add_string(out, i ? " | " : "");
        command_spell(out, &list->items[i]);
    }
}

void pipeline_spell(struct buffer *out, const struct pipeline *pipeline)
{
    command_spell(out, &pipeline->main.items[0]);
    ARRAY_EACH(feeder, &pipeline->feeders) {
        buffer_add_string(out, " <(");
        spell_stages(out, feeder, 0);
        buffer_add_char(out, ')');
    }
    spell_stages(out, &pipeline->main, 1);
}

struct process {
    pid_t pid; /* 0 once it has ended. */
    const char *program;
    int output; /* Our copy of its pipe, which keeps the next stage waiting until it succeeds. */
};

typedef ARRAY(struct process) processes;
typedef ARRAY(int) descriptors;

/* Returns the end from which to read the stage's output, or -1. */
static int start_stage(processes *running, command *stage, int input, bool piped)
{
    int ends[2] = {-1, -1};

    if (piped && pipe2(ends, O_CLOEXEC) != 0)
        fail_errno("pipe");
    pid_t pid = command_start(stage, (struct redirection){input, ends[1], -1});
    array_push(running, (struct process){pid, stage->items[0], ends[1]});
    if (input >= 0)
        close(input);
    return ends[0];
}

static void start_all(processes *running, struct pipeline *pipeline)
{
    command *first = &pipeline->main.items[0];
    descriptors operands = {0};
    int input = -1;

    ARRAY_EACH(feeder, &pipeline->feeders) {
        int end = -1;

        ARRAY_EACH(stage, feeder)
            end = start_stage(running, stage, end, true);
        array_push(&operands, end);
    }
    ARRAY_EACH(end, &operands) {
        fcntl(*end, F_SETFD, 0);
        array_push(first, xasprintf("/dev/fd/%d", *end));
    }
    ARRAY_EACH(stage, &pipeline->main) {
        input = start_stage(running, stage, input, stage != &array_last(&pipeline->main));
        while (operands.count)
            close(operands.items[--operands.count]);
    }
    array_deinit(&operands);
}

static void end_all(const processes *running)
{
    ARRAY_EACH(process, running)
        if (process->pid)
            kill(process->pid, SIGTERM);
}

/* A stage that exits has given its own reason. */
static int judge(const struct process *process, int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status) == EXIT_USAGE ? EXIT_USAGE : EXIT_FAILURE;
    char *how = describe_status(status);
    remark("%s %s", process->program, how);
    free(how);
    return EXIT_FAILURE;
}

static struct process *wait_for_one(const processes *running, int *status)
{
    for (;;) {
        pid_t pid = TEMP_FAILURE_RETRY(wait(status));

        if (pid < 0)
            fail_errno("wait");
        ARRAY_EACH(process, running)
            if (process->pid == pid) {
                process->pid = 0;
                return process;
            }
    }
}

int pipeline_run(struct pipeline *pipeline)
{
    processes running = {0};
    bool broken_pipe = false;
    int result = 0, status;

    start_all(&running, pipeline);
    for (size_t left = running.count; left > 0; left--) {
        struct process *process = wait_for_one(&running, &status);

        if (WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE) {
            broken_pipe = true; /* Its reader has ended, and is the one to judge. */
        } else if (status && !result) {
            result = judge(process, status);
            end_all(&running);
        }
        if (process->output >= 0 && !result)
            close(process->output);
    }
    array_deinit(&running);
    return result ? result : broken_pipe;
}

static void stages_deinit(stages *list)
{
    ARRAY_EACH(stage, list)
        command_deinit(stage);
    array_deinit(list);
}

void pipeline_deinit(struct pipeline *pipeline)
{
    ARRAY_EACH(feeder, &pipeline->feeders)
        stages_deinit(feeder);
    array_deinit(&pipeline->feeders);
    stages_deinit(&pipeline->main);
}
