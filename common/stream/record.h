/* One line of a stream, in memory. schemas/records.def says which members each type uses; the
 * others mean nothing. Keys belong to a `struct keys`, and lists are borrowed.
 *
 *     writer_put(&writer, &(struct record){RECORD_RANGE, .binary = app, .start = 0x1130,
 *                                          .end = 0x1142, .count = 7});
 */
#ifndef COMMON_STREAM_RECORD_H
#define COMMON_STREAM_RECORD_H

#include "common/intern/keys.h"

enum { STREAM_VERSION = 1, SAMPLE_MAX_BINARIES = 1024 };
#define STREAM_OPENING "%profpipe"
#define STREAM_END "~end"

enum record_type {
#define RECORD(type, ...) RECORD_##type,
#include "schemas/records.def"
#undef RECORD
    RECORD_TYPE_COUNT
};

/* An address in a sample. The binary is NULL where no mapping was known. */
struct code_address {
    const struct label *binary;
    uint64_t address;
};

struct branch_entry {
    struct code_address from, to;
};

/* The leaf, then return addresses from the innermost. */
struct call_chain {
    const struct code_address *items;
    size_t count;
};

/* Newest first. */
struct branch_stack {
    const struct branch_entry *items;
    size_t count;
};

struct vector {
    const uint64_t *items;
    size_t count;
};

enum hotness { HOTNESS_WARM = 1, HOTNESS_HOT = 2 };

struct record {
    enum record_type type;
    const struct label *binary;    /* Not used by a sample, whose places name their own. */
    const struct label *to_binary; /* A writer takes NULL for the same binary; a reader fills it. */
    const struct label *label, *unit;
    const struct context *context;
    const struct name *function, *target;
    uint64_t checksum; /* A probe checksum, 0 for none; or a structural hash. */
    struct location location;
    union {
        uint64_t address, start, from, site, size;
    };
    union {
        uint64_t end, to, value;
    };
    uint64_t count;
    struct vector vector;
    struct call_chain stack;
    struct branch_stack branches;
    struct frame frame;
};

enum merge_rule { MERGE_SET, MERGE_SUM, MERGE_OR, MERGE_MAX, MERGE_AGREE };

enum field_kind {
    FIELD_NUMBER,
    FIELD_ADDRESS,
    FIELD_LOCATION,
    FIELD_HOTNESS,
    FIELD_NAME,
    FIELD_LABEL,
    FIELD_WORD, /* A label that is read in any letter case. */
    FIELD_BINARY,
    FIELD_OTHER_BINARY,
    FIELD_CONTEXT,
    FIELD_ID,
    FIELD_FRAME,
    FIELD_VECTOR,
    FIELD_BINARIES,
    FIELD_STACK,
    FIELD_BRANCHES,
};

enum { RECORD_MAX_FIELDS = 6 };

struct field_schema {
    enum field_kind kind;
    size_t offset; /* Of its member in struct record. */
    const char *title;
};

struct record_schema {
    struct text spelling;
    enum merge_rule merge;
    size_t field_count;
    struct field_schema fields[RECORD_MAX_FIELDS];
};

extern const struct record_schema record_schemas[RECORD_TYPE_COUNT];

static inline const char *record_spelling(enum record_type type)
{
    return record_schemas[type].spelling.data;
}

enum record_class {
    CLASS_METADATA,
    CLASS_ADDRESSES,
    CLASS_FUNCTION_SAMPLES,
    CLASS_SYMBOL_LIST,
    CLASS_INSTRPROF
};

static inline enum record_class record_class_of(enum record_type type)
{
    static const uint8_t classes[RECORD_TYPE_COUNT] = {
#define RECORD(type, spelling, merge, class, ...) CLASS_##class,
#include "schemas/records.def"
#undef RECORD
    };

    return classes[type];
}

static inline bool record_holds_addresses(enum record_type type)
{
    return record_class_of(type) == CLASS_ADDRESSES;
}

/* These start with the fields CONTEXT, FUNCTION and CHECKSUM, and mostly come in runs that share
 * them. */
enum { FUNCTION_KEY_FIELDS = 3 };
static inline bool record_has_function_key(enum record_type type)
{
    return record_class_of(type) == CLASS_FUNCTION_SAMPLES;
}

static inline bool record_is_sample_profile(enum record_type type)
{
    return record_has_function_key(type) || record_class_of(type) == CLASS_SYMBOL_LIST;
}

static inline bool record_is_instrumentation(enum record_type type)
{
    return record_class_of(type) == CLASS_INSTRPROF;
}

#endif
