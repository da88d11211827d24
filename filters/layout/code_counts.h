/* What a stream says of one binary, in link addresses and without calling contexts. */
#ifndef FILTERS_LAYOUT_CODE_COUNTS_H
#define FILTERS_LAYOUT_CODE_COUNTS_H

#include "common/addresses/binary_set.h"
#include "common/base/cli.h"
#include "common/code/instructions.h"

/* The end of a branch that lies in another binary. */
#define ELSEWHERE UINT64_MAX

struct code_count {
    uint64_t from, to, count;
    uint8_t kind; /* For a branch from this binary, its instruction's enum instruction_kind. */
};

typedef ARRAY(struct code_count) code_count_array;

/* Each array is sorted, and has no repeats and no zero counts. */
struct code_counts {
    struct binary *binary; /* Borrowed. */
    code_count_array branches, ranges;
    /* From an instruction to the next, where a range starts although no jump led there: after a
     * call has returned, and between the blocks that ip2ranges writes. */
    code_count_array continuations;
};

/* Reads the command line's streams. `files` holds the one binary. Fails if it has no counts. */
void code_counts_read(struct code_counts *counts, struct binary_set *files, const struct cli *cli);
void code_counts_deinit(struct code_counts *counts);

struct code_count_list {
    const struct code_count *items;
    size_t count;
};

/* Those that start in the range. */
struct code_count_list code_counts_from(const code_count_array *all, struct address_range range);

/* Whether a branch may lead from one block of a function to another, unlike a call or a return. */
static inline bool is_jump(const struct code_count *branch)
{
    return branch->kind >= INSTRUCTION_CONDITIONAL && branch->kind <= INSTRUCTION_INDIRECT_JUMP;
}

#endif
