#include "filters/softlbr/emulator/trace.h"

#include "filters/softlbr/clock.h"

enum {
    STEPS_BETWEEN_CHECKS = 256,
    MAX_STEPS = MAX_TRACE_INSTRUCTIONS + 2 * STEPS_BETWEEN_CHECKS,
    MAX_ACCESSES = MAX_TRACE_INSTRUCTIONS + (STEPS_BETWEEN_CHECKS + 1) * MAX_BLOCK_INSTRUCTIONS,
};

void trace_init(struct burst_trace *trace, struct code_cache *cache)
{
    *trace = (struct burst_trace){.cache = cache,
                                  .steps = xcalloc(MAX_STEPS, sizeof *trace->steps),
                                  .accesses = xcalloc(MAX_ACCESSES, sizeof *trace->accesses)};
}

/* Gives the machine what it paused for. False if it cannot go on. */
static bool serve(struct burst_trace *trace, struct snapshot *snapshot, int pause,
                  uint64_t instructions)
{
    struct machine *machine = snapshot->machine;

    switch (pause) {
    case PAUSE_READ:
    case PAUSE_WRITE:
        return snapshot_load(snapshot, machine->address, machine->last_byte, pause == PAUSE_WRITE);
    case PAUSE_LOOKUP:
        return code_cache_find(trace->cache, snapshot, machine->value);
    case PAUSE_TRACE:
        machine->trace_limit += STEPS_BETWEEN_CHECKS;
        return true;
    case PAUSE_INTERPRET:
        return interpret_instruction(snapshot, instructions);
    case PAUSE_UNSUPPORTED:
        trace->met_unsupported = true;
        return false;
    default:
        return false;
    }
}

static bool has_room(const struct burst_trace *trace, struct trace_limits limits)
{
    return MAX(trace->instructions, trace->count) <
           MIN(limits.instructions, MAX_TRACE_INSTRUCTIONS);
}

/* Returns whether it has come to a system call. */
static bool run_until_limit(struct burst_trace *trace, struct snapshot *snapshot,
                            struct trace_limits limits)
{
    struct machine *machine = snapshot->machine;
    uint64_t before = trace->instructions;

    for (;;) {
        int pause = machine_run(machine);

        for (; trace->steps + trace->count < machine->trace; trace->count++)
            trace->instructions += trace_exit(trace, &trace->steps[trace->count])->instructions;
        if (!has_room(trace, limits))
            return false;
        if (pause == PAUSE_SYSTEM_CALL)
            return true;
        if (now() > limits.deadline) {
            trace->unserved_pause = pause;
            return false;
        }
        if (!serve(trace, snapshot, pause, trace->instructions - before))
            return false;
    }
}

bool trace_run(struct burst_trace *trace, struct snapshot *snapshot, const struct cpu_state *state,
               uint32_t exit, struct trace_limits limits)
{
    struct machine *machine = snapshot->machine;
    struct frame_registers start = cpu_state_frame(state);
    const uint8_t *code = code_cache_find(trace->cache, snapshot, start.program_counter);

    trace->unserved_pause = 0;
    trace->segment = trace->count;
    if (!code || !has_room(trace, limits))
        return false;
    machine->accesses = trace->count ? trace_accesses_after(trace, &trace->steps[trace->count - 1])
                                     : trace->accesses;
    trace->steps[trace->count++] = (struct trace_step){exit, (uint32_t)(uintptr_t)machine->accesses,
                                                       start.program_counter, start.stack_pointer};
    machine->trace = trace->steps + trace->count;
    machine->trace_limit = machine->trace + STEPS_BETWEEN_CHECKS;
    machine_start(machine, state, code);
    return run_until_limit(trace, snapshot, limits);
}

void trace_run_ahead(struct burst_trace *trace, struct snapshot *snapshot,
                     struct trace_limits limits)
{
    size_t count = trace->count;

    snapshot->loads = 0;
    if (trace->unserved_pause && serve(trace, snapshot, trace->unserved_pause, 0))
        run_until_limit(trace, snapshot, limits);
    trace_cut(trace, count);
}

void trace_cut(struct burst_trace *trace, size_t count)
{
    while (trace->count > count)
        trace->instructions -= trace_exit(trace, &trace->steps[--trace->count])->instructions;
}
