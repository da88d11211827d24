/* The tracer's end of the emulator: a child process without privileges, which alone decodes and
 * runs the program's code. If it fails or hangs, the burst is lost and another is started. */
#ifndef FILTERS_SOFTLBR_SANDBOX_H
#define FILTERS_SOFTLBR_SANDBOX_H

#include "filters/softlbr/emulator/protocol.h"
#include "filters/softlbr/process_memory.h"

#include <sched.h>

struct sandbox {
    struct emulator_channel *channel; /* Owned. */
    bool with_stacks;
    pid_t pid;
    int socket; /* -1 while there is no emulator. */
    clockid_t clock;
    int64_t cpu_time; /* The emulator's, when it was last taken. */
    uint64_t failures;

    struct process_maps own_maps;
    cpu_set_t allowed; /* Our processors, while we are not tied to one. */
    int processor;     /* The emulator's, or -1. */
    uint64_t version;  /* Of the mappings that it has, or 0. */
    int64_t source_set;
};

/* Fails the program if no emulator can run here. */
void sandbox_init(struct sandbox *sandbox, bool with_stacks);
void sandbox_deinit(struct sandbox *sandbox);

/* Gets ready for a burst in this process, and ties us to the emulator's processor, since waking
 * another takes far longer. Call sandbox_end afterwards, whatever the result. */
bool sandbox_begin(struct sandbox *sandbox, pid_t tid, const struct process_memory *memory);
void sandbox_end(struct sandbox *sandbox);

/* Has the emulator act on the request in the channel. False if it has not. */
bool sandbox_ask(struct sandbox *sandbox, enum emulator_request request);

/* The processor time that the emulator has used since the last call. */
int64_t sandbox_take_cpu_time(struct sandbox *sandbox);

#endif
