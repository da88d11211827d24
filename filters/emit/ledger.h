/* What became of the samples that are not in the profile. */
#ifndef FILTERS_EMIT_LEDGER_H
#define FILTERS_EMIT_LEDGER_H

#include "common/base/table.h"
#include "common/stream/record.h"

struct ledger {
    struct table binaries, reasons;
};

void ledger_init(struct ledger *ledger);
void ledger_deinit(struct ledger *ledger);

/* Notes the records that tell of binaries, skipped samples and addresses, and ignores others. */
void ledger_take(struct ledger *ledger, const struct record *record);

uint64_t ledger_symbolized(const struct ledger *ledger);

/* Fails if there is no profile or a stage is missing, saying why. Otherwise it says what was left
 * out. It takes no records afterwards. */
void ledger_report(struct ledger *ledger, bool has_profile);

#endif
