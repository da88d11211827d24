/* Joins a sample's recorded stack to what its branches show. Where they disagree the branches win,
 * and where neither can tell the context ends. */
#ifndef FILTERS_UNWIND_STACK_H
#define FILTERS_UNWIND_STACK_H

#include "filters/unwind/history.h"

/* No more of a stack is looked at, counting from its leaf. */
enum { STACK_MAX_FRAMES = 1024 };

enum stack_use {
    STACK_USED,
    STACK_UNRELATED,        /* It was taken too long before or after the branches. */
    STACK_NO_FRAME_POINTER, /* It gave no caller, because the code keeps no frame pointer. */
};

struct stack_result {
    enum stack_use use;
    const struct site *site; /* Where that was found out. */
};

/* The stack must not be empty. */
struct stack_result history_attach_stack(struct history *history, struct sites *sites,
                                         struct place_list stack);

#endif
