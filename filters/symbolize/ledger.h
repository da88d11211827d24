/* Accounts for what became of a binary's ranges and branches. */
#ifndef FILTERS_SYMBOLIZE_LEDGER_H
#define FILTERS_SYMBOLIZE_LEDGER_H

#include "common/binary/binary.h"
#include "common/stream/writer.h"

enum range_fate {
    RANGE_USED,
    RANGE_OUTSIDE_FUNCTIONS,
    RANGE_OFF_INSTRUCTIONS,
    RANGE_BACKWARDS,
    RANGE_ACROSS_FUNCTIONS,
    RANGE_PAST_BRANCH,
    RANGE_WITHOUT_DEBUG_INFO,
    RANGE_WITHOUT_FIRST_LINE,
    RANGE_WITHOUT_PROBES,
    RANGE_FATE_COUNT
};

struct ledger {
    uint64_t ranges[RANGE_FATE_COUNT];
    /* Branches within the binary, and those of them that its instructions cannot make. */
    uint64_t branches, misfits, distinct_misfits;
};

/* Fails if the branches show that another binary was recorded. */
void ledger_check_fit(const struct ledger *ledger, const struct binary *binary,
                      const struct label *key);

/* Says why few or none of a binary's ranges were used; fails for none, if `fatal`. */
void ledger_explain_losses(const struct ledger *ledger, const struct binary *binary,
                           const struct label *key, bool fatal);

void ledger_write(const struct ledger *ledger, const struct label *key, struct keys *keys,
                  struct writer *writer);

#endif
