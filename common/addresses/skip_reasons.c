#include "common/addresses/skip_reasons.h"

#define ALL_BRANCHES "record every kind of branch (perf record -b)"

const struct skip_text skip_texts[SKIP_REASON_COUNT] = {
    [SKIP_NOT_SELECTED] = {"samples", "that were not selected", NULL},
    [SKIP_LOST] = {"samples", "that perf lost", NULL},
    [SKIP_UNKNOWN_EVENT] = {"samples", "of an undeclared event", NULL},
    [SKIP_MALFORMED_ENTRY] = {"samples", "cut short at a malformed branch entry", NULL},
    [SKIP_MALFORMED_LINE] = {"lines", "that are not perf script output", NULL},
    [SKIP_NO_BRANCHES] = {"samples", "without branch entries", NULL},
    [SKIP_REPEAT] = {"branches", "that repeat the entry before", NULL},
    [SKIP_WRONG_PATH] = {"branches", "that ran only speculatively", NULL},
    [SKIP_NOT_TAKEN] = {"branches", "that were not taken", NULL},
    [SKIP_ABORTED] = {"branches", "of aborted transactions", NULL},
    [SKIP_DEFERRED_STACK] = {"stacks", "whose deferred part was not recorded", NULL},
    [SKIP_UNMAPPED] = {"ranges", "in no known mapping", NULL},
    [SKIP_BROKEN] = {"ranges", "that end in the kernel or another binary", NULL},
    [SKIP_OUTSIDE_FUNCTIONS] = {"ranges", "in linker stubs or outside all functions", SAME_BUILD},
    [SKIP_OFF_INSTRUCTIONS] = {"ranges", "that start or end inside an instruction", SAME_BUILD},
    [SKIP_BACKWARD] = {"ranges", "that run backwards", "record again"},
    [SKIP_ACROSS_FUNCTIONS] = {"ranges", "that cross from one function into another", ALL_BRANCHES},
    [SKIP_PAST_BRANCH] = {"ranges", "that pass a call, return or jump", ALL_BRANCHES},
    [SKIP_WITHOUT_DEBUG_INFO] = {"ranges", "in functions without debug information",
                                 "build them with -g (for clang, also -fdebug-info-for-profiling)"},
    [SKIP_WITHOUT_FIRST_LINE] =
        {"ranges", "in functions whose first line is unknown",
         "build them with -g, or add -fdebug-info-for-profiling to -gline-tables-only"},
    [SKIP_WITHOUT_PROBES] = {"ranges", "in functions without pseudo-probes",
                             "build them with -fpseudo-probe-for-profiling, or use --no-probes"},
    [SKIP_UNREADABLE] = {"ranges", "in binaries that cannot be read", NULL},
    [SKIP_IMPOSSIBLE_BRANCH] = {"branches", "that their instruction cannot make", NULL},
    [SKIP_UNRELATED_STACK] = {"stacks", "that do not fit their branches", NULL},
    [SKIP_NO_FRAME_POINTER] = {"stacks", "of code without frame pointers", NULL},
    [SKIP_IP_OUTSIDE_FUNCTIONS] = {"samples", "outside any function", NULL},
    [SKIP_IP_OFF_INSTRUCTIONS] = {"samples", "in the middle of an instruction", NULL},
};

void put_skipped(struct writer *writer, struct keys *keys, const struct label *binary,
                 enum skip_reason reason, uint64_t count)
{
    writer_put_skipped(writer, keys, binary, skip_texts[reason].unit, skip_texts[reason].reason,
                       count);
}
