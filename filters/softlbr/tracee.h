/* The command that softlbr runs, if there is one, and the signals that end a recording. */
#ifndef FILTERS_SOFTLBR_TRACEE_H
#define FILTERS_SOFTLBR_TRACEE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A zeroed one stands for no command. */
struct tracee {
    char **command; /* Borrowed. */
    pid_t pid;
    int gate;         /* The command's process waits at the other end. */
    bool has_ended;   /* The command has. */
    bool told_to_end; /* A signal has asked for the recording to be finished. */
    int status;       /* As wait gives it. */
};

/* Makes the command's process, which leaves quietly if we fail before tracee_start. Call it
 * before changing anything that a child inherits. With `output_to_stderr`, standard output is
 * ours, and the command's goes to standard error. */
void tracee_create(struct tracee *tracee, char **command, bool output_to_stderr);

/* Exits with 126 or 127, as a shell does, if the command cannot be run. From here on, a failure
 * waits for the command before it exits. */
void tracee_start(struct tracee *tracee);

/* Sleeps at most until the monotonic clock reaches `deadline`, or `output` has room unless it is
 * -1. It passes a signal on to the command, and reaps that and its orphans. */
void tracee_wait(struct tracee *tracee, int64_t deadline, int output);

/* Waits for the command's end, if there is one. */
void tracee_finish(struct tracee *tracee);

#endif
