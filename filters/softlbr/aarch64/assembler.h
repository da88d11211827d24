/* Writes the instructions that translations are made of. None of them changes the flags. */
#ifndef FILTERS_SOFTLBR_AARCH64_ASSEMBLER_H
#define FILTERS_SOFTLBR_AARCH64_ASSEMBLER_H

#include "filters/softlbr/arch.h"

struct word_assembler {
    struct machine *machine; /* Borrowed. */
    uint32_t *next;          /* In its code. */
};

void put_word(struct word_assembler *out, uint32_t word);

/* Between a register and a field of the machine. */
void put_load(struct word_assembler *out, int to, const void *field);
void put_store(struct word_assembler *out, const void *field, int from);

void put_constant(struct word_assembler *out, int to, uint64_t value);
void put_move(struct word_assembler *out, int to, int from);

/* Neither register may be 31. The offset is less than 16 MiB either way. */
void put_add_offset(struct word_assembler *out, int to, int from, int32_t offset);
void put_add(struct word_assembler *out, int to, int left, int right);

/* To a label of runtime.S. */
void put_call(struct word_assembler *out, const uint8_t *label);
void put_jump(struct word_assembler *out, const uint8_t *label);

/* Writes a conditional branch with no distance. land makes it lead to the next instruction. */
uint32_t *put_forward(struct word_assembler *out, uint32_t branch);
void land(const struct word_assembler *out, uint32_t *branch);

#endif
