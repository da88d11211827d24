/* What every processor's machine needs of the process. These fail the program if they cannot. */
#ifndef FILTERS_SOFTLBR_EMULATOR_MACHINE_SETUP_H
#define FILTERS_SOFTLBR_EMULATOR_MACHINE_SETUP_H

#include <signal.h>
#include <stddef.h>

/* Zeroed memory that is never released. Code can run between the two offsets. */
void *map_machine(size_t size, size_t executable_from, size_t executable_to);

/* The handler runs on a stack of its own, since translated code may hold the program's pointer. */
void catch_faults(void (*handler)(int, siginfo_t *, void *));

#endif
