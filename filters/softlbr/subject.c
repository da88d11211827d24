#include "filters/softlbr/subject.h"

#include "filters/softlbr/clock.h"
#include "filters/softlbr/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNAL_BASE = 128 };

static _Noreturn void run_when_told(int gate, char **command)
{
    char go;

    if (read(gate, &go, sizeof go) == sizeof go) {
        execvp(command[0], command);
        send(gate, &errno, sizeof errno, MSG_NOSIGNAL);
    }
    _exit(EXIT_CANNOT_RUN);
}

void subject_create(struct subject *subject, char **command)
{
    int ends[2];

    /* Orphans then stay our descendants, where we can find them and Yama lets us trace them. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        fail_errno("cannot start %s", command[0]);
    *subject = (struct subject){.pid = fork(), .command = command, .gate = ends[0]};
    if (subject->pid < 0)
        fail_errno("cannot start %s", command[0]);
    if (subject->pid == 0) {
        close(ends[0]);
        run_when_told(ends[1], command);
    }
    close(ends[1]);
}

void subject_attach(struct subject *subject, pid_t pid)
{
    struct buffer status = {0};

    if (!procfs_read(&status, "%d/status", pid))
        fail("there is no process %d", pid);
    *subject = (struct subject){.pid = (pid_t)procfs_decimal_field(&status, "Tgid")};
    buffer_deinit(&status);
}

/* SIGTSTP is among them so that it never finds us holding a thread. */
static void block_signals(struct subject *subject)
{
    static const int awaited[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,
                                  SIGTERM, SIGUSR1, SIGUSR2, SIGTSTP};
    struct sigaction action;

    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&subject->awaited);
    for (size_t i = 0; i < COUNT_OF(awaited); i++)
        if (sigaction(awaited[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&subject->awaited, awaited[i]);
    sigprocmask(SIG_BLOCK, &subject->awaited, NULL);
}

/* Whoever is at the other end then sees the command close them. */
static void give_up_standard_streams(void)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);

    if (null < 0)
        return;
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    close(null);
}

void subject_start(struct subject *subject)
{
    int error;

    block_signals(subject);
    if (!subject->command)
        return;
    send(subject->gate, "", 1, MSG_NOSIGNAL);
    if (read(subject->gate, &error, sizeof error) == sizeof error) {
        remark("cannot run %s: %s", subject->command[0], strerror(error));
        exit_failed(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
    }
    close(subject->gate);
    give_up_standard_streams();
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

/* A terminal signals the whole process group, but tells only the session's leader of a hang-up. */
static bool has_own_copy(const struct subject *subject, const siginfo_t *info)
{
    if (info->si_code == SI_KERNEL)
        return info->si_signo != SIGHUP || getsid(0) != getpid();
    return info->si_pid == subject->pid;
}

static void suspend(void)
{
    sigset_t stop;

    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    raise(SIGTSTP);
    pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);
}

static void handle_signal(struct subject *subject, const siginfo_t *info)
{
    if (info->si_signo == SIGTSTP)
        suspend();
    else if (!subject->command)
        subject->ended = true;
    else if (!has_own_copy(subject, info))
        kill(subject->pid, info->si_signo);
}

void subject_wait(struct subject *subject, int64_t deadline)
{
    for (;;) {
        siginfo_t info;

        if (subject->command)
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
