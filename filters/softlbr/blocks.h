/* The code cache: runs of a program's instructions, translated once and kept across bursts. A
 * block is entered at its start, and left by one of its exits. */
#ifndef FILTERS_SOFTLBR_BLOCKS_H
#define FILTERS_SOFTLBR_BLOCKS_H

#include "common/base/table.h"
#include "filters/softlbr/assembler.h"
#include "filters/softlbr/operation.h"

enum exit_kind {
    EXIT_ONWARD, /* No branch: the block had grown long enough. */
    EXIT_CONDITIONAL,
    EXIT_JUMP,
    EXIT_INDIRECT_JUMP,
    EXIT_CALL,
    EXIT_INDIRECT_CALL,
    EXIT_RETURN,
};

struct block_exit {
    uint64_t from;
    uint32_t operations; /* Where those of its block start. */
    uint8_t kind : 7;
    bool may_switch_stacks : 1; /* The block has loaded the stack pointer from elsewhere. */
    uint8_t length;             /* Of the branch instruction. */
    uint16_t instructions;      /* From the block's start up to here. */
};

struct blocks {
    struct assembler out;
    struct table by_address;
    ARRAY(struct block_exit) exits;
    ARRAY(struct operation) operations;
    struct buffer originals;                   /* The bytes that each block was made from. */
    ARRAY(struct lookup_slot *) volatile_code; /* Slots that hold for one burst only. */
};

void blocks_init(struct blocks *blocks, struct machine *machine);
void blocks_deinit(struct blocks *blocks);

/* Call it before each burst. It may empty the cache, after which old exits mean nothing. */
void blocks_prepare(struct blocks *blocks);

/* The code for an address, which is now in the machine's lookup slot too. NULL if it has none. */
const uint8_t *blocks_find(struct blocks *blocks, struct snapshot *snapshot, uint64_t address);

#endif
