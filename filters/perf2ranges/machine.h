/* The recorded machine at one moment: its threads, and what they and the kernel have mapped. */
#ifndef FILTERS_PERF2RANGES_MACHINE_H
#define FILTERS_PERF2RANGES_MACHINE_H

#include "common/base/table.h"
#include "filters/perf2ranges/address_space.h"
#include "filters/perf2ranges/binaries.h"

#define NO_PID UINT32_MAX

enum { COMMAND_SIZE = 16 };

struct task_id {
    uint32_t pid, tid;
};

/* A thread. The one whose tid is the pid also stands for the process. */
struct perf_task {
    uint32_t key; /* tid */
    uint32_t pid;
    char command[COMMAND_SIZE];
    bool alive;
    uint32_t threads;            /* Of the process, alive. */
    struct address_space *space; /* Of the process; owned. */
};

struct perf_machine {
    struct binaries binaries;
    struct table tasks;
    struct address_space *kernel;
};

/* An executable mapping, as perf records it. */
struct mmap_event {
    struct task_id task;
    bool in_kernel;
    uint64_t start, size, offset;
    struct text path;
    struct perf_build_id id;
};

void machine_init(struct perf_machine *machine);
void machine_deinit(struct perf_machine *machine);

/* Returns what it has mapped. */
struct perf_mapping machine_map(struct perf_machine *machine, const struct mmap_event *event);
void machine_fork(struct perf_machine *machine, struct task_id child, struct task_id parent,
                  bool inherit_mappings);
void machine_rename(struct perf_machine *machine, struct task_id id, struct text command,
                    bool exec);
void machine_exit(struct perf_machine *machine, struct task_id id);

/* NULL if never seen. Valid until the machine changes. */
const struct perf_task *machine_task(const struct perf_machine *machine, uint32_t tid);

/* Whether the mapping is memory without a file, whose addresses stay as they are. */
bool is_anonymous(struct text path);

#endif
