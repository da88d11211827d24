/* The rule from branches to ranges. A range starts at the target of one entry of a branch stack,
 * and ends at the source of the next entry that leaves from the same binary. Entries between them
 * that do not touch that binary, such as the kernel's or a signal handler's, leave the range
 * unbroken.
 *
 * The entries come newest first. Each caller keeps them in a form of its own, and so passes a
 * function that tells their binaries apart. */
#ifndef COMMON_ADDRESSES_RANGE_RULE_H
#define COMMON_ADDRESSES_RANGE_RULE_H

#include "common/addresses/skip_reasons.h"

#include <sys/param.h>

#define NO_RANGE_END SIZE_MAX

typedef uintptr_t binary_of_entry(const void *entries, size_t position, bool of_target);

/* The position of the entry that ends the range after the entry at `older`, or NO_RANGE_END. */
__attribute__((always_inline)) static inline size_t
find_range_end(const void *entries, size_t older, binary_of_entry *binary_of)
{
    enum { LONGEST_DETOUR = 128 }; /* As many entries as any hardware records. */
    uintptr_t binary = binary_of(entries, older, true);

    for (size_t distance = 1; distance <= MIN(older, LONGEST_DETOUR); distance++) {
        if (binary_of(entries, older - distance, false) == binary)
            return older - distance;
        if (binary_of(entries, older - distance, true) == binary)
            break;
    }
    return NO_RANGE_END;
}

/* What can be said against a range without its binary; SKIP_NONE if nothing. */
static inline enum skip_reason check_range_ends(bool is_mapped, bool has_end, uint64_t start,
                                                uint64_t end)
{
    if (!is_mapped)
        return SKIP_UNMAPPED;
    if (!has_end)
        return SKIP_BROKEN;
    return end < start ? SKIP_BACKWARD : SKIP_NONE;
}

#endif
