/* Restores the frames that tail calls took off the stack, from the branches of the whole run. */
#ifndef FILTERS_SYMBOLIZE_TAIL_CALLS_H
#define FILTERS_SYMBOLIZE_TAIL_CALLS_H

#include "filters/symbolize/trace.h"

/* No longer chain of tail calls is sought. */
enum { TAIL_CALLS_MAX = 32 };

struct spot_list {
    const struct spot *items;
    size_t count;
};

/* A branch that was seen to enter a function. */
struct link {
    struct spot from;
    struct function *to;
};

typedef ARRAY(struct link) link_array;

/* Restores nothing until tail_calls_learn. */
struct tail_calls {
    link_array links; /* By source function, instruction and target. */
    link_array jumps; /* The tail calls among them. */
    struct table answers;
    struct arena arena;
};

void tail_calls_init(struct tail_calls *tail_calls);
void tail_calls_learn(struct tail_calls *tail_calls, const struct trace *trace);
void tail_calls_deinit(struct tail_calls *tail_calls);

/* The jumps, outermost first, by which the call at `call` ended up in `callee`. Empty if it can go
 * there directly, and unless exactly one way was seen. Valid until tail_calls_deinit. */
struct spot_list tail_calls_between(struct tail_calls *tail_calls, struct spot call,
                                    struct function *callee);

#endif
