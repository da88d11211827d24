/* Which calls come back. Private to this folder. */
#ifndef COMMON_CODE_CFG_RETURNS_H
#define COMMON_CODE_CFG_RETURNS_H

#include "common/code/cfg.h"

/* False only if the callee is known never to return. */
bool call_may_return(struct cfg_builder *builder, const struct instruction *call);

#endif
