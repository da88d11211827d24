/* What one sample shows of the past: its branches, and the activations of functions in which they
 * were taken. The activations form trees, by who called whom.
 *
 * replay_branches grows the trees from the branches alone. replay_attach_stack (stack.h) then
 * continues one of them outwards with the recorded stack. */
#ifndef FILTERS_UNWIND_REPLAY_H
#define FILTERS_UNWIND_REPLAY_H

#include "filters/unwind/address_cache.h"

/* The time from a call to its return. A tail call starts no new one, and calls within foreign code
 * cannot be seen, so a run of foreign frames is one. */
struct activation {
    const struct address_info
        *origin;                     /* Where its caller was meanwhile; NULL if that is unknown. */
    uint32_t caller;                 /* A position in history.activations. */
    const struct address_info *call; /* NULL if it was started by foreign code or an interrupt. */
    const struct address_info *oldest; /* The earliest address at which it has been seen. */
    /* It was called through a linker stub and ended in foreign code, which may have called back
     * to what was seen in between. Seeing the call settles that. */
    bool may_be_callback;

    /* For the counting of branches. */
    bool has_context;
    const struct context *context;
};

struct replayed_branch {
    const struct address_info *from, *to;
    uint32_t from_activation, to_activation;
    const struct address_info *range_start; /* For the counting of branches. */
};

struct replay {
    ARRAY(struct replayed_branch) branches; /* Newest first. */
    ARRAY(struct activation) activations;
};

/* Replaces the history with that of the branches, of which there is at least one. */
void replay_branches(struct replay *replay, struct address_cache *cache,
                     struct branch_stack branches);

/* Gives the activation a new caller, which is at `place`, and returns that. */
uint32_t replay_add_caller(struct replay *replay, uint32_t activation,
                           const struct address_info *call, const struct address_info *where);

void replay_deinit(struct replay *replay);

#endif
