/* delicate MILLISECONDS [blocked]: computes in many threads, between calls that a careless tracer
 * disturbs. It says what went wrong and exits with 1, or prints "ok". With "blocked", its threads
 * block the signals that do nothing. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : complain(#condition))

enum { TRANSFER = 1 << 20, CHILD_STATUS = 7, KERNEL_MASK_SIZE = 8 };

static atomic_bool finished;
static atomic_long signals_received;
static bool block_everything;
static int pipe_ends[2], socket_ends[2];
static unsigned char pattern[TRANSFER];

static void complain(const char *condition)
{
    printf("not so: %s (errno %d)\n", condition, errno);
    fflush(stdout);
    _exit(1);
}

static uint64_t collatz_steps(uint64_t number)
{
    uint64_t steps = 0;

    for (; number != 1; steps++)
        number = number % 2 ? 3 * number + 1 : number / 2;
    return steps;
}

static void compute(int rounds)
{
    static volatile uint64_t start = 837799;

    errno = EDOM;
    while (rounds--)
        CHECK(collatz_steps(start) == 524);
    CHECK(*(volatile int *)&errno == EDOM);
}

/* The C library would not let us block its own signals. */
static void set_mask(int allowed)
{
    uint64_t mask = block_everything ? ~(1ULL << (SIGCHLD - 1)) : 1ULL << (SIGALRM - 1);

    if (allowed)
        mask &= ~(1ULL << (allowed - 1));
    CHECK(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, KERNEL_MASK_SIZE) == 0);
}

static void wait_for_events(void)
{
    int poller = epoll_create1(EPOLL_CLOEXEC);
    struct epoll_event event;

    compute(50);
    CHECK(epoll_wait(poller, &event, 1, 5) == 0);
    close(poller);
}

static void wait_for_nothing(void)
{
    struct timespec moment = {0, 1000};
    sigset_t none, pending;

    sigemptyset(&none);
    for (int i = 0; i < 50; i++) {
        compute(10);
        CHECK(sigtimedwait(&none, NULL, &moment) < 0 && errno == EAGAIN);
    }
    CHECK(nanosleep(&moment, NULL) == 0);
    sigpending(&pending);
    CHECK(!sigismember(&pending, SIGURG) && !sigismember(&pending, SIGWINCH));
}

static void write_much(void)
{
    struct iovec halves[] = {{pattern, TRANSFER / 2}, {pattern + TRANSFER / 2, TRANSFER / 2}};

    compute(100);
    CHECK(write(pipe_ends[1], pattern, TRANSFER) == TRANSFER);
    CHECK(writev(pipe_ends[1], halves, 2) == TRANSFER);
    CHECK(send(socket_ends[1], pattern, TRANSFER, 0) == TRANSFER);
    CHECK(sendmsg(socket_ends[1], &(struct msghdr){.msg_iov = halves, .msg_iovlen = 2}, 0) ==
          TRANSFER);
}

static void read_much(void)
{
    static unsigned char received[TRANSFER];
    int zero = open("/dev/zero", O_RDONLY | O_CLOEXEC);

    for (int i = 0; i < 2; i++) {
        for (ssize_t done = 0, part; done < TRANSFER; done += part) {
            part = read(pipe_ends[0], received + done, TRANSFER - done);
            CHECK(part > 0);
        }
        CHECK(memcmp(received, pattern, TRANSFER) == 0);
    }
    for (int i = 0; i < 2; i++) {
        CHECK(zero >= 0 && read(zero, received, TRANSFER) == TRANSFER);
        CHECK(recv(socket_ends[0], received, TRANSFER, MSG_WAITALL) == TRANSFER);
        CHECK(memcmp(received, pattern, TRANSFER) == 0);
    }
    close(zero);
}

static void count_signal(int number)
{
    signals_received += number == SIGRTMIN;
}

/* Real-time signals queue, so none may be lost or doubled. */
static void signal_self(void)
{
    long before = signals_received;

    set_mask(SIGRTMIN);
    for (int i = 0; i < 20; i++) {
        compute(2);
        CHECK(pthread_kill(pthread_self(), SIGRTMIN) == 0);
    }
    CHECK(signals_received == before + 20);
    usleep(500);
}

static void take_alarms(void)
{
    set_mask(SIGALRM);
    compute(500);
    usleep(500);
}

static void start_program(void)
{
    pid_t child = fork();
    int status = 0;

    if (child == 0) {
        compute(300);
        execl("/proc/self/exe", "delicate", "child", NULL);
        _exit(1);
    }
    compute(1500);
    CHECK(child > 0 && waitpid(child, &status, WUNTRACED) == child);
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == CHILD_STATUS);
}

static void *compute_briefly(void *unused)
{
    compute(300);
    return unused;
}

static void start_thread(void)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, compute_briefly, NULL) == 0);
    pthread_join(thread, NULL);
    usleep(500);
}

static void *repeat(void *task)
{
    set_mask(0);
    while (!finished || task == (void *)write_much)
        ((void (*)(void))task)();
    return NULL;
}

int main(int argc, char **argv)
{
    void (*const tasks[])(void) = {write_much,  read_much,     wait_for_nothing, wait_for_events,
                                   signal_self, start_program, take_alarms,      start_thread};
    enum { TASKS = sizeof tasks / sizeof *tasks };
    struct sigaction counting = {.sa_handler = count_signal};
    pthread_t threads[TASKS];

    CHECK(argc > 1);
    if (strcmp(argv[1], "child") == 0) {
        compute(300);
        return CHILD_STATUS;
    }
    block_everything = argc > 2;
    for (int i = 0; i < TRANSFER; i++)
        pattern[i] = (unsigned char)(i % 251);
    CHECK(pipe2(pipe_ends, O_CLOEXEC) == 0);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, socket_ends) == 0);
    sigaction(SIGRTMIN, &counting, NULL);
    sigaction(SIGALRM, &counting, NULL);
    set_mask(0);
    for (int i = 0; i < TASKS; i++)
        CHECK(pthread_create(&threads[i], NULL, repeat, (void *)tasks[i]) == 0);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 700}, {0, 700}}, NULL);
    CHECK(usleep(1000 * strtol(argv[1], NULL, 10)) == 0);
    finished = true;
    /* The writer ends with the process. */
    for (int i = 1; i < TASKS; i++)
        pthread_join(threads[i], NULL);
    puts("ok");
}
