/* One line of progress on standard error, only if that is a terminal and the work has already
 * taken a second. */
#ifndef COMMON_BASE_PROGRESS_H
#define COMMON_BASE_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

struct progress {
    const char *unit; /* Borrowed, such as "functions". */
    uint64_t total;   /* 0 if unknown. */
    double next_time;
    bool wanted, shown;
};

void progress_start(struct progress *progress, const char *unit, uint64_t total);
/* Costs one look at the clock on a terminal, and nothing elsewhere. */
void progress_update(struct progress *progress, uint64_t done);
/* Erases the line. */
void progress_finish(struct progress *progress);

#endif
