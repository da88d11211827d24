/* The part of try-emulator that each processor has a file for. */
#ifndef TESTS_TOOLS_TRY_EMULATOR_H
#define TESTS_TOOLS_TRY_EMULATOR_H

/* Prints how many of them touched the copy. */
void try_instructions(long count);

#endif
