/* Whom indirect calls call, by the stacks. */
#ifndef FILTERS_IP2RANGES_TARGETS_H
#define FILTERS_IP2RANGES_TARGETS_H

#include "filters/ip2ranges/subject.h"

/* Adds the indirect calls to the subject's program. */
void find_targets(struct subject *subject);

#endif
