/* What one sample shows of the past: its branches, and the activations of functions in which they
 * were taken. The activations form trees, by who called whom.
 *
 * history_replay grows the trees from the branches alone. history_attach_stack (stack.h) then
 * continues one of them outwards with the recorded stack. */
#ifndef FILTERS_UNWIND_HISTORY_H
#define FILTERS_UNWIND_HISTORY_H

#include "filters/unwind/sites.h"

/* The time from a call to its return. A tail call starts no new one, and calls within foreign code
 * cannot be seen, so a run of foreign frames is one. */
struct activation {
    const struct site *origin; /* Where its caller was meanwhile; NULL if that is unknown. */
    uint32_t caller;           /* A position in history.activations. */
    const struct site *call;   /* NULL if it was started by foreign code or an interrupt. */
    const struct site *oldest; /* The earliest place at which it has been seen. */
    /* It was called through a linker stub and ended in foreign code, which may have called back
     * to what was seen in between. Seeing the call settles that. */
    bool may_be_callback;

    /* For the counting of branches. */
    bool has_context;
    const struct context *context;
};

struct taken_branch {
    const struct site *from, *to;
    uint32_t from_activation, to_activation;
    const struct site *range_start; /* For the counting of branches. */
};

struct history {
    ARRAY(struct taken_branch) branches; /* Newest first. */
    ARRAY(struct activation) activations;
};

/* Replaces the history with that of the branches, of which there is at least one. */
void history_replay(struct history *history, struct sites *sites, struct jump_list branches);

/* Gives the activation a new caller, which is at `place`, and returns that. */
uint32_t history_add_caller(struct history *history, uint32_t activation, const struct site *call,
                            const struct site *place);

void history_deinit(struct history *history);

#endif
