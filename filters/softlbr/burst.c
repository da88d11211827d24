#include "filters/softlbr/burst.h"

#include "filters/softlbr/procfs.h"

#include <errno.h>

/* The emulator's time, before and after the first system call. */
#define LONGEST_RUN (550 * MICROSECOND)
#define LONGEST_LATER_RUN (300 * MICROSECOND)

/* What a thread loses beyond what we can time, as measured in a virtual machine: to being stopped
 * and woken with cold caches, and to the stops around a system call. */
#define STOP_COST (100 * MICROSECOND)
#define SYSTEM_CALL_COST (45 * MICROSECOND)

/* A timer that expires late in a page fault, or in the hypervisor's part of it, fires in user mode.
 * Even code that does little but touch fresh pages runs for only about this share of that time. */
#define SHARE_AFTER_FAULT 0.02

enum { MAX_SYSTEM_CALLS = 10, INSTRUCTIONS_PER_CALL = 4000, SHARE_SMOOTHING = 32 };

static bool is_at(const struct cpu_state *state, struct frame_registers expected)
{
    struct frame_registers actual = cpu_state_frame(state);

    return actual.program_counter == expected.program_counter &&
           actual.stack_pointer == expected.stack_pointer;
}

/* Returns whether the emulator has come to a system call. */
static bool run_segment(struct sandbox *sandbox, struct traced_thread *thread, bool is_first,
                        int64_t time_limit, struct burst *burst)
{
    struct emulator_channel *channel = sandbox->channel;
    struct segment_request *request = &channel->segment;
    struct process_memory *memory = &thread->process->memory;
    enum cpu_state_result read = cpu_state_read(&request->state, thread->tid);

    memory->is_foreign |= read == CPU_STATE_FOREIGN;
    if (read != CPU_STATE_READ)
        return false;
    /* The clock or another thread may have led the real one to a different call. */
    if (is_first)
        request->start = START_OF_BURST;
    else if (is_at(&request->state, channel->outcome.after_call))
        request->start = START_AFTER_SYSTEM_CALL;
    else
        request->start = START_AFTER_GAP;
    request->time_limit = time_limit;
    burst->has_trace = sandbox_ask(sandbox, REQUEST_SEGMENT);
    memory->is_outdated |= burst->has_trace && channel->outcome.met_unmapped;
    return burst->has_trace && channel->outcome.at_system_call;
}

/* Returns the number of system calls that it came to. */
static int run_segments(struct stopper *stopper, struct sandbox *sandbox,
                        struct traced_thread *thread, int64_t patience, struct burst *burst)
{
    int64_t held = 0;

    sandbox->channel->segment.has_other_threads =
        procfs_decimal_field(&stopper->status, "Threads") != 1;
    for (int calls = 0;; calls++) {
        int64_t start = now();
        bool at_call =
            run_segment(sandbox, thread, calls == 0,
                        calls ? MAX(LONGEST_RUN - held, LONGEST_LATER_RUN) : LONGEST_RUN, burst);

        held += now() - start;
        /* Any more was a wait for the processor, which did other work meanwhile. */
        burst->lost += MIN(now() - start, LONGEST_RUN + STOP_COST);
        if (!at_call || calls == MAX_SYSTEM_CALLS || held > 2 * LONGEST_RUN ||
            (stopper->is_wary && thread->process->has_had_children)) {
            burst->result = release_thread(thread);
            return calls + at_call;
        }
        burst->lost += SYSTEM_CALL_COST;
        burst->result = stop_after_system_call(stopper, thread, patience);
        if (burst->result != THREAD_STOPPED)
            return calls + 1;
    }
}

/* The timer waits out time in the kernel, which must not count for the code that follows. The
 * kernel tells how much of that a thread has had lately, and we share it out by the number of
 * calls. */
static double user_share_of(struct traced_thread *thread, uint32_t instructions, int calls)
{
    double modelled = (instructions + 1.0) / (instructions + 1.0 + calls * INSTRUCTIONS_PER_CALL);
    double *mean = &thread->modelled_user_share;

    *mean += (modelled - *mean) / (*mean > 0 ? SHARE_SMOOTHING : 1);
    return MIN(1, thread->user_share * modelled / *mean);
}

struct burst take_burst(struct stopper *stopper, struct sandbox *sandbox,
                        struct traced_thread *thread, int64_t patience)
{
    struct burst burst = {.result = stop_thread(stopper, thread)};

    /* Where interrupts are slow, they take up most of that. */
    burst.lost = stopper->timed * 3 / 4;
    if (burst.result != THREAD_STOPPED)
        return burst;
    burst.time = now();
    burst.lost += STOP_COST;
    bool is_after_fault = was_in_page_fault(thread->tid);
    int calls = run_segments(stopper, sandbox, thread, patience, &burst);
    if (is_after_fault)
        burst.user_share = thread->user_share * SHARE_AFTER_FAULT;
    else if (stopper->timed)
        burst.user_share = user_share_of(thread, sandbox->channel->outcome.instructions, calls);
    else
        burst.user_share = 1;
    return burst;
}
