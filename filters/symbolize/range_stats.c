#include "filters/symbolize/range_stats.h"

#include "common/base/count.h"

#define SAME_BUILD "give the very build that was recorded"

static const struct {
    const char *reason, *remedy;
} fates[RANGE_FATE_COUNT] = {
    [RANGE_OUTSIDE_FUNCTIONS] = {"in linker stubs or outside all functions", SAME_BUILD},
    [RANGE_OFF_INSTRUCTIONS] = {"that start or end inside an instruction", SAME_BUILD},
    [RANGE_BACKWARDS] = {REASON_BACKWARD, "record again"},
    [RANGE_ACROSS_FUNCTIONS] = {"that cross from one function into another",
                                "record every kind of branch (perf record -b)"},
    [RANGE_PAST_BRANCH] = {"that pass a call, return or jump",
                           "record every kind of branch (perf record -b)"},
    [RANGE_WITHOUT_DEBUG_INFO] =
        {"in functions without debug information",
         "build them with -g (for clang, also -fdebug-info-for-profiling)"},
    [RANGE_WITHOUT_FIRST_LINE] = {"in functions whose first line is unknown",
                                  "build them with -g, or add -fdebug-info-for-profiling to "
                                  "-gline-tables-only"},
    [RANGE_WITHOUT_PROBES] = {"in functions without pseudo-probes",
                              "build them with -fpseudo-probe-for-profiling, or use --no-probes"},
};

/* Interrupts and hardware errata leave a few branches that fit nothing. A rebuild may move only
 * part of the code, but then leaves many different ones. */
static const double CERTAIN_MISFIT_SHARE = 0.5, SUSPECT_MISFIT_SHARE = 0.02;
enum { SUSPECT_MISFITS = 8 };

static const double NOTABLE_LOSS = 0.5;

static const char *remedy_for(const struct label *key, const char *usual)
{
    return text_is(label_text(key), ABSOLUTE_BINARY)
               ? "the recording has no mappings, so print it again with perf script "
                 "--show-mmap-events"
               : usual;
}

void range_stats_check_fit(const struct range_stats *stats, const struct binary *binary,
                           const struct label *key)
{
    double share = count_share(stats->misfits, stats->branches);
    bool suspect = !is_build_id(label_text(key)) && share > SUSPECT_MISFIT_SHARE &&
                   stats->distinct_misfits >= SUSPECT_MISFITS;

    if (suspect || share > CERTAIN_MISFIT_SHARE)
        fail("%s: this is not the binary that was recorded: %.0f%% of the branches do not start at "
             "a branch instruction that leads to their target; %s",
             binary->path, 100 * share, remedy_for(key, SAME_BUILD));
}

void range_stats_explain_losses(const struct range_stats *stats, const struct binary *binary,
                                const struct label *key, bool fatal)
{
    enum range_fate worst = RANGE_OUTSIDE_FUNCTIONS;
    uint64_t all = 0;

    for (enum range_fate fate = RANGE_USED; fate < RANGE_FATE_COUNT; fate++) {
        all = count_add(all, stats->ranges[fate]);
        if (fate != RANGE_USED && stats->ranges[fate] > stats->ranges[worst])
            worst = fate;
    }

    double share = count_share(stats->ranges[worst], all);
    const char *remedy = worst <= RANGE_OFF_INSTRUCTIONS ? remedy_for(key, fates[worst].remedy)
                                                         : fates[worst].remedy;

    if (fatal)
        fail("%s: no samples can be used: %.0f%% are ranges %s; %s", binary->path, 100 * share,
             fates[worst].reason, remedy);
    if (share > NOTABLE_LOSS)
        remark("%s: %.0f%% of the samples are lost as ranges %s; %s", binary->path, 100 * share,
               fates[worst].reason, remedy);
}

void range_stats_write(const struct range_stats *stats, const struct label *key, struct keys *keys,
                       struct writer *writer)
{
    for (enum range_fate fate = RANGE_USED + 1; fate < RANGE_FATE_COUNT; fate++)
        writer_put_skipped(writer, keys, key, "ranges", fates[fate].reason, stats->ranges[fate]);
    writer_put_skipped(writer, keys, key, "branches", "that their instruction cannot make",
                       stats->misfits);
}
