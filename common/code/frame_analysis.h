/* What a reader of stacks must know about each instruction of a function. */
#ifndef COMMON_CODE_FRAME_ANALYSIS_H
#define COMMON_CODE_FRAME_ANALYSIS_H

#include "common/code/instructions.h"

struct frame_analysis {
    bool has_frame, makes_calls;
    /* For each of function_instructions: the frame pointer points at the function's own frame.
     * Elsewhere (a prologue, an epilogue, a path or a function that needs no frame), a walk of the
     * frames misses the caller. */
    bool framed[];
};

/* The result belongs to the arena. */
const struct frame_analysis *analyze_frames(struct function *function, struct arena *arena);

#endif
