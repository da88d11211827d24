/* The threads of a process and its descendants, found by polling /proc. Nothing stays attached to
 * them, so they fork, exec and take signals exactly as they would alone. */
#ifndef FILTERS_SOFTLBR_TASKS_H
#define FILTERS_SOFTLBR_TASKS_H

#include "filters/softlbr/maps.h"

enum { THREAD_NAME_SIZE = 16 };

enum thread_file {
    FILE_STAT,
    FILE_STATUS,
    FILE_SCHEDSTAT,
    FILE_CHILDREN,
    FILE_TIMER, /* Not in /proc: halt.c opens it. */
    THREAD_FILES
};

struct process {
    pid_t pid;
    size_t thread_count; /* That are known. It is freed with the last of them. */
    bool has_had_children;
    uint64_t looks;      /* At what its threads were doing. */
    bool sleeps_lightly; /* A thread has been seen in a fragile system call. */
    struct maps maps;
    uint64_t announced_hash;   /* The maps' code_hash, when they were last written out. */
    ARRAY(uint64_t) announced; /* A hash of each mapping written then, sorted. */
};

struct thread {
    pid_t tid;
    struct process *process;
    char name[THREAD_NAME_SIZE];
    bool name_announced;
    bool is_parent;          /* It has children, or had one lately and so may well make another. */
    int64_t child_seen;      /* When it last had one. */
    int files[THREAD_FILES]; /* Owned; -1 while closed, as they are in a quiet thread. */
    uint64_t timer_total;    /* The last reading of its timer. */

    uint64_t birth, cpu_ticks; /* As of the last visit. The birth tells a reused id apart. */
    int64_t visited;
    unsigned quiet_visits;

    uint64_t ran, waited; /* The scheduler's totals, when cpu_share was worked out. */
    double cpu_share;     /* Of the time that it is runnable. */
};

struct tasks {
    ARRAY(struct thread *) threads; /* By id. */
    bool adopts;                    /* Whether our own children are followed. */
    pid_t last_busy, last_quiet;    /* Where the two rounds of visits have got to. */

    int64_t previous_time;
    double cpu_share; /* The first guess for a new thread. */
    pid_t own_pid;
    int own_children; /* Owned. */
    struct buffer scratch;
};

/* A runnable thread, and the processor time that a sample of it stands for. */
struct pick {
    struct thread *thread; /* NULL if none is runnable. Valid until the next poll. */
    double nanoseconds;
};

/* Follows `pid` and its descendants. With `adopts`, our own children are among those. */
void tasks_init(struct tasks *tasks, pid_t pid, bool adopts);
void tasks_deinit(struct tasks *tasks);

/* Visits a bounded number of threads, and picks one at random. The time starts from 0, and must
 * grow with each call. */
struct pick tasks_poll(struct tasks *tasks, int64_t time);

/* Whether the thread has a child at this moment. */
bool thread_has_children(struct thread *thread, struct buffer *list);

/* Whether its process has other threads, even ones that were started since the last poll. */
bool thread_has_siblings(struct thread *thread, struct buffer *scratch);

/* Whether it has had a child lately, or is too new in a new process for us to know its habits. */
bool thread_may_be_forking(const struct thread *thread);

/* Whether another thread of its process might be asleep in a fragile system call. */
bool thread_may_have_light_sleeper(const struct thread *thread);

/* Reads one of the thread's files in /proc. */
bool thread_read(struct thread *thread, enum thread_file file, struct buffer *contents);

#endif
