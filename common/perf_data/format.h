/* The numbers of perf.data that <linux/perf_event.h> lacks, at least on older systems. They are
 * those of perf's Documentation/perf.data-file-format.txt. */
#ifndef COMMON_PERF_DATA_FORMAT_H
#define COMMON_PERF_DATA_FORMAT_H

#include <stdbool.h>
#include <stdint.h>

#define PERF_DATA_MAGIC "PERFILE2"

/* Newer types of the kernel's, and their flags. */
enum { KERNEL_RECORD_KSYMBOL = 17, KERNEL_RECORD_CALLCHAIN_DEFERRED = 22, KSYMBOL_UNREGISTER = 1 };
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

/* Types that perf adds to the kernel's. */
enum {
    TOOL_RECORD_ATTR = 64,
    TOOL_RECORD_TRACING_DATA = 66,
    TOOL_RECORD_BUILD_ID = 67,
    TOOL_RECORD_FINISHED_ROUND = 68,
    TOOL_RECORD_ID_INDEX = 69,
    TOOL_RECORD_AUXTRACE_INFO = 70,
    TOOL_RECORD_AUXTRACE = 71,
    TOOL_RECORD_EVENT_UPDATE = 78,
    TOOL_RECORD_FEATURE = 80,
    TOOL_RECORD_COMPRESSED = 81,
    TOOL_RECORD_COMPRESSED2 = 83,
};

/* The sections that may follow the records, by their bit in the header. */
enum {
    FEATURE_BUILD_ID = 2,
    FEATURE_ARCH = 6,
    FEATURE_EVENT_DESC = 12,
    FEATURE_BRANCH_STACK = 15,
    FEATURE_DIR_FORMAT = 24,
};

/* Flags in a record's header. */
enum { MISC_MMAP_BUILD_ID = 1 << 14, MISC_BUILD_ID_SIZE = 1 << 15 };

enum { AUXTRACE_ARM_SPE = 4 };

/* In the third word of a branch entry. The two bits of BRANCH_SPECULATION hold one value. */
#define BRANCH_IN_TRANSACTION (UINT64_C(1) << 2)
#define BRANCH_ABORT (UINT64_C(1) << 3)
#define BRANCH_SPECULATION (UINT64_C(3) << 24)
#define BRANCH_WRONG_PATH (UINT64_C(1) << 24)
#define BRANCH_NOT_TAKEN (UINT64_C(1) << 33)

enum { BUILD_ID_MAX_SIZE = 20 };

struct perf_build_id {
    uint8_t bytes[BUILD_ID_MAX_SIZE];
    uint8_t size; /* 0 for none. */
    bool padded;  /* Old versions of perf add zeros and do not record the size. */
};

/* How perf names the kernel. A symbol follows if the addresses count from it. */
#define KERNEL_PATH "[kernel.kallsyms]"

struct perf_section {
    uint64_t offset, size;
};

#endif
