/* Joins a sample's recorded stack to what its branches show. Where they disagree the branches win,
 * and where neither can tell the context ends. */
#ifndef FILTERS_UNWIND_STACK_H
#define FILTERS_UNWIND_STACK_H

#include "filters/unwind/replay.h"

/* No more of a stack is looked at, counting from its leaf. */
enum { STACK_MAX_FRAMES = 1024 };

enum stack_use {
    STACK_USED,
    STACK_UNRELATED,        /* It was taken too long before or after the branches. */
    STACK_NO_FRAME_POINTER, /* It gave no caller, because the code keeps no frame pointer. */
};

struct stack_result {
    enum stack_use use;
    const struct address_info *info; /* Where that was found out. */
};

/* The stack must not be empty. */
struct stack_result replay_attach_stack(struct replay *replay, struct address_cache *cache,
                                        struct call_chain stack);

#endif
