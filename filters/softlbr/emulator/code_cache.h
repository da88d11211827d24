/* Runs of a program's instructions, translated once and kept across bursts. Such a block is
 * entered at its start, and left by one of its exits. */
#ifndef FILTERS_SOFTLBR_EMULATOR_CODE_CACHE_H
#define FILTERS_SOFTLBR_EMULATOR_CODE_CACHE_H

#include "common/base/buffer.h"
#include "common/base/table.h"
#include "filters/softlbr/emulator/snapshot.h"

enum { MAX_BLOCK_INSTRUCTIONS = 64 };

/* Exits of no block, for the step with which a segment begins; see trace.h. */
enum { EXIT_AFTER_GAP, EXIT_AFTER_SYSTEM_CALL, FIRST_BLOCK_EXIT };

struct block_exit {
    uint64_t from;
    uint32_t models; /* Where those of its block start. */
    uint8_t kind : 6;
    bool may_switch_stacks : 1; /* The block has loaded the stack pointer from elsewhere. */
    bool is_confirmed : 1;      /* See races.h. */
    uint8_t length;             /* Of the branch instruction. */
    uint16_t instructions;      /* From the block's start up to here. */
};

struct code_cache {
    struct machine *machine; /* Borrowed. */
    uint8_t *next;           /* In its code. */
    struct table by_address;
    ARRAY(struct block_exit) exits;
    ARRAY(struct modelled_instruction) models;
    struct buffer originals;       /* The bytes that each block was made from. */
    struct table filled;           /* The machine's lookup slots that have been used. */
    ARRAY(uint32_t) variable_code; /* Slots that hold only until the thread runs again. */
};

void code_cache_init(struct code_cache *cache, struct machine *machine);

/* Call it between bursts. It may empty the cache, after which old exits mean nothing. */
void code_cache_make_room(struct code_cache *cache);

/* After these, some blocks are compared with the program again before they run: those that can
 * change at any time, those that were not made from these regions' code, or all of them. */
void code_cache_doubt_variable(struct code_cache *cache);
void code_cache_doubt_foreign(struct code_cache *cache, struct memory_regions regions);
void code_cache_doubt_all(struct code_cache *cache);

/* The code for an address, which is now in the machine's lookup slot too. NULL if it has none. */
const uint8_t *code_cache_find(struct code_cache *cache, struct snapshot *snapshot,
                               uint64_t address);

#endif
