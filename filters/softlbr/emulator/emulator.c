#include "filters/softlbr/emulator/emulator.h"

#include "filters/softlbr/clock.h"
#include "filters/softlbr/emulator/confine.h"
#include "filters/softlbr/emulator/races.h"
#include "filters/softlbr/emulator/sampler.h"

#include <sched.h>
#include <sys/socket.h>
#include <unistd.h>

/* A program can patch its code without changing its mappings. */
#define CODE_TRUSTED_FOR (10 * SECOND)

/* For the work that is left once the thread has gone on. */
#define TIME_FOR_RACES (2 * MILLISECOND)
#define TIME_AHEAD (1 * MILLISECOND)

/* Running ahead pays only if the same code comes up again, so it has an allowance. */
#define MOST_ALLOWANCE (50 * MILLISECOND)
#define ALLOWANCE_PER_BURST (40 * MICROSECOND)

enum { BURST_INSTRUCTIONS = 32000, BLOCKS_IN_NEW_CODE = 6 };

struct emulator {
    struct emulator_channel *channel; /* Borrowed. */
    bool with_stacks;
    struct snapshot snapshot;
    struct code_cache cache;
    uint64_t code_hash;    /* Of the current regions. */
    int64_t code_compared; /* When every block was last doubted. */
    struct burst_trace trace;
    struct race_check races;
    bool has_unsettled_races;
    size_t known_blocks; /* At the start of the burst. */
    int64_t spent_ahead; /* Of the allowance. */
    struct call_stack stack;
    struct speed_model model;
};

static void set_source(struct emulator *emulator, int memory)
{
    const struct emulator_channel *channel = emulator->channel;
    struct memory_regions regions = {channel->regions, channel->region_count};

    close(emulator->snapshot.memory);
    snapshot_set_source(&emulator->snapshot, memory, regions);
    if (now() - emulator->code_compared > CODE_TRUSTED_FOR) {
        code_cache_doubt_all(&emulator->cache);
        emulator->code_compared = now();
    } else if (channel->code_hash != emulator->code_hash) {
        code_cache_doubt_foreign(&emulator->cache, regions);
    }
    emulator->code_hash = channel->code_hash;
}

static void move_to(int processor)
{
    cpu_set_t set;

    CPU_ZERO(&set);
    CPU_SET(processor, &set);
    sched_setaffinity(0, sizeof set, &set);
}

static bool settle_races(struct emulator *emulator, int64_t deadline)
{
    struct snapshot *snapshot = &emulator->snapshot;
    /* The check runs the code on made-up values. */
    bool met_unmapped = snapshot->met_unmapped;
    bool is_whole = race_check_settle(&emulator->races, &emulator->trace, snapshot,
                                      &emulator->channel->segment.state, deadline);

    snapshot->met_unmapped = met_unmapped;
    return is_whole;
}

/* Returns whether the trace can be continued after a system call. */
static bool add_segment(struct emulator *emulator, const struct segment_request *request)
{
    struct burst_trace *trace = &emulator->trace;
    struct snapshot *snapshot = &emulator->snapshot;
    struct frame_registers start = cpu_state_frame(&request->state);
    int64_t time = now(), deadline = time + request->time_limit;
    /* The check for races needs time as well. */
    struct trace_limits limits = {
        BURST_INSTRUCTIONS, deadline - (request->has_other_threads ? request->time_limit / 6 : 0)};
    uint32_t exit =
        request->start == START_AFTER_SYSTEM_CALL ? EXIT_AFTER_SYSTEM_CALL : EXIT_AFTER_GAP;

    /* After an exec this fails, where code that is in the cache already might not. */
    if (!snapshot_load(snapshot, start.stack_pointer, start.stack_pointer, false)) {
        snapshot->met_unmapped = true;
        return false;
    }
    if (emulator->with_stacks)
        call_stack_begin(&emulator->stack, snapshot, &request->state);
    bool goes_on = trace_run(trace, snapshot, &request->state, exit, limits);
    if (trace->count == trace->segment)
        return false;
    emulator->channel->outcome.after_call = machine_frame(snapshot->machine);
    if (emulator->with_stacks && !call_stack_complete(&emulator->stack, trace, snapshot))
        goes_on = false;
    if (!race_check_begin(&emulator->races, trace, snapshot))
        return goes_on;
    /* Unless the burst has time to go on afterwards, the thread need not wait for this. */
    emulator->has_unsettled_races =
        request->has_other_threads && (!goes_on || now() > (time + deadline) / 2);
    if (emulator->has_unsettled_races)
        return false;
    trace->unserved_pause = 0;
    return settle_races(emulator, deadline) && goes_on;
}

