/* The few instructions that translations are made of. None of them changes the flags. Registers
 * are numbers, fields are members of the machine, and routines are labels of runtime.S. */
#ifndef FILTERS_SOFTLBR_X86_64_ASSEMBLER_H
#define FILTERS_SOFTLBR_X86_64_ASSEMBLER_H

#include "filters/softlbr/x86_64/machine.h"

enum { NO_REGISTER = -1 };

struct assembler {
    struct machine *machine; /* Borrowed. */
    uint8_t *next;           /* In its code. The caller sees to it that there is room. */
};

struct address_form {
    int base, index; /* Either may be NO_REGISTER. */
    unsigned scale;
    int32_t displacement;
};

void put_byte(struct assembler *out, unsigned byte);
void put_bytes(struct assembler *out, const void *bytes, size_t size);

void put_push(struct assembler *out, int source);
void put_push_constant(struct assembler *out, uint64_t constant);
void put_push_field(struct assembler *out, const void *field);
void put_pop(struct assembler *out, int destination);

void put_constant(struct assembler *out, int destination, uint64_t constant);
void put_load(struct assembler *out, int destination, const void *field);
void put_store(struct assembler *out, const void *field, int source);
void put_store_constant(struct assembler *out, const void *field, uint64_t constant);
/* Replaces the address in a register with the word that is there. */
void put_dereference(struct assembler *out, int pointer);
/* `bits` is the width of the result: 32 or 64. */
void put_lea(struct assembler *out, int destination, struct address_form form, unsigned bits);

void put_call(struct assembler *out, const uint8_t *routine);
void put_jump_through(struct assembler *out, const void *field);

#endif
