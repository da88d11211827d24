/* softlbr is two processes. The one that the user started, the relay, only passes its signals to a
 * child, the tracer, and ends as that does. So stopping or killing softlbr never finds it holding a
 * thread. And as both are in the command's process group, the tracer can tell a signal that was
 * sent to the group, of which the command has its own copy, from one for softlbr alone. */
#ifndef FILTERS_SOFTLBR_SIGNAL_RELAY_H
#define FILTERS_SOFTLBR_SIGNAL_RELAY_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct relayed_signal {
    int number; /* 0 for none. */
    pid_t sender;
    bool to_group;
};

/* Returns in the tracer, with every signal blocked. Without a command, that leaves the group. */
void relay_start(bool has_command);

/* In the command's process: puts back the signal settings that softlbr was started with. */
void relay_restore_signals(void);

/* Closes the descriptors that softlbr was started with, except for standard error, so that whoever
 * is at their other end sees the command close them. */
void close_inherited_descriptors(void);

/* Sleeps until the deadline, a signal, a change in a child, or room in `output` unless that is -1.
 * It sleeps on while the relay is suspended, and exits if that has been killed. */
struct relayed_signal relay_wait(int64_t deadline, int output);

/* Whether a signal is waiting. */
bool relay_has_signal(void);

/* Ends the tracer as a process with this wait status ended. */
_Noreturn void relay_exit_like(int status);

#endif
