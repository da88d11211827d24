/* Stages joined by pipes. The first may read side pipelines, as with bash's <(...). */
#ifndef FILTERS_PROFPIPE_PIPELINE_H
#define FILTERS_PROFPIPE_PIPELINE_H

#include "filters/profpipe/command.h"

typedef ARRAY(command) stages;

/* Owns its commands. A zeroed pipeline is empty. */
struct pipeline {
    ARRAY(stages) feeders; /* Each becomes an operand of the first stage. */
    stages main;
};

void pipeline_spell(struct buffer *out, const struct pipeline *pipeline);

/* Returns 0, or the exit status to leave with. The first stage to fail ends the others, so that
 * its message stands alone and no output file is replaced. */
int pipeline_run(struct pipeline *pipeline);

void pipeline_deinit(struct pipeline *pipeline);

#endif