static void serve_segment(struct emulator *emulator)
{
    struct emulator_channel *channel = emulator->channel;

    if (channel->segment.start == START_OF_BURST) {
        emulator->trace.count = emulator->trace.instructions = 0;
        call_stack_reset(&emulator->stack);
        code_cache_make_room(&emulator->cache);
        emulator->known_blocks = emulator->cache.by_address.count;
    }
    emulator->has_unsettled_races = false;
    emulator->trace.unserved_pause = 0;
    code_cache_doubt_variable(&emulator->cache);
    snapshot_reset(&emulator->snapshot, channel->segment.has_other_threads);
    emulator->trace.met_unsupported = false;
    channel->outcome.at_system_call = add_segment(emulator, &channel->segment);
    channel->outcome.instructions = (uint32_t)emulator->trace.instructions;
    channel->outcome.met_unsupported = emulator->trace.met_unsupported;
    channel->outcome.met_unmapped = emulator->snapshot.met_unmapped;
}

/* Translating takes far longer than running, so bursts in new code are short. */
static void run_ahead_in_new_code(struct emulator *emulator)
{
    int64_t start = now();

    emulator->spent_ahead = MAX(emulator->spent_ahead - ALLOWANCE_PER_BURST, 0);
    if (emulator->cache.by_address.count < emulator->known_blocks + BLOCKS_IN_NEW_CODE ||
        emulator->spent_ahead > MOST_ALLOWANCE)
        return;
    trace_run_ahead(&emulator->trace, &emulator->snapshot,
                    (struct trace_limits){BURST_INSTRUCTIONS, start + TIME_AHEAD});
    emulator->spent_ahead += now() - start;
}

static void serve_samples(struct emulator *emulator)
{
    struct emulator_channel *channel = emulator->channel;
    struct sample_buffer buffer = {channel->samples, 0, MAX_SAMPLES_PER_BURST};

    run_ahead_in_new_code(emulator);
    if (emulator->has_unsettled_races)
        settle_races(emulator, now() + TIME_FOR_RACES);
    channel->is_too_short =
        !cut_samples(&emulator->trace, &emulator->model,
                     emulator->with_stacks ? &emulator->stack : NULL, channel->share, &buffer);
    channel->sample_count = (uint32_t)buffer.count;
}

/* 0 once the tracer has gone. */
static uint8_t receive(int socket, int *descriptor)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof *descriptor)];
    uint8_t request = 0;
    struct msghdr message = {.msg_iov = &(struct iovec){&request, sizeof request},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};

    *descriptor = -1;
    if (recvmsg(socket, &message, 0) > 0 && CMSG_FIRSTHDR(&message))
        memcpy(descriptor, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof *descriptor);
    return request;
}

void emulator_serve(struct emulator_channel *channel, int socket, bool with_stacks)
{
    struct emulator *emulator = xcalloc(1, sizeof *emulator);
    struct machine *machine = machine_create();
    uint8_t request = 0;
    int descriptor;

    emulator->channel = channel;
    emulator->with_stacks = with_stacks;
    emulator->snapshot = (struct snapshot){.machine = machine, .memory = -1};
    code_cache_init(&emulator->cache, machine);
    trace_init(&emulator->trace, &emulator->cache);
    race_check_init(&emulator->races, &emulator->cache);
    confine_process(socket);
    while (write(socket, &request, 1) == 1 && (request = receive(socket, &descriptor))) {
        if (request == REQUEST_SOURCE)
            set_source(emulator, descriptor);
        else if (request == REQUEST_MOVE)
            move_to(channel->processor);
        else if (request == REQUEST_SEGMENT)
            serve_segment(emulator);
        else
            serve_samples(emulator);
    }
    _exit(EXIT_SUCCESS);
}
