/* What became of the samples that are not in the profile. */
#ifndef FILTERS_EMIT_SKIP_SUMMARY_H
#define FILTERS_EMIT_SKIP_SUMMARY_H

#include "common/base/table.h"
#include "common/stream/record.h"

struct skip_summary {
    struct table binaries, reasons;
};

void skip_summary_init(struct skip_summary *summary);
void skip_summary_deinit(struct skip_summary *summary);

/* Notes the records that tell of binaries, skipped samples and addresses, and ignores others. */
void skip_summary_take(struct skip_summary *summary, const struct record *record);

uint64_t skip_summary_symbolized(const struct skip_summary *summary);

/* Fails if there is no profile or a stage is missing, saying why. Otherwise it says what was left
 * out. It takes no records afterwards. */
void skip_summary_report(struct skip_summary *summary, bool has_profile);

#endif
