/* The process that runs the program's translated code. */
#ifndef FILTERS_SOFTLBR_EMULATOR_EMULATOR_H
#define FILTERS_SOFTLBR_EMULATOR_EMULATOR_H

#include "filters/softlbr/emulator/protocol.h"

/* Call it in a new process. It confines itself, sends a byte to say so, and serves requests until
 * the socket closes. */
_Noreturn void emulator_serve(struct emulator_channel *channel, int socket, bool with_stacks);

#endif
