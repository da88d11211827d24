#include "filters/softlbr/subject.h"

#include "common/base/array.h"
#include "filters/softlbr/clock.h"
#include "filters/softlbr/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNAL_BASE = 128 };

static void block_signals(struct subject *subject, sigset_t *old_mask)
{
    static const int awaited[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

    sigemptyset(&subject->awaited);
    for (size_t i = 0; i < COUNT_OF(awaited); i++)
        sigaddset(&subject->awaited, awaited[i]);
    sigprocmask(SIG_BLOCK, &subject->awaited, old_mask);
}

void subject_start(struct subject *subject, char **command)
{
    int report[2], error = 0;
    sigset_t old_mask;

    *subject = (struct subject){.is_ours = true};
    block_signals(subject, &old_mask);
    sighandler_t old_disposition = signal(SIGCHLD, SIG_DFL);
    /* Orphans then stay our descendants, where we can find them and Yama lets us trace them. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (pipe2(report, O_CLOEXEC) != 0)
        fail_errno("cannot start %s", command[0]);
    subject->pid = fork();
    if (subject->pid < 0)
        fail_errno("cannot start %s", command[0]);
    if (subject->pid == 0) {
        signal(SIGCHLD, old_disposition);
        sigprocmask(SIG_SETMASK, &old_mask, NULL);
        execvp(command[0], command);
        error = errno;
        _exit(write(report[1], &error, sizeof error) < 0 ? EXIT_FAILURE : EXIT_CANNOT_RUN);
    }
    close(report[1]);
    if (read(report[0], &error, sizeof error) > 0) {
        remark("cannot run %s: %s", command[0], strerror(error));
        exit_failed(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
    }
    close(report[0]);
}

void subject_attach(struct subject *subject, pid_t pid)
{
    struct buffer status = {0};

    if (!procfs_read(&status, "%d/status", pid))
        fail("there is no process %d", pid);
    *subject = (struct subject){.pid = (pid_t)procfs_decimal_field(&status, "Tgid")};
    buffer_deinit(&status);
    block_signals(subject, NULL);
    signal(SIGCHLD, SIG_DFL);
}

static void reap(struct subject *subject)
{
    int status;

    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (pid != subject->pid || WIFSTOPPED(status))
            continue;
        subject->ended = true;
        subject->exit_status =
            WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL_BASE + WTERMSIG(status);
    }
}

static void handle_signal(struct subject *subject, const siginfo_t *info)
{
    /* The terminal signals the whole process group, so the command has its own copy. */
    bool from_terminal = info->si_code == SI_KERNEL;

    if (!subject->is_ours)
        subject->ended = true;
    else if (!from_terminal && info->si_pid != subject->pid)
        kill(subject->pid, info->si_signo);
}

void subject_wait(struct subject *subject, int64_t deadline)
{
    for (;;) {
        siginfo_t info;

        if (subject->is_ours)
            reap(subject);
        if (subject->ended)
            return;
        struct timespec left = timespec_of(deadline - now());
        int number = sigtimedwait(&subject->awaited, &info, &left);
        if (number < 0 && errno == EAGAIN)
            return;
        if (number > 0 && number != SIGCHLD)
            handle_signal(subject, &info);
    }
}
