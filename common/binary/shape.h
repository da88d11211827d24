/* What a reader of stacks must know about each instruction of a function. */
#ifndef COMMON_BINARY_SHAPE_H
#define COMMON_BINARY_SHAPE_H

#include "common/binary/instructions.h"

struct shape {
    bool has_frame, makes_calls;
    /* For each of function_instructions: the frame pointer points at the function's own frame.
     * Elsewhere (a prologue, an epilogue, a path or a function that needs no frame), a walk of the
     * frames misses the caller. */
    bool framed[];
};

/* The result belongs to the arena. */
const struct shape *shape_of(struct function *function, struct arena *arena);

#endif
