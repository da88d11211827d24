/* Works out what a stopped thread is about to do, by running its code on a copy of its state. */
#ifndef SOFTLBR_BURST_H
#define SOFTLBR_BURST_H

#include "filters/softlbr/blocks.h"

#include <sys/user.h>

struct burst {
    struct machine *machine; /* Owned. */
    struct blocks blocks;
    struct snapshot snapshot;
    struct user_regs_struct registers; /* At the start. */
    uint8_t vectors[VECTOR_STATE_SIZE];

    /* The result. A step's exit is a position in blocks.exits. */
    struct step *steps;
    size_t step_count;
    uint64_t instructions;
};

void burst_init(struct burst *burst);
void burst_deinit(struct burst *burst);

/* Takes the registers of a thread that the caller has stopped with ptrace. The maps are borrowed
 * until the next call. False if the thread is gone or is not running 64-bit code. */
bool burst_begin(struct burst *burst, pid_t tid, const struct maps *maps, uint64_t space);

/* Runs about this many instructions, or fewer if the future depends on more than the thread's own
 * state. The thread must still be stopped. */
void burst_run(struct burst *burst, uint64_t instructions);

static inline const struct block_exit *burst_exit(const struct burst *burst,
                                                  const struct step *step)
{
    return &burst->blocks.exits.items[step->exit];
}

#endif
