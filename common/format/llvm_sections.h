/* The container of LLVM's binary formats: magic numbers, and extbinary's table of sections. */
#ifndef COMMON_FORMAT_LLVM_SECTIONS_H
#define COMMON_FORMAT_LLVM_SECTIONS_H

#include "common/base/cursor.h"
#include "common/base/output.h"

/* The low byte of the magic number is an enum llvm_layout. */
#define LLVM_MAGIC UINT64_C(0x5350524f46343200)
enum llvm_layout { LAYOUT_COMPACT = 2, LAYOUT_EXTBINARY = 4, LAYOUT_PLAIN = 0xff };
enum { LLVM_VERSION = 103 };

enum section_type {
    SECTION_SUMMARY = 1,
    SECTION_NAMES = 2,
    SECTION_SYMBOLS = 3,
    SECTION_OFFSETS = 4,
    SECTION_METADATA = 5,
    SECTION_CONTEXTS = 6,
    SECTION_PROFILES = 32,
};

/* The upper half of a section's flags, whose meaning depends on its type. */
enum section_flag {
    SUMMARY_PARTIAL = 1,
    SUMMARY_CONTEXTS = 2,
    SUMMARY_FLOW_SENSITIVE = 4,
    SUMMARY_PREINLINED = 16,
    SUMMARY_VTABLES = 32,
    NAMES_HASHED = 1,
    NAMES_FIXED_WIDTH = 2,
    NAMES_UNIQUE_SUFFIX = 4,
    OFFSETS_ORDERED = 1,
    METADATA_CHECKSUMS = 1,
    METADATA_ATTRIBUTES = 2,
};

/* Between enum profile_flag and the flags of the summary section. */
uint32_t summary_flags_of(unsigned profile_flags);
unsigned profile_flags_of(uint32_t summary_flags);

struct section {
    uint64_t type;
    uint32_t flags;
    bool compressed;
    struct cursor stored;

    /* Owned, between section_open and section_close. */
    char *inflated, *title;
};

typedef ARRAY(struct section) section_array;

/* From just after the version. The caller releases the array. */
section_array sections_read(struct cursor *file);
/* The contents, decompressed, and valid until section_close. */
struct cursor section_open(struct section *section);
void section_close(struct section *section);

struct new_section {
    enum section_type type;
    uint32_t flags;
    struct buffer contents;
};

/* Writes the whole file, and releases the contents. */
void sections_write(struct new_section *sections, size_t count, bool compress,
                    struct output *output);

#endif
