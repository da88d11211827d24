/* The addresses that samples mention, each looked up in its binary once. */
#ifndef FILTERS_UNWIND_ADDRESS_CACHE_H
#define FILTERS_UNWIND_ADDRESS_CACHE_H

#include "common/addresses/binary_set.h"
#include "common/base/table.h"
#include "common/code/frame_analysis.h"
#include "common/stream/record.h"

/* There is one for each address, so equal addresses are equal pointers. */
struct address_info {
    struct code_address at; /* Its binary is never NULL. */
    /* NULL in foreign code: a binary that we lack, a linker stub, or code without a symbol. */
    struct function *function;
    const struct address_info *call; /* The call that returns here, or NULL. */
    uint32_t run;                    /* As in struct instruction. */
    bool framed;                     /* As in struct frame_analysis. */
    uint8_t kind; /* An enum instruction_kind; INSTRUCTION_INVALID if we lack the binary. */
    bool is_entry;

    /* These need a function. */
    const struct frame_analysis *analysis;
    struct function *callee; /* Of a direct call; otherwise NULL. */
};

enum { RECENT_ADDRESSES = 1 << 14 };

struct address_cache {
    struct binary_set *binaries; /* Borrowed. */
    const struct label *unknown;
    ARRAY(struct address_info *) all;
    struct index index;
    const struct address_info *
        *recent; /* RECENT_ADDRESSES of them, by the low bits of the address. */
    struct table analyses, calls;
    struct arena arena;
};

void address_cache_init(struct address_cache *cache, struct binary_set *binaries,
                        struct keys *keys);
void address_cache_deinit(struct address_cache *cache);

/* For address_info_at. */
NEVER_NULL const struct address_info *address_cache_look_up(struct address_cache *cache,
                                                            struct code_address at);

/* Valid until address_cache_deinit. A sample asks some seventy times, mostly for the same few
 * places. */
NEVER_NULL static inline const struct address_info *address_info_at(struct address_cache *cache,
                                                                    struct code_address at)
{
    const struct address_info **recent = &cache->recent[at.address % RECENT_ADDRESSES];

    if (!*recent || (*recent)->at.address != at.address || (*recent)->at.binary != at.binary)
        *recent = address_cache_look_up(cache, at);
    return *recent;
}

struct direct_calls {
    size_t count;
    const struct address_info *last;
};

/* The direct calls to `callee` in `caller`, which is a function of `binary`. */
struct direct_calls address_cache_calling(struct address_cache *cache, const struct label *binary,
                                          struct function *caller, const struct function *callee);

/* Whether execution can run from one to the other without a taken branch. Of foreign code nothing
 * is known, so it always can. */
static inline bool address_runs_to(const struct address_info *from, const struct address_info *to)
{
    return from->function == to->function &&
           (!from->function || (from->run == to->run && from->at.address <= to->at.address));
}

#endif
