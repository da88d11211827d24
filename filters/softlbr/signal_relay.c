#include "filters/softlbr/signal_relay.h"

#include "common/base/unfinished.h"
#include "filters/softlbr/clock.h"
#include "filters/softlbr/procfs.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* timeout(1) signals its child first, and then the group. */
#define WAIT_FOR_COPY (100 * MILLISECOND)
#define COPY_LIFETIME (2 * SECOND)

enum { EXIT_SIGNAL_BASE = 128 };

/* Global, like the signal settings that it is about. */
static struct {
    sigset_t original_mask;
    struct sigaction original_child_action;
    bool has_command;
    int messages, own_signals; /* The tracer's end of the pipe, and its signalfd. */
    struct {
        pid_t sender;
        int64_t time;
    } copies[NSIG]; /* The last of each signal that the tracer got itself. */
} relay;

/* Those that softlbr was told to ignore stay ignored. */
static sigset_t handled_signals(void)
{
    static const int handled[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,
                                  SIGTERM, SIGUSR1, SIGUSR2, SIGTSTP};
    struct sigaction action;
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(handled); i++)
        if (sigaction(handled[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&set, handled[i]);
    return set;
}

static void take_default_action(int number)
{
    sigset_t only;

    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, &only, NULL);
}

/* A shell leaves its loop only if the command died of the Ctrl-C that both of them got. */
static _Noreturn void exit_like(int status, bool may_die_of_interrupt)
{
    if (WIFEXITED(status))
        exit(WEXITSTATUS(status));
    if (WTERMSIG(status) == SIGINT && may_die_of_interrupt)
        take_default_action(SIGINT);
    exit(EXIT_SIGNAL_BASE + WTERMSIG(status));
}

void relay_exit_like(int status)
{
    exit_like(status, true);
}

static void tell_tracer(int messages, int number, pid_t sender)
{
    struct relayed_signal message = {.number = number, .sender = sender};

    /* It fails only if the tracer has ended, or has thousands of signals to catch up on. */
    (void)!write(messages, &message, sizeof message);
}

static _Noreturn void run_relay(pid_t tracer, int messages, const sigset_t *handled)
{
    bool interrupted = false;
    siginfo_t info;
    int status;

    signal(SIGPIPE, SIG_IGN);
    sigprocmask(SIG_SETMASK, handled, NULL);
    close_inherited_descriptors();
    while (waitpid(tracer, &status, WNOHANG) != tracer) {
        int number = sigwaitinfo(handled, &info);

        if (number <= 0 || number == SIGCHLD)
            continue;
        interrupted |= number == SIGINT;
        tell_tracer(messages, number, info.si_pid);
        if (number == SIGTSTP) {
            take_default_action(SIGTSTP);
            tell_tracer(messages, SIGCONT, 0);
        }
    }
    if (WIFSIGNALED(status) && WTERMSIG(status) != SIGINT)
        fail("the tracer was ended by signal %d (%s)", WTERMSIG(status),
             strsignal(WTERMSIG(status)));
    exit_like(status, interrupted);
}

void relay_start(bool has_command)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    sigset_t blocked;
    int ends[2];

    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &relay.original_child_action);
    sigset_t handled = handled_signals();
    sigfillset(&blocked);
    sigprocmask(SIG_BLOCK, &blocked, &relay.original_mask);
    pid_t tracer = pipe2(ends, O_CLOEXEC | O_NONBLOCK) == 0 ? fork() : -1;
    if (tracer < 0)
        fail_errno("cannot start the tracer");
    close(ends[tracer ? 0 : 1]);
    if (tracer)
        run_relay(tracer, ends[1], &handled);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&blocked, faults[i]);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    /* Then `pkill softlbr` is not taken for a signal to the group. */
    prctl(PR_SET_NAME, "lbr-tracer");
    if (!has_command)
        setpgid(0, 0);
    relay.has_command = has_command;
    relay.messages = ends[0];
    relay.own_signals = signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK);
    if (relay.own_signals < 0)
        fail_errno("cannot receive signals");
}

void relay_restore_signals(void)
{
    sigaction(SIGCHLD, &relay.original_child_action, NULL);
    sigprocmask(SIG_SETMASK, &relay.original_mask, NULL);
}

/* All of our own descriptors close on exec, and none that we inherited can. */
static void close_if_inherited(int fd, void *unused)
{
    (void)unused;
    if (fd > STDERR_FILENO && !(fcntl(fd, F_GETFD) & FD_CLOEXEC))
        close(fd);
}

void close_inherited_descriptors(void)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);

    procfs_each_number(close_if_inherited, NULL, "self/fd");
    if (null < 0)
        return;
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    close(null);
}

static void sleep_until(int64_t deadline, struct pollfd *events, nfds_t count)
{
    struct timespec left = timespec_of(deadline - now());

    ppoll(events, count, &left, NULL);
}

/* Returns the last one that asks for something, or 0. */
static int take_own_signals(void)
{
    struct signalfd_siginfo info;
    int last = 0;

    while (read(relay.own_signals, &info, sizeof info) == sizeof info) {
        relay.copies[info.ssi_signo].sender = (pid_t)info.ssi_pid;
        relay.copies[info.ssi_signo].time = now();
        if (info.ssi_signo != SIGCHLD && info.ssi_signo != SIGTSTP)
            last = (int)info.ssi_signo;
    }
    return last;
}

static bool gets_own_copy(struct relayed_signal message)
{
    for (int64_t deadline = now() + WAIT_FOR_COPY;;) {
        bool is_late = now() >= deadline;

        take_own_signals();
        if (relay.copies[message.number].time &&
            relay.copies[message.number].sender == message.sender &&
            now() - relay.copies[message.number].time < COPY_LIFETIME)
            return true;
        if (is_late)
            return false;
        sleep_until(deadline, &(struct pollfd){.fd = relay.own_signals, .events = POLLIN}, 1);
    }
}

static struct relayed_signal take_message(void)
{
    struct relayed_signal message = {0};

    for (;;) {
        if (read(relay.messages, &message, sizeof message) == 0) {
            unfinished_remove_all();
            _exit(EXIT_FAILURE);
        }
        if (message.number != SIGTSTP)
            break;
        poll(&(struct pollfd){.fd = relay.messages, .events = POLLIN}, 1, -1);
    }
    if (!message.number || message.number == SIGCONT)
        return (struct relayed_signal){0};
    message.to_group = relay.has_command && gets_own_copy(message);
    return message;
}

struct relayed_signal relay_wait(int64_t deadline, int output)
{
    struct pollfd events[] = {{.fd = relay.messages, .events = POLLIN},
                              {.fd = relay.own_signals, .events = POLLIN},
                              {.fd = output, .events = POLLOUT}};

    sleep_until(deadline, events, COUNT_OF(events));
    int own = events[1].revents ? take_own_signals() : 0;
    if (own && !relay.has_command)
        return (struct relayed_signal){.number = own};
    return events[0].revents ? take_message() : (struct relayed_signal){0};
}

bool relay_has_signal(void)
{
    struct pollfd event = {.fd = relay.messages, .events = POLLIN};

    return poll(&event, 1, 0) > 0 && event.revents & POLLIN;
}
