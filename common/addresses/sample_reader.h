/* Reads the samples that one filter converts, for filters that take each sample on its own. Other
 * records are passed on. A stream's lines may come in any order, so a sample whose binaries cannot
 * be told yet is held back until the end. */
#ifndef COMMON_ADDRESSES_SAMPLE_READER_H
#define COMMON_ADDRESSES_SAMPLE_READER_H

#include "common/addresses/binary_set.h"
#include "common/base/progress.h"
#include "common/profile/sampling.h"
#include "common/stream/reader.h"
#include "common/stream/writer.h"

/* Set the first five members, which are borrowed, and zero the rest. */
struct sample_reader {
    struct reader *reader;
    struct writer *others;
    struct binary_set *files;
    bool wants_branches; /* Samples with branches; otherwise `ip` records and samples without. */
    struct sampling *sampling; /* Takes note of the other records; or NULL. */

    ARRAY(bool) ready; /* By label id: binary_set_is_ready was true. */
    ARRAY(struct record) held;
    struct arena held_lists;
    size_t next_held;
    uint64_t count;
    bool at_end;
    struct progress progress;
};

/* NULL at the end, when nothing is left to release. The record is valid until the next call. */
const struct record *sample_reader_next(struct sample_reader *samples);

#endif
