/* The ways to record a command, from the best to the most widely available. */
#ifndef FILTERS_PROFPIPE_RECORDER_H
#define FILTERS_PROFPIPE_RECORDER_H

#include "filters/profpipe/command.h"

enum recorder { RECORDER_AUTO, RECORDER_HARDWARE, RECORDER_SOFTLBR, RECORDER_TIMER };

/* By enum recorder, and then NULL. */
extern const char *const recorder_names[];

/* Settles RECORDER_AUTO by trying each in turn, and says which it is. Fails if none works. */
enum recorder recorder_choose(enum recorder wanted);

/* `program` ends with NULL. */
command recorder_command(enum recorder recorder, bool stacks, const char *path,
                         char *const *program);

/* What a recording made that way holds, as an enum content. */
unsigned recorder_content(enum recorder recorder, bool stacks);

#endif
