/* Walks the trees in .pseudo_probe. Private to this folder.
 *
 *     node  = u64 GUID, ULEB probe count, ULEB child count, probe..., child...
 *     child = ULEB index of the call's probe, node
 *     probe = ULEB index, u8 kind and flags, SLEB step or u64, [ULEB discriminator]
 */
#ifndef COMMON_PROBES_PROBE_READER_H
#define COMMON_PROBES_PROBE_READER_H

#include "common/base/cursor.h"
#include "common/probes/probes.h"

struct probe_node {
    uint64_t guid;
    uint32_t call_index;
    size_t depth; /* 0 for the root. */
    size_t probe_count;
};

struct encoded_probe {
    uint32_t index, discriminator;
    enum probe_kind kind;
    enum {
        PROBE_STEP,     /* The value is added to the address of the probe before. */
        PROBE_ABSOLUTE, /* It is an address, as up to LLVM 15. */
        PROBE_SENTINEL, /* No probe: it is the GUID of the symbol from which steps count. */
    } form;
    uint64_t value;
};

struct probe_reader {
    struct cursor cursor;
    ARRAY(size_t) children_left; /* For each open node; the caller releases it. */
};

/* Reads the root at the cursor. Each node's probes must be read before the next node. */
struct probe_node probe_reader_root(struct probe_reader *reader);
/* The next node, parents first; false once the tree is complete. */
bool probe_reader_next_node(struct probe_reader *reader, struct probe_node *node);
struct encoded_probe probe_reader_probe(struct probe_reader *reader);

#endif
