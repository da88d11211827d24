/* scenes NAME [ARGUMENT]: situations that a recorder has to follow. Functions named in_* run for a
 * while, and never_runs does not. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define LOOP(name)                                                                                 \
    APART void name(long count)                                                                    \
    {                                                                                              \
        for (volatile long i = 0; i < count; i++)                                                  \
            __asm__ volatile("# " #name);                                                          \
    }

enum { PAGE = 4096, LEAST_STOPS = 60, LEAST_MILLISECONDS = 150, MOST_MILLISECONDS = 20000 };

LOOP(in_main)
LOOP(in_thread)
LOOP(in_child)
LOOP(in_orphan)
LOOP(in_new_program)
LOOP(in_library)
LOOP(never_runs)

struct usage {
    long milliseconds, stops;
};

/* These threads do not sleep, so a voluntary switch is a stop by the recorder. */
static struct usage usage_since(struct usage start)
{
    struct rusage now;

    getrusage(RUSAGE_THREAD, &now);
    return (struct usage){(now.ru_utime.tv_sec + now.ru_stime.tv_sec) * 1000 +
                              (now.ru_utime.tv_usec + now.ru_stime.tv_usec) / 1000 -
                              start.milliseconds,
                          now.ru_nvcsw - start.stops};
}

/* Repeats a step until the recorder has had many looks at this thread, or evidently never will. */
static void keep_busy(void (*step)(long), long argument, int repeats)
{
    struct usage start = usage_since((struct usage){0}), used;

    do {
        for (int i = 0; i < repeats; i++)
            step(argument);
        used = usage_since(start);
    } while (used.milliseconds <
             (used.stops < LEAST_STOPS ? MOST_MILLISECONDS : LEAST_MILLISECONDS));
}

static void *run_loop(void *loop)
{
    keep_busy((void (*)(long))loop, 1000000, 1);
    return NULL;
}

static void leave_orphan(void)
{
    if (fork() == 0) {
        if (fork() == 0)
            run_loop((void *)in_orphan);
        _exit(0);
    }
}

static void family(const char *library)
{
    pthread_t thread;
    int ends[2];

    if (pipe(ends) != 0)
        exit(1);
    if (fork() == 0) {
        leave_orphan();
        run_loop((void *)in_child);
        execl("/proc/self/exe", "scenes", "new-program", NULL);
        _exit(1);
    }
    close(ends[1]);
    pthread_create(&thread, NULL, run_loop, (void *)in_thread);
    run_loop((void *)in_main);
    run_loop(dlsym(dlopen(library, RTLD_NOW), "in_library"));
    pthread_join(thread, NULL);
    exit((int)read(ends[0], ends, 1));
}

/* The second loop takes about twelve times as long for a round. */
#ifdef __aarch64__
#define FAULT(zero) __asm__ volatile("cbnz %w0, 1f; udf 0; 1:" : : "r"(zero))
#define FAST_LOOP "add w9, w9, 1; add w10, w10, 1; subs %0, %0, 1; b.ne 1b"
#define SLOW_LOOP ".rept 6; mul w9, w9, w9; .endr; subs %0, %0, 1; b.ne 1b"
#define LOOP_REGISTERS "x9", "x10", "cc"
#define JUMP {0x50, 0, 0, 0x58, 0, 2, 0x1f, 0xd6, [15] = 0} /* ldr x16, .+8; br x16 */
#define JUMP_TARGET 8
#define UNSUPPORTED() __asm__ volatile("mrs x9, tpidrro_el0" : : : "x9")
#else
#define FAULT(zero) __asm__ volatile("divl %0" : : "m"(zero) : "eax", "edx")
#define FAST_LOOP "add $1, %%eax; add $1, %%edx; dec %0; jnz 1b"
#define SLOW_LOOP ".rept 4; imul %%eax, %%eax; .endr; dec %0; jnz 1b"
#define LOOP_REGISTERS "eax", "edx"
#define JUMP {0x48, 0xb8, [10] = 0xff, 0xe0} /* movabs, %rax; jmp *%rax */
#define JUMP_TARGET 2
#define UNSUPPORTED() __asm__ volatile("cpuid" : : : "eax", "ebx", "ecx", "edx")
#endif

static sigjmp_buf recovery;
static volatile char *read_only;

static void recover(int number)
{
    siglongjmp(recovery, number);
}

static void fault(long unused)
{
    static volatile int turn, zero;

    if (sigsetjmp(recovery, 1))
        return;
    /* Now and then long enough, on any processor, for the timer to fire between two signals. */
    in_main(turn % 32 ? 100000 : 2000000 + unused);
    if (++turn % 2)
        *read_only = 1;
    else
        FAULT(zero);
    never_runs(1000);
}

