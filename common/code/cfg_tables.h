/* Jump tables. Private to this folder. */
#ifndef COMMON_CODE_CFG_TABLES_H
#define COMMON_CODE_CFG_TABLES_H

#include "common/base/table.h"
#include "common/code/instructions.h"

#define NO_TARGET UINT32_MAX

struct jump_table {
    uint64_t key; /* Its address. */
    uint8_t entry_size;
    ARRAY(uint32_t) targets; /* Each item's position among the instructions, or NO_TARGET. */
};

struct jump_tables {
    struct table tables; /* Of struct jump_table. */
    uint32_t *used_by;   /* For each instruction, its table's position plus one; or 0. */
};

/* `continues` tells for each instruction whether control can go on to the next one. */
void jump_tables_find(struct jump_tables *found, struct function *function, const bool *continues);
void jump_tables_deinit(struct jump_tables *found);

#endif
