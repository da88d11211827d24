/* hazards NAME MILLISECONDS [ARGUMENT]: programs that a recorder harms unless it takes special
 * care. Each computes for that long, says what went wrong and exits with 1, or prints "ok". */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : complain(#condition))

enum { PAGE = 4096, TRANSFER = 1 << 20, MAX_PAUSES = 1 << 16 };

static double deadline;
static const char *argument = "";

static void complain(const char *condition)
{
    printf("not so: %s (errno %d)\n", condition, errno);
    fflush(stdout);
    _exit(1);
}

static double milliseconds(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static bool goes_on(void)
{
    return milliseconds() < deadline;
}

__attribute__((noinline)) static void compute(long rounds)
{
    for (volatile long i = 0; i < rounds; i++)
        ;
}

static void *sleep_for_ever(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void start_thread(void *(*function)(void *))
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, function, NULL) == 0);
}

/* Blocks every signal now and then, and waits for any. Nobody sends one. */
static void wait_for_signals(void)
{
    sigset_t all;

    sigfillset(&all);
    if (*argument)
        start_thread(sleep_for_ever);
    while (goes_on()) {
        compute(50000);
        pthread_sigmask(SIG_BLOCK, &all, NULL);
        compute(50000);
        CHECK(sigtimedwait(&all, NULL, &(struct timespec){0, 1000}) < 0 && errno == EAGAIN);
        pthread_sigmask(SIG_UNBLOCK, &all, NULL);
    }
}

/* With no room to queue a real-time signal, a timer sends SIGIO, which kills. */
static void forbid_queued_signals(void)
{
    struct rlimit limit;

    start_thread(sleep_for_ever);
    CHECK(getrlimit(RLIMIT_SIGPENDING, &limit) == 0);
    for (int turn = 0; goes_on(); turn++) {
        limit.rlim_cur = turn % 2 ? 0 : limit.rlim_max;
        CHECK(setrlimit(RLIMIT_SIGPENDING, &limit) == 0);
        compute(200000);
    }
}

/* The kernel resumes an interrupted sleep with restart_syscall. */
static void sleep_under_filter(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_restart_syscall, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };

    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter}) == 0);
    while (goes_on()) {
        compute(30000);
        CHECK(usleep(10) == 0);
    }
}

/* On a socket with a timeout, any of these fails with EINTR if it is woken for nothing. */
static void *wait_on_socket(void *unused)
{
    bool accepts = strcmp(argument, "accept") == 0;
    int ends[2];
    char byte;

    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    if (accepts) {
        ends[0] = socket(AF_UNIX, SOCK_STREAM, 0);
        CHECK(ends[0] >= 0 &&
              bind(ends[0], &(struct sockaddr){.sa_family = AF_UNIX}, sizeof(sa_family_t)) == 0 &&
              listen(ends[0], 1) == 0);
    }
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 50000},
               sizeof(struct timeval));
    for (;;)
        CHECK((accepts ? accept(ends[0], NULL, NULL) : read(ends[0], &byte, 1)) < 0 &&
              errno == EAGAIN);
    return unused;
}

static void fork_beside_socket(void)
{
    start_thread(wait_on_socket);
    while (goes_on()) {
        pid_t child = fork();

        if (child == 0)
            _exit(usleep(1000));
        compute(3000000);
        CHECK(waitpid(child, NULL, 0) == child);
    }
}

