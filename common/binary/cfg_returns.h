/* Which calls come back. Private to this folder. */
#ifndef COMMON_BINARY_CFG_RETURNS_H
#define COMMON_BINARY_CFG_RETURNS_H

#include "common/binary/cfg.h"

/* False only if the callee is known never to return. */
bool call_may_return(struct cfg_builder *builder, const struct instruction *call);

#endif
