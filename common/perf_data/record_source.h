/* Cuts a perf.data file's data section into records, and unpacks those of perf record -z. */
#ifndef COMMON_PERF_DATA_RECORD_SOURCE_H
#define COMMON_PERF_DATA_RECORD_SOURCE_H

#include "common/base/input.h"
#include "common/perf_data/record.h"

#include <zstd.h>

#define UNTIL_END_OF_FILE UINT64_MAX

struct record_source {
    struct input *input; /* Borrowed; positioned at the first record. */
    uint64_t end;        /* The offset after the last record, or UNTIL_END_OF_FILE. */
    bool may_be_cut;     /* Whether a cut is borne or fails the program. */
    bool was_cut;

    /* All compressed records form one zstd stream, and a record may straddle two of them. */
    ZSTD_DStream *zstd;
    ZSTD_inBuffer packed;
    bool unpacking;
    uint64_t packed_offset, expansion; /* Of the current compressed record. */
    struct buffer unpacked;
    size_t unpacked_start;
};

/* False at the end. The record is valid until the next call. */
bool record_source_next(struct record_source *source, struct perf_record *record);
void record_source_deinit(struct record_source *source);

#endif
