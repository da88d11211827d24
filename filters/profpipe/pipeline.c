#include "filters/profpipe/pipeline.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

void pipeline_spell(struct buffer *out, const struct pipeline *pipeline)
{
    command_spell(out, &pipeline->stages.items[0]);
    ARRAY_EACH(feeder, &pipeline->feeders) {
        buffer_add_string(out, " <(");
        pipeline_spell(out, feeder);
        buffer_add_char(out, ')');
    }
    for (size_t i = 1; i < pipeline->stages.count; i++) {
        buffer_add_string(out, " | ");
        command_spell(out, &pipeline->stages.items[i]);
    }
}

struct running_stage {
    pid_t pid; /* 0 once it has ended. */
    const char *program;
    int output; /* Our copy of its pipe, which keeps the next stage waiting until it succeeds. */
    const struct pipeline *feeds; /* If it is the last stage of a feeder; or NULL. */
};

/* A feeder whose pipe exists, but which has not been started. */
struct waiting_feeder {
    struct pipeline *pipeline; /* NULL once it has. */
    const struct pipeline *feeds;
    int output;
};

struct pipeline_state {
    ARRAY(struct running_stage) stages;
    ARRAY(struct waiting_feeder) waiting;
    size_t jobs, alive;
};

static void start_next_feeder(struct pipeline_state *state, const struct pipeline *feeds);

static void make_pipe(int ends[2])
{
    if (pipe2(ends, O_CLOEXEC) != 0)
        fail_errno("pipe");
}

static void start_pipeline(struct pipeline_state *state, struct pipeline *pipeline, int output,
                           const struct pipeline *feeds)
{
    ARRAY(int) inherited = {0};
    int input = -1;

    ARRAY_EACH(feeder, &pipeline->feeders) {
        int ends[2];

        make_pipe(ends);
        fcntl(ends[0], F_SETFD, 0);
        array_push(&inherited, ends[0]);
        array_push(&pipeline->stages.items[0], xasprintf("/dev/fd/%d", ends[0]));
        array_push(&state->waiting, (struct waiting_feeder){feeder, pipeline, ends[1]});
    }
    ARRAY_EACH(stage, &pipeline->stages) {
        bool last = stage == &array_last(&pipeline->stages);
        int ends[2] = {-1, output};

        if (!last)
            make_pipe(ends);
        pid_t pid = command_start(stage, (struct redirection){input, ends[1], -1});
        array_push(&state->stages,
                   (struct running_stage){pid, stage->items[0], ends[1], last ? feeds : NULL});
        state->alive++;
        if (input >= 0)
            close(input);
        while (inherited.count)
            close(inherited.items[--inherited.count]);
        input = ends[0];
    }
    array_deinit(&inherited);
    for (size_t i = 0; i < MIN(state->jobs, pipeline->feeders.count); i++)
        start_next_feeder(state, pipeline);
}

static void start_next_feeder(struct pipeline_state *state, const struct pipeline *feeds)
{
    ARRAY_EACH(waiting, &state->waiting)
        if (waiting->pipeline && waiting->feeds == feeds) {
            struct pipeline *feeder = waiting->pipeline;

            waiting->pipeline = NULL;
            start_pipeline(state, feeder, waiting->output, feeds);
            return;
        }
}

static void end_all(const struct pipeline_state *state)
{
    ARRAY_EACH(stage, &state->stages)
        if (stage->pid)
            kill(stage->pid, SIGTERM);
}

/* A stage that exits has given its own reason. */
static int report_failure(const char *program, int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status) == EXIT_USAGE ? EXIT_USAGE : EXIT_FAILURE;
    char *how = describe_status(status);
    remark("%s %s", program, how);
    free(how);
    return EXIT_FAILURE;
}

static struct running_stage wait_for_one(struct pipeline_state *state, int *status)
{
    for (;;) {
        pid_t pid = TEMP_FAILURE_RETRY(wait(status));

        if (pid < 0)
            fail_errno("wait");
        ARRAY_EACH(stage, &state->stages)
            if (stage->pid == pid) {
                stage->pid = 0;
                state->alive--;
                return *stage;
            }
    }
}

int pipeline_run(struct pipeline *pipeline, size_t jobs)
{
    struct pipeline_state state = {.jobs = jobs};
    const char *cut_off = NULL;
    int result = 0, status;

    start_pipeline(&state, pipeline, -1, NULL);
    while (state.alive) {
        struct running_stage stage = wait_for_one(&state, &status);

        if (WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE) {
            /* Its reader has ended, most likely with a message of its own. */
            cut_off = cut_off ? cut_off : stage.program;
        } else if (status && !result) {
            result = report_failure(stage.program, status);
            end_all(&state);
        }
        if (stage.output >= 0 && !result)
            close(stage.output);
        if (stage.feeds && !result)
            start_next_feeder(&state, stage.feeds);
    }
    if (cut_off && !result) {
        remark("%s was ended by SIGPIPE: its output was closed before it had written all", cut_off);
        result = EXIT_FAILURE;
    }
    array_deinit(&state.stages);
    array_deinit(&state.waiting);
    return result;
}

void pipeline_deinit(struct pipeline *pipeline)
{
    ARRAY_EACH(feeder, &pipeline->feeders)
        pipeline_deinit(feeder);
    array_deinit(&pipeline->feeders);
    ARRAY_EACH(stage, &pipeline->stages)
        command_deinit(stage);
    array_deinit(&pipeline->stages);
}
