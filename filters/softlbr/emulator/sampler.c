#include "filters/softlbr/emulator/sampler.h"

#include "filters/softlbr/clock.h"

enum { TYPICAL_CYCLES_PER_BRANCH = 4 };

/* Counts the branches since the last gap. Returns whether a sample can end with this step. */
static bool ends_window(const struct burst_trace *trace, const struct trace_step *step,
                        size_t *unbroken)
{
    if (step->exit == EXIT_AFTER_GAP)
        *unbroken = 0;
    return trace_exit(trace, step)->kind != EXIT_ONWARD && ++*unbroken >= BRANCHES_PER_SAMPLE;
}

/* The sample whose newest branch is this step. */
static void fill_sample(struct branch_sample *sample, const struct burst_trace *trace,
                        const struct trace_step *step, const struct call_stack *stack)
{
    for (int filled = 0; filled < BRANCHES_PER_SAMPLE; step--) {
        const struct block_exit *exit = trace_exit(trace, step);

        if (exit->kind != EXIT_ONWARD)
            sample->branches[filled++] = (struct taken_branch){exit->from, step->to};
    }
    sample->caller_count = stack ? (uint32_t)MIN(stack->frames.count, MAX_SAMPLE_CALLERS) : 0;
    for (size_t i = 0; i < sample->caller_count; i++)
        sample->callers[i] = stack->frames.items[stack->frames.count - 1 - i].return_address;
}

bool cut_samples(const struct burst_trace *trace, struct speed_model *model,
                 struct call_stack *stack, double share, struct sample_buffer *samples)
{
    size_t branches = 0, windows = 0, seen = 0, unbroken = 0;

    EACH_STEP(step, trace) {
        branches += trace_exit(trace, step)->kind != EXIT_ONWARD;
        windows += ends_window(trace, step, &unbroken);
    }
    if (!windows)
        return false;
    double cycles = add_stalls(&model->memory, trace, estimate_cycles(&model->core, trace));
    double wanted = share * TYPICAL_CYCLES_PER_BRANCH * (double)branches / cycles;
    /* One sample falls at random in each stretch; even spacing could keep step with a loop. */
    double stretch = 0, due = random_fraction();

    wanted = MIN(wanted, (double)samples->capacity);
    EACH_STEP(step, trace) {
        if (stack)
            call_stack_follow(stack, trace_exit(trace, step), step);
        if (!ends_window(trace, step, &unbroken))
            continue;
        double progress = wanted * ((double)++seen / (double)windows);
        while (due < progress) {
            fill_sample(&samples->items[samples->count++], trace, step, stack);
            due = ++stretch + random_fraction();
        }
    }
    return true;
}
