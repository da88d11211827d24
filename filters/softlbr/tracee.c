#include "filters/softlbr/tracee.h"

#include "common/base/diag.h"
#include "common/base/unfinished.h"
#include "filters/softlbr/ptrace_stops.h"
#include "filters/softlbr/signal_relay.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* Global because exit_failed reads them. */
static struct tracee *running;
static pid_t running_parent;

/* Whoever waits for us is waiting for the command, even if we have failed. */
void exit_failed(int status)
{
    unfinished_remove_all();
    if (running && getpid() == running_parent) {
        if (gettid() != running_parent)
            fail_as_tracer(status);
        tracee_finish(running);
    }
    _exit(status);
}

static _Noreturn void run_when_told(int gate, char **command)
{
    char go;

    if (read(gate, &go, sizeof go) == sizeof go) {
        relay_restore_signals();
        execvp(command[0], command);
        send(gate, &errno, sizeof errno, MSG_NOSIGNAL);
    }
    _exit(EXIT_CANNOT_RUN);
}

void tracee_create(struct tracee *tracee, char **command, bool output_to_stderr)
{
    int ends[2];

    /* Orphans then stay our descendants, where we can find them and Yama lets us trace them. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        fail_errno("cannot start %s", command[0]);
    *tracee = (struct tracee){.pid = fork(), .command = command, .gate = ends[0]};
    if (tracee->pid < 0)
        fail_errno("cannot start %s", command[0]);
    if (tracee->pid == 0) {
        close(ends[0]);
        if (output_to_stderr)
            dup2(STDERR_FILENO, STDOUT_FILENO);
        run_when_told(ends[1], command);
    }
    close(ends[1]);
}

void tracee_start(struct tracee *tracee)
{
    int error;

    close_inherited_descriptors();
    if (!tracee->command)
        return;
    send(tracee->gate, "", 1, MSG_NOSIGNAL);
    if (read(tracee->gate, &error, sizeof error) == sizeof error) {
        remark("cannot run %s: %s", tracee->command[0], strerror(error));
        exit_failed(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
    }
    close(tracee->gate);
    running = tracee;
    running_parent = getpid();
}

static void reap(struct tracee *tracee)
{
    int status;

    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (pid == tracee->pid && !WIFSTOPPED(status)) {
            tracee->has_ended = true;
            tracee->status = status;
        }
    }
}

static void handle_signal(struct tracee *tracee, struct relayed_signal signal)
{
    tracee->told_to_end |= !tracee->command || signal.number == SIGTERM;
    if (!tracee->command || tracee->has_ended || signal.sender == tracee->pid)
        return;
    if (!signal.to_group || getpgid(tracee->pid) != getpgrp())
        kill(tracee->pid, signal.number);
}

void tracee_wait(struct tracee *tracee, int64_t deadline, int output)
{
    bool had_ended = tracee->has_ended;

    /* A wait for a traced thread may have taken the SIGCHLD. */
    reap(tracee);
    if (tracee->has_ended != had_ended)
        return;
    struct relayed_signal signal = relay_wait(deadline, output);
    if (signal.number)
        handle_signal(tracee, signal);
}

void tracee_finish(struct tracee *tracee)
{
    while (tracee->command && !tracee->has_ended)
        tracee_wait(tracee, INT64_MAX, -1);
}
