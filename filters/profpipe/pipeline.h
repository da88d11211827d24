/* Stages joined by pipes. The first may read other pipelines, as with bash's <(...). */
#ifndef FILTERS_PROFPIPE_PIPELINE_H
#define FILTERS_PROFPIPE_PIPELINE_H

#include "filters/profpipe/command.h"

/* Owns its commands and feeders. A zeroed pipeline is empty. */
struct pipeline {
    struct {
        struct pipeline *items;
        size_t count, capacity;
    } feeders; /* Each becomes an operand of the first stage, which must read them in order. */
    ARRAY(command) stages;
};

void pipeline_spell(struct buffer *out, const struct pipeline *pipeline);

/* Runs at most `jobs` feeders of one pipeline at a time. Returns 0, or the exit status to leave
 * with. The first stage to fail ends the others, so that its message stands alone and no output
 * file is replaced. */
int pipeline_run(struct pipeline *pipeline, size_t jobs);

void pipeline_deinit(struct pipeline *pipeline);

#endif
