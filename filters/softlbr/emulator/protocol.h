/* How the tracer and the emulator talk. They share one struct emulator_channel. The tracer fills in
 * a request and sends a byte over a socket; the emulator fills in the reply and sends one back.
 * The emulator has run the program's code, so the tracer trusts nothing that it reads here. */
#ifndef FILTERS_SOFTLBR_EMULATOR_PROTOCOL_H
#define FILTERS_SOFTLBR_EMULATOR_PROTOCOL_H

#include "common/perf_data/writer.h"
#include "filters/softlbr/arch.h"
#include "filters/softlbr/emulator/regions.h"

enum { MAX_REGIONS = 1 << 18, MAX_SAMPLES_PER_BURST = 4096 };

/* The byte that the tracer sends. */
enum emulator_request {
    REQUEST_SOURCE = 1, /* Turn to these regions. The byte carries /proc/PID/mem with it. */
    REQUEST_MOVE,       /* Run on this processor from now on. */
    REQUEST_SEGMENT,    /* Add a segment to the trace. */
    REQUEST_SAMPLES,    /* Cut the trace into samples. */
};

enum segment_start { START_OF_BURST, START_AFTER_SYSTEM_CALL, START_AFTER_GAP };

struct emulator_channel {
    int processor;

    struct segment_request {
        enum segment_start start;
        bool has_other_threads;
        int64_t time_limit;
        struct cpu_state state;
    } segment;
    struct segment_reply {
        uint8_t at_system_call, met_unmapped, met_unsupported;
        uint32_t instructions;             /* In the whole trace. */
        struct frame_registers after_call; /* Where the thread should be when that returns. */
    } outcome;

    double share; /* See sampler.h. */
    uint8_t is_too_short;
    uint32_t sample_count;

    uint64_t code_hash; /* Of all the regions. */
    size_t region_count;
    struct memory_region regions[MAX_REGIONS];
    struct branch_sample samples[MAX_SAMPLES_PER_BURST];
};

#endif
