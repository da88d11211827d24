/* Restores the frames that tail calls took off the stack, from the branches of the whole run. */
#ifndef FILTERS_SYMBOLIZE_TAIL_CALLS_H
#define FILTERS_SYMBOLIZE_TAIL_CALLS_H

#include "filters/symbolize/resolved_counts.h"

/* No longer chain of tail calls is sought. */
enum { TAIL_CALLS_MAX = 32 };

struct resolved_address_list {
    const struct resolved_address *items;
    size_t count;
};

/* A branch that was seen to enter a function. */
struct seen_call {
    struct resolved_address from;
    struct function *to;
};

typedef ARRAY(struct seen_call) seen_call_array;

/* Restores nothing until tail_calls_learn. */
struct tail_calls {
    seen_call_array calls; /* By source function, instruction and target. */
    seen_call_array jumps; /* The tail calls among them. */
    struct table answers;
    struct arena arena;
};

void tail_calls_init(struct tail_calls *tail_calls);
void tail_calls_learn(struct tail_calls *tail_calls, const struct resolved_counts *counts);
void tail_calls_deinit(struct tail_calls *tail_calls);

/* The jumps, outermost first, by which the call at `call` ended up in `callee`. Empty if it can go
 * there directly, and unless exactly one way was seen. Valid until tail_calls_deinit. */
struct resolved_address_list tail_calls_between(struct tail_calls *tail_calls,
                                                struct resolved_address call,
                                                struct function *callee);

#endif
