/* What a thread is about to do, worked out by running its code on a copy of its state.
 *
 * A burst's trace is made of segments. Each starts from the real thread's state, and runs at most
 * up to the next system call. Its first step has one of the exits of no block. */
#ifndef FILTERS_SOFTLBR_EMULATOR_TRACE_H
#define FILTERS_SOFTLBR_EMULATOR_TRACE_H

#include "filters/softlbr/emulator/code_cache.h"

struct burst_trace {
    struct code_cache *cache; /* Borrowed. */
    struct trace_step *steps; /* Owned. */
    uint64_t *accesses;       /* Owned; the addresses of memory operands, in order. */
    size_t count;
    size_t segment; /* Where the last one starts. */
    uint64_t instructions;
    int unserved_pause;   /* Of the machine, if the last run was out of time; else 0. */
    bool met_unsupported; /* A run has ended at an instruction that we cannot run. */
};

/* No trace grows much longer than this. */
enum { MAX_TRACE_INSTRUCTIONS = 1 << 16 };

struct trace_limits {
    uint64_t instructions; /* Of the whole trace. */
    int64_t deadline;
};

void trace_init(struct burst_trace *trace, struct code_cache *cache);

/* Adds a segment, whose first step has this exit. Returns whether it ends at a system call. */
bool trace_run(struct burst_trace *trace, struct snapshot *snapshot, const struct cpu_state *state,
               uint32_t exit, struct trace_limits limits);

/* Lets a run that was out of time go on, so that the code ahead is translated for later bursts. The
 * trace does not keep those steps, so the thread need not be stopped. */
void trace_run_ahead(struct burst_trace *trace, struct snapshot *snapshot,
                     struct trace_limits limits);

/* Keeps only the first `count` steps. */
void trace_cut(struct burst_trace *trace, size_t count);

#define EACH_STEP_FROM(each, trace, first)                                                         \
    for (const struct trace_step *(each) = (trace)->steps + (first);                               \
         (each) < (trace)->steps + (trace)->count; (each)++)
#define EACH_STEP(each, trace) EACH_STEP_FROM(each, trace, 0)

static inline struct block_exit *trace_exit(const struct burst_trace *trace,
                                            const struct trace_step *step)
{
    return &trace->cache->exits.items[step->exit];
}

/* The first access after the step. */
static inline uint64_t *trace_accesses_after(const struct burst_trace *trace,
                                             const struct trace_step *step)
{
    uint32_t bytes = step->accesses - (uint32_t)(uintptr_t)trace->accesses;

    return trace->accesses + bytes / sizeof *trace->accesses;
}

#endif
