#include "common/base/progress.h"

#include "common/base/count.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define ERASE_TO_END "\033[K"

static const double first_delay = 1, interval = 0.25;

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void progress_start(struct progress *progress, const char *unit, uint64_t total)
{
    *progress = (struct progress){.unit = unit,
                                  .total = total,
                                  .next_time = now() + first_delay,
                                  .wanted = isatty(STDERR_FILENO)};
}

void progress_update(struct progress *progress, uint64_t done)
{
    char share[32] = "";

    if (!progress->wanted || now() < progress->next_time)
        return;
    if (progress->total)
        snprintf(share, sizeof share, " (%.0f%%)", 100 * count_share(done, progress->total));
    /* The cursor goes back to the margin, so that any message starts there. */
    fprintf(stderr, "%s: %" PRIu64 " %s%s" ERASE_TO_END "\r", program_invocation_short_name, done,
            progress->unit, share);
    progress->next_time = now() + interval;
    progress->shown = true;
}

void progress_finish(struct progress *progress)
{
    if (progress->shown)
        fputs(ERASE_TO_END, stderr);
    progress->shown = false;
}
