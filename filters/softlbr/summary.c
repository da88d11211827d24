#include "filters/softlbr/summary.h"

#include <inttypes.h>

enum { PERCENT_WORTH_A_REMARK = 10, MISSES_WORTH_A_REMARK = 10 };

static const char *const explanations[MISS_REASONS] = {
    [MISS_REFUSED] = "was in a process that could not be recorded: ",
    [MISS_HAS_CHILDREN] = "was in threads left alone because they have children; to record those, "
                          "make the program catch SIGCHLD",
    [MISS_CHECKS_LEAKS] = "was in a process left alone because LeakSanitizer needs to trace it; to "
                          "record that, set ASAN_OPTIONS=detect_leaks=0",
    [MISS_FOREIGN] = "was in 32-bit code, which cannot be recorded",
    [MISS_TOO_SHORT] = "gave bursts too short for a sample: they ended at a fault, an instruction "
                       "that cannot be emulated, or a system call that could not be followed",
    [MISS_EMULATOR_FAILED] = "was lost because the emulator failed or did not answer",
    [MISS_BACKED_UP] = "was not recorded because the reader of the pipe fell behind",
};

static void report_misses(struct attempt_counts *counts, enum miss_reason reason, bool has_samples)
{
    uint64_t misses = counts->misses[reason];
    int percent = misses ? (int)(100 * misses / counts->attempts) : 0;

    /* A few may be chance, unless they are all that there was. */
    if (counts->reported[reason] || percent < PERCENT_WORTH_A_REMARK ||
        (misses < MISSES_WORTH_A_REMARK && (has_samples || reason == MISS_TOO_SHORT)))
        return;
    counts->reported[reason] = true;
    remark("%d%% of the time %s%s", percent, explanations[reason],
           reason == MISS_REFUSED ? counts->refusal : "");
}

void summarize(struct attempt_counts *counts, const struct recording_output *output)
{
    const char *name = output->writer.to_pipe ? "standard output" : output->path;
    bool is_explained = false;

    for (int reason = 0; reason < MISS_REASONS; reason++) {
        report_misses(counts, reason, output->samples);
        is_explained |= counts->reported[reason];
    }
    if (output->samples && !output->options->quiet)
        remark("%s: %" PRIu64 " samples from %" PRIu64 " bursts", name, output->samples,
               output->bursts);
    else if (!output->samples && output->options->rotate == 0)
        remark("%s: no samples%s", name,
               is_explained ? "" : "; record a longer run, or raise --overhead");
    if (counts->unsupported && !output->options->quiet)
        remark("%s: %" PRIu64 " of the bursts ended at an instruction that cannot be emulated",
               name, counts->unsupported);
    counts->unsupported = 0;
}
