/* The basic-block address map, versions 2 to 5, which clang leaves in .llvm_bb_addr_map when given
 * -fbasic-block-address-map. It gives the compiler's own ids for each function's blocks. */
#ifndef COMMON_ELF_BB_ADDR_MAP_H
#define COMMON_ELF_BB_ADDR_MAP_H

#include "common/base/cursor.h"
#include "common/base/table.h"
#include "common/elf/binary.h"

enum bb_flag {
    BB_RETURNS = 1,
    BB_TAIL_CALLS = 2,
    BB_IS_LANDING_PAD = 4,
    BB_CAN_FALL_THROUGH = 8,
    BB_JUMPS_INDIRECTLY = 16,
};

struct bb_entry {
    uint64_t start, end; /* Link addresses. The end is excluded, and a block may be empty. */
    uint32_t id, flags;
};

typedef ARRAY(struct bb_entry) bb_entry_array;

struct bb_function {
    uint64_t key; /* The address of its entry block. */
    struct cursor cursor;
};

struct bb_addr_map {
    struct table functions; /* Of struct bb_function: those with blocks. */
    char *name;
};

/* Checks and indexes the whole map, which is empty if the binary has none. A damaged one fails the
 * program. The binary must outlive the map. */
void bb_addr_map_open(struct bb_addr_map *map, struct binary *binary);
void bb_addr_map_close(struct bb_addr_map *map);

/* Replaces the items of `blocks` with those of the function that starts at the address, the entry
 * block first. Leaves none if the map lacks the function. */
void bb_addr_map_blocks(const struct bb_addr_map *map, uint64_t entry, bb_entry_array *blocks);

#endif
