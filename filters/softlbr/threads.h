/* The threads of a process and its descendants, found by polling /proc. Nothing stays attached to
 * them, so they fork, exec and take signals exactly as they would alone. */
#ifndef FILTERS_SOFTLBR_THREADS_H
#define FILTERS_SOFTLBR_THREADS_H

#include "filters/softlbr/process_memory.h"
#include "filters/softlbr/user_timer.h"

enum { THREAD_NAME_SIZE = 16 };

enum thread_file { FILE_STAT, FILE_STATUS, FILE_SCHEDSTAT, FILE_CHILDREN, THREAD_FILES };

struct traced_process {
    pid_t pid;
    size_t thread_count; /* That are known. It is freed with the last of them. */
    bool has_had_children;
    uint64_t looks;        /* At what its threads were doing. */
    bool has_fragile_call; /* A thread has been seen in a fragile system call. */
    struct process_memory memory;
};

struct traced_thread {
    pid_t tid;
    struct traced_process *process;
    char name[THREAD_NAME_SIZE];
    uint64_t named_in;        /* The number of the last recording that was told the name. */
    bool is_parent;           /* It has children, or had one lately and so may well make another. */
    int64_t child_seen;       /* When it last had one. */
    int files[THREAD_FILES];  /* Owned; -1 while closed, as they are in a quiet thread. */
    struct user_timer timer;  /* Likewise. */
    unsigned late_ticks;      /* Of the timer, in a row; see stop_thread.c. */
    bool blocks_timer_signal; /* It has been seen to. */
    bool was_in_call;         /* A stop has had to repair one. */

    uint64_t birth, user_total,
        system_total; /* As of the last visit. The birth tells a reused id apart. */
    int processor;
    int64_t visited, look_counted;
    unsigned quiet_visits;

    uint64_t ran, waited;         /* The scheduler's totals, when cpu_share was worked out. */
    double cpu_share;             /* Of the time that it is runnable. */
    double user_ticks, all_ticks; /* Of processor time lately. Old ones fade. */
    double user_share;            /* The one over the other. */
    double modelled_user_share;   /* The mean over its bursts; see burst.c. */
};

enum own_process { OWN_RELAY, OWN_TRACER, OWN_EMULATOR, OWN_PROCESSES };

struct thread_set {
    ARRAY(struct traced_thread *) by_id;
    bool adopts;                 /* Whether our own children are followed. */
    pid_t last_busy, last_quiet; /* Where the two rounds of visits have got to. */

    int64_t previous_time;
    double cpu_share;         /* The first guess for a new thread. */
    pid_t own[OWN_PROCESSES]; /* These are never followed. */
    int own_children;         /* Owned. */
    struct buffer scratch;
};

/* A runnable thread, and the processor time that a sample of it stands for. */
struct thread_pick {
    struct traced_thread *thread; /* NULL if none is runnable. Valid until the next poll. */
    double nanoseconds;
};

/* With `adopts`, our own children are followed. */
void threads_init(struct thread_set *set, bool adopts);
void threads_deinit(struct thread_set *set);

/* Follows it and its descendants, unless it is known already. */
void threads_add_process(struct thread_set *set, pid_t pid);

/* Visits a bounded number of threads, and picks one at random. The time starts from 0, and must
 * grow with each call. */
struct thread_pick threads_poll(struct thread_set *set, int64_t time);

/* Whether the thread has a child at this moment. */
bool thread_has_children(struct traced_thread *thread, struct buffer *list);

/* Whether it has had a child lately, or is too new in a new process for us to know its habits. */
bool thread_may_be_forking(const struct traced_thread *thread);

/* Whether another thread of its process might be asleep in a fragile system call. */
bool thread_may_have_fragile_sibling(const struct traced_thread *thread);

/* Reads one of the thread's files in /proc. */
bool thread_read(struct traced_thread *thread, enum thread_file file, struct buffer *contents);

#endif
