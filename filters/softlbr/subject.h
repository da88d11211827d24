/* The process being recorded: a command that we start, or one that was running already. */
#ifndef FILTERS_SOFTLBR_SUBJECT_H
#define FILTERS_SOFTLBR_SUBJECT_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

struct subject {
    pid_t pid;
    char **command;   /* Borrowed; NULL if the process is not ours. */
    int gate;         /* The command's process waits at the other end. */
    bool ended;       /* Or, if it is not ours, a signal has asked us to finish. */
    int exit_status;  /* In the shell's form; 0 if it is not ours. */
    sigset_t awaited; /* Blocked, in every thread that we start. */
};

/* Makes the command's process, which leaves quietly if we fail before subject_start. Call it
 * before changing anything that a child inherits. */
void subject_create(struct subject *subject, char **command);
void subject_attach(struct subject *subject, pid_t pid);

/* Exits with 126 or 127, as a shell does, if the command cannot be run. */
void subject_start(struct subject *subject);

/* Sleeps until the monotonic clock reaches `deadline`, or the subject has ended. Meanwhile it
 * passes signals on to a command, and reaps its orphans. */
void subject_wait(struct subject *subject, int64_t deadline);

#endif
