#include "filters/softlbr/emulator/races.h"

enum { MAX_TARGETS = 1 << 18 };

struct confirmed_target {
    struct {
        uint64_t from, to;
    } key;
};

void race_check_init(struct race_check *check, struct code_cache *cache)
{
    trace_init(&check->rerun, cache);
    check->targets = TABLE_OF(struct confirmed_target);
}

static bool is_indirect(const struct block_exit *exit)
{
    return exit->kind == EXIT_INDIRECT_JUMP || exit->kind == EXIT_INDIRECT_CALL;
}

/* Returns the position of the first step from `first` on that is not confirmed, or the count. */
static size_t skip_confirmed(const struct race_check *check, const struct burst_trace *trace,
                             size_t first)
{
    EACH_STEP_FROM(step, trace, first)
    {
        const struct block_exit *exit = trace_exit(trace, step);

        if (!exit->is_confirmed ||
            (is_indirect(exit) &&
             !table_find(&check->targets, &(struct confirmed_target){{exit->from, step->to}})))
            return (size_t)(step - trace->steps);
    }
    return trace->count;
}

static void confirm(struct race_check *check, const struct burst_trace *trace,
                    const struct trace_step *step)
{
    struct block_exit *exit = trace_exit(trace, step);

    exit->is_confirmed = true;
    if (check->targets.count == MAX_TARGETS)
        table_deinit(&check->targets);
    if (is_indirect(exit))
        table_insert(&check->targets, &(struct confirmed_target){{exit->from, step->to}});
}

/* Runs the segment again, and returns how many of its first `count` steps come out the same. */
static size_t count_agreed(struct race_check *check, const struct burst_trace *trace, size_t count,
                           struct snapshot *snapshot, const struct cpu_state *state,
                           int64_t deadline)
{
    const struct trace_step *first = trace->steps + trace->segment, *second = check->rerun.steps;
    struct trace_limits limits = {1, deadline};
    size_t agreed = 0;

    for (size_t i = 0; i < count; i++)
        limits.instructions += trace_exit(trace, &first[i])->instructions;
    trace_cut(&check->rerun, 0);
    trace_run(&check->rerun, snapshot, state, first->exit, limits);
    while (agreed < MIN(count, check->rerun.count) && first[agreed].exit == second[agreed].exit &&
           first[agreed].to == second[agreed].to)
        agreed++;
    return agreed;
}

/* Confirms the steps before `sound`, and returns the first after them that is in doubt. */
static size_t confirm_up_to(struct race_check *check, const struct burst_trace *trace, size_t sound)
{
    size_t doubtful = check->doubtful;

    for (; doubtful < sound; doubtful = skip_confirmed(check, trace, doubtful + 1))
        confirm(check, trace, &trace->steps[doubtful]);
    return doubtful;
}

bool race_check_begin(struct race_check *check, const struct burst_trace *trace,
                      struct snapshot *snapshot)
{
    if (!snapshot->exposed.count)
        return false;
    check->doubtful = skip_confirmed(check, trace, trace->segment);
    if (check->doubtful == trace->count)
        return false;
    if (snapshot_find_races(snapshot))
        return true;
    confirm_up_to(check, trace, trace->count);
    return false;
}

/* Zeros show up a dependence while the writer runs on, when the new values may be as torn as the
 * old. The new values show it once the writer has stalled, say on taking a lock that was zero. */
bool race_check_settle(struct race_check *check, struct burst_trace *trace,
                       struct snapshot *snapshot, const struct cpu_state *state, int64_t deadline)
{
    size_t count = trace->count;

    snapshot_blank_races(snapshot);
    size_t sound = count_agreed(check, trace, count - trace->segment, snapshot, state, deadline);
    if (trace->segment + sound > check->doubtful) {
        snapshot_adopt_races(snapshot);
        sound = count_agreed(check, trace, sound, snapshot, state, deadline);
    }
    trace_cut(trace, confirm_up_to(check, trace, trace->segment + sound));
    return trace->count == count;
}
