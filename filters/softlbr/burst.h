/* Works out what a stopped thread is about to do, by running its code on a copy of its state. */
#ifndef FILTERS_SOFTLBR_BURST_H
#define FILTERS_SOFTLBR_BURST_H

#include "filters/softlbr/blocks.h"

#include <sys/user.h>

/* A step's exit is a position in blocks.exits. */
struct trace {
    struct step *steps; /* Owned. */
    size_t count;
    uint64_t instructions;
};

struct burst {
    struct machine *machine; /* Owned. */
    struct blocks blocks;
    struct snapshot snapshot;
    struct user_regs_struct registers; /* At the start. */
    uint8_t vectors[VECTOR_STATE_SIZE];

    struct trace trace;
    struct trace second_opinion;
};

void burst_init(struct burst *burst);
void burst_deinit(struct burst *burst);

/* Takes the registers of a thread that the caller has stopped with ptrace. The maps are borrowed
 * until the next call. False if the thread is gone or is not running 64-bit code. */
bool burst_begin(struct burst *burst, struct memory_source source, uint64_t space);

/* Whether the last thread was running other than 64-bit code. */
bool burst_is_foreign(const struct burst *burst);

/* Runs about this many instructions, or fewer if the future depends on more than the thread's own
 * state. The thread must still be stopped. */
void burst_run(struct burst *burst, uint64_t instructions);

/* Keeps only the first `count` steps. */
void burst_cut(struct burst *burst, size_t count);

/* Other threads run on while pages are fetched, so together those may show a state that never was.
 * This cuts the trace where it first depends on what they changed. The machine's state is lost. */
void burst_cut_at_races(struct burst *burst);

#define EACH_STEP(each, burst)                                                                     \
    for (const struct step *(each) = (burst)->trace.steps;                                         \
         (each) < (burst)->trace.steps + (burst)->trace.count; (each)++)

static inline const struct block_exit *burst_exit(const struct burst *burst,
                                                  const struct step *step)
{
    return &burst->blocks.exits.items[step->exit];
}

#endif
