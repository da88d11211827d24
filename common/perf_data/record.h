/* One record of a perf.data file. The layouts are those of <linux/perf_event.h> and of perf's
 * Documentation/perf.data-file-format.txt. */
#ifndef COMMON_PERF_DATA_RECORD_H
#define COMMON_PERF_DATA_RECORD_H

#include "common/base/diag.h"
#include "common/base/text.h"
#include "common/perf_data/format.h"

#include <endian.h>
#include <linux/perf_event.h>

enum { RECORD_HEADER_SIZE = 8, WORD = 8 };

#define RECORD_AGAIN "copy or record it again"

struct perf_record {
    const char *data; /* Borrowed; from the header on. Not aligned. */
    const char *file; /* Borrowed. */
    uint64_t offset;  /* In the file, of it or of the compressed record around it. */
    uint32_t type;
    uint16_t misc, size;
};

static inline uint64_t load_u64(const char *data)
{
    uint64_t number;

    memcpy(&number, data, sizeof number);
    return le64toh(number);
}

/* `data` holds at least a header. */
static inline struct perf_record record_at(const char *data, const char *file, uint64_t offset)
{
    uint64_t header = load_u64(data);

    return (struct perf_record){.data = data,
                                .file = file,
                                .offset = offset,
                                .type = (uint32_t)header,
                                .misc = (uint16_t)(header >> 32),
                                .size = (uint16_t)(header >> 48)};
}

_Noreturn static inline void record_too_short(const struct perf_record *record, const char *field)
{
    fail("%s: offset %ju: a record of type %u and %u bytes has no room for its %s; the file is "
         "damaged, so " RECORD_AGAIN,
         record->file, (uintmax_t)record->offset, record->type, record->size, field);
}

/* `count` items from byte `at` of the record, which must hold them. */
static inline const char *record_items(const struct perf_record *record, size_t at, uint64_t count,
                                       size_t item_size, const char *field)
{
    if (at > record->size || count > (record->size - at) / item_size)
        record_too_short(record, field);
    return record->data + at;
}

static inline uint64_t record_u64(const struct perf_record *record, size_t at, const char *field)
{
    return load_u64(record_items(record, at, 1, WORD, field));
}

static inline uint32_t record_u32(const struct perf_record *record, size_t at, const char *field)
{
    uint32_t number;

    memcpy(&number, record_items(record, at, 1, sizeof number, field), sizeof number);
    return le32toh(number);
}

/* Up to a NUL or the record's end. */
static inline struct text record_string(const struct perf_record *record, size_t at,
                                        const char *field)
{
    const char *start = record_items(record, at, 1, 1, field);

    return (struct text){start, strnlen(start, record->size - at)};
}

#endif