/* Large transfers between single threads, which get no signal from the timer. */
static void transfer(void)
{
    static unsigned char sent[TRANSFER], received[TRANSFER];
    struct iovec out[] = {{sent, 1000}, {sent + 1000, TRANSFER - 1000}};
    struct iovec in[] = {{received, TRANSFER - 1000}, {received + TRANSFER - 1000, 1000}};
    int ends[2], status, zero = open("/dev/zero", O_RDONLY);

    for (int i = 0; i < TRANSFER; i++)
        sent[i] = (unsigned char)(i % 251);
    CHECK(zero >= 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    if (fork() == 0) {
        close(ends[0]);
        for (ssize_t size;
             (size = recvmsg(ends[1], &(struct msghdr){.msg_iov = in, .msg_iovlen = 2},
                             MSG_WAITALL));) {
            CHECK(size == TRANSFER && memcmp(sent, received, TRANSFER) == 0);
            CHECK(readv(zero, in, 2) == TRANSFER);
            compute(30000);
        }
        _exit(0);
    }
    close(ends[1]);
    while (goes_on()) {
        compute(30000);
        CHECK(write(ends[0], sent, TRANSFER) == TRANSFER);
        compute(30000);
        CHECK(writev(ends[0], out, 2) == TRANSFER);
    }
    close(ends[0]);
    CHECK(wait(&status) > 0 && status == 0);
}

static atomic_int signals_received;

static void count_signal(int number)
{
    signals_received += number != 0;
}

/* Each wait must end with one signal. A thread that returns from the handler can look like one
 * whose call the recorder has cut short. */
static void wait_for_alarms(void)
{
    int poller = epoll_create1(0);
    sigset_t alarm, none;

    sigemptyset(&none);
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    sigprocmask(SIG_BLOCK, &alarm, NULL);
    signal(SIGALRM, count_signal);
    for (int waits = 1; goes_on(); waits++) {
        compute(waits % 16 ? 10 : 20000);
        ualarm(1 + waits % 50, 0);
        CHECK(epoll_pwait(poller, &(struct epoll_event){0}, 1, -1, &none) < 0 && errno == EINTR);
        CHECK(signals_received == waits);
    }
}

/* Says when it is ready, and then must get one SIGTERM. */
static void count_signals(void)
{
    double duration = deadline - milliseconds();

    signal(SIGTERM, count_signal);
    puts("ready");
    fflush(stdout);
    for (deadline += 60000; !signals_received && goes_on();)
        compute(10000);
    for (deadline = milliseconds() + duration; goes_on();)
        compute(10000);
    CHECK(signals_received == 1);
}

/* What the emulator runs must have no effect: each store and each call happens once. */
static void count_effects(void)
{
    int fd = memfd_create("effects", 0);
    long rounds = 0;

    CHECK(fd >= 0 && ftruncate(fd, PAGE) == 0);
    atomic_long *shared = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    for (; goes_on(); rounds++) {
        for (int i = 0; i < 1000; i++)
            ++*shared;
        lseek(fd, 1, SEEK_CUR);
    }
    CHECK(*shared == 1000 * rounds && lseek(fd, 0, SEEK_CUR) == rounds);
}

static long voluntary_switches(void)
{
    struct rusage usage;

    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

static int compare_times(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

/* With ARGUMENT more mappings, prints the number of stops, and the median and 99th percentile of
 * their length in milliseconds. It never sleeps, so a voluntary switch is a stop. */
static void time_pauses(void)
{
    static double pauses[MAX_PAUSES];
    size_t count = 0;

    for (long left = strtol(argument, NULL, 10); left > 0; left--)
        CHECK(mmap(NULL, PAGE, left % 2 ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
                   0) != MAP_FAILED);
    long switches = voluntary_switches();
    double last = milliseconds(), time;
    while ((time = milliseconds()) < deadline) {
        if (time - last > 0.05 && voluntary_switches() > switches && count < MAX_PAUSES) {
            switches = voluntary_switches();
            pauses[count++] = time - last;
        }
        last = time;
        compute(5000);
    }
    qsort(pauses, count, sizeof *pauses, compare_times);
    printf("%zu %.3f %.3f\n", count, pauses[count / 2], pauses[count * 99 / 100]);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } hazards[] = {
        {"sigwait", wait_for_signals},   {"signal-queue", forbid_queued_signals},
        {"seccomp", sleep_under_filter}, {"fork", fork_beside_socket},
        {"transfer", transfer},          {"count-signals", count_signals},
        {"effects", count_effects},      {"pauses", time_pauses},
        {"alarms", wait_for_alarms},
    };

    CHECK(argc > 2);
    deadline = milliseconds() + strtod(argv[2], NULL);
    if (argc > 3)
        argument = argv[3];
    for (size_t i = 0; i < sizeof hazards / sizeof *hazards; i++) {
        if (strcmp(argv[1], hazards[i].name) == 0) {
            hazards[i].run();
            puts("ok");
            return 0;
        }
    }
    return 2;
}
