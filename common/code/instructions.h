/* Machine code for x86-64 and AArch64, decoded a function at a time, on first use. */
#ifndef COMMON_CODE_INSTRUCTIONS_H
#define COMMON_CODE_INSTRUCTIONS_H

#include "common/code/functions.h"
#include "common/processor/processor.h"

/* By address, through all of the function's ranges. */
struct instruction_list function_instructions(struct function *function);

/* The item of function_instructions that starts at the address, or NULL. */
const struct instruction *function_instruction_at(struct function *function, uint64_t address);
const struct instruction *binary_instruction_at(struct binary *binary, uint64_t address);

/* The instruction that ends where the address starts, such as the call before a return address
 * (which may lie past the function's end), or NULL. */
const struct instruction *binary_instruction_before(struct binary *binary, uint64_t address);

/* Decodes whatever is at the address, also outside functions, as in a linker stub. Nothing is
 * cached. False outside the executable segments. */
bool binary_decode(const struct binary *binary, uint64_t address, struct instruction *instruction);

/* Decodes the instruction again; nothing is cached. */
struct operation operation_of(const struct binary *binary, const struct instruction *instruction);

#endif
