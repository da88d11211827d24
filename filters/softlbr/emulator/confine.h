/* Takes from the calling process all that it does not need to emulate. */
#ifndef FILTERS_SOFTLBR_EMULATOR_CONFINE_H
#define FILTERS_SOFTLBR_EMULATOR_CONFINE_H

/* Closes every descriptor but this one, and gives up root and all capabilities. From then on the
 * process can only compute, allocate memory, use that socket, and read from descriptors that
 * arrive on it. Every other system call fails with EPERM. */
void confine_process(int socket);

#endif