static void faults(void)
{
    read_only = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, recover);
    signal(SIGFPE, recover);
    signal(SIGILL, recover);
    keep_busy(fault, 0, 10);
}

static atomic_flag lock;
static atomic_long tally;
static volatile long twins[2][PAGE];

/* The twins are always equal to whoever holds the lock. Everyone changes the tally at will. */
static void guard_twins(long change)
{
    for (int i = 0; i < 10; i++) {
        in_thread(20);
        tally++;
    }
    while (atomic_flag_test_and_set(&lock))
        ;
    if (twins[0][0] != twins[1][0])
        never_runs(1000);
    twins[0][0] += change;
    twins[1][0] += change;
    atomic_flag_clear(&lock);
}

static void *keep_guarding(void *unused)
{
    keep_busy(guard_twins, 1, 1000);
    return unused;
}

static void races(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, keep_guarding, NULL);
    keep_guarding(NULL);
    pthread_join(thread, NULL);
}

/* Generated code at one address, which calls first one function and then another. */
static void generated(void)
{
    unsigned char *code =
        /* NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec) */
        mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void (*const targets[])(long) = {in_main, in_child};

    for (int i = 0; i < 2; i++) {
        unsigned char jump[] = JUMP;

        memcpy(jump + JUMP_TARGET, (const void *)&targets[i], sizeof *targets);
        memcpy(code, jump, sizeof jump);
        __builtin___clear_cache((char *)code, (char *)code + sizeof jump);
        keep_busy((void (*)(long))code, 5, 100000);
    }
}

APART static void in_fast_loop(long count)
{
    __asm__ volatile(".p2align 6; 1:" FAST_LOOP : "+r"(count) : : LOOP_REGISTERS);
}

APART static void in_slow_loop(long count)
{
    __asm__ volatile(".p2align 6; 1:" SLOW_LOOP : "+r"(count) : : LOOP_REGISTERS);
}

static void two_speeds(long count)
{
    in_fast_loop(10 * count);
    in_slow_loop(count);
}

static void call_and_read_clock(long count)
{
    struct timespec time;

    in_main(count);
    getppid();
    clock_gettime(CLOCK_MONOTONIC, &time);
}

static void meet_unsupported(long count)
{
    in_main(count);
    UNSUPPORTED();
}

static void *exec_again(void *unused)
{
    execl("/proc/self/exe", "scenes", "new-program", NULL);
    return unused;
}

/* The new program gets the leader's id, but the other thread's smaller scheduler totals. */
static void exec_from_thread(void)
{
    pthread_t thread;

    run_loop((void *)in_main);
    pthread_create(&thread, NULL, exec_again, NULL);
    pthread_join(thread, NULL);
}

enum { STORES_PER_PAGE = 8 };

/* The faults take most of the time, and the loop that causes them has 1% of the branches. */
APART void in_fresh_pages(long pages)
{
    volatile char *memory =
        mmap(NULL, pages * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    for (volatile long i = 0; i < pages * STORES_PER_PAGE; i++)
        memory[i * (PAGE / STORES_PER_PAGE)] = 1;
    munmap((void *)memory, pages * PAGE);
}

static void touch_and_compute(long pages)
{
    in_fresh_pages(pages);
    in_main(99 * pages * STORES_PER_PAGE);
}

/* Any call but read, write and exit now kills the process. */
static void confined(long rounds)
{
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0)
        exit(77);
    in_main(rounds);
    syscall(SYS_exit, 0);
}

int main(int argc, char **argv)
{
    const char *scene = argc > 1 ? argv[1] : "";

    if (strcmp(scene, "family") == 0)
        family(argv[2]);
    else if (strcmp(scene, "new-program") == 0)
        run_loop((void *)in_new_program);
    else if (strcmp(scene, "exec-from-thread") == 0)
        exec_from_thread();
    else if (strcmp(scene, "calls") == 0)
        keep_busy(call_and_read_clock, 3, 10000);
    else if (strcmp(scene, "unsupported") == 0)
        keep_busy(meet_unsupported, 1000, 100);
    else if (strcmp(scene, "faults") == 0)
        faults();
    else if (strcmp(scene, "races") == 0)
        races();
    else if (strcmp(scene, "generated") == 0)
        generated();
    else if (strcmp(scene, "two-speeds") == 0)
        for (int i = 0; i < 3; i++)
            keep_busy(two_speeds, 200000, 1);
    else if (strcmp(scene, "fresh-pages") == 0)
        for (int i = 0; i < 10; i++)
            keep_busy(touch_and_compute, 400, 1);
    else if (strcmp(scene, "confined") == 0)
        confined(strtol(argv[2], NULL, 10));
    else
        return 2;
}
