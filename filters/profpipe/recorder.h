/* The ways to record a program, from the best to the most widely available. */
#ifndef FILTERS_PROFPIPE_RECORDER_H
#define FILTERS_PROFPIPE_RECORDER_H

#include "common/base/cli.h"
#include "filters/profpipe/command.h"

enum recorder_kind { RECORDER_AUTO, RECORDER_HARDWARE, RECORDER_SOFTLBR, RECORDER_TIMER };

/* By enum recorder_kind, and then NULL. */
extern const char *const recorder_names[];

/* The strings are borrowed. */
struct record_request {
    int recorder;         /* An enum recorder_kind. */
    const char *event;    /* For hardware; NULL for the processor's own taken-branch event. */
    char *const *program; /* Ends with NULL; or is NULL, if there are pids. */
    cli_strings pids;
    double seconds, overhead; /* 0 if not given. */
    bool stacks, ignore_status;
};

/* Settles RECORDER_AUTO and the event by trying each in turn, and says what it chose. Fails if none
 * works. */
void recorder_choose(struct record_request *request);

command recorder_command(const struct record_request *request, const char *path);

/* What such a recording holds, as an enum input_content. */
unsigned recorder_content(const struct record_request *request);

/* Runs recorder_command's result. False, after a message, if no profile should be made of it. */
bool recorder_run(const struct record_request *request, command *recording, const char *path);

#endif
