/* Reads the text in which AutoFDO and simpleperf keep counted addresses. For each binary it has
 * three lists, each after its length, and then perhaps comments that name the binary:
 *
 *     1
 *     1130-113c:40       ranges
 *     1
 *     1130:3             sampled addresses
 *     1
 *     113c->1150:40      branches
 *     // build_id: 0x...
 *     // /data/app
 */
#ifndef FILTERS_PERF2RANGES_RANGE_TEXT_H
#define FILTERS_PERF2RANGES_RANGE_TEXT_H

#include "common/base/input.h"
#include "filters/perf2ranges/recording.h"

bool input_is_range_text(struct input *input);
void range_text_read(struct recording *recording, struct input *input);

#endif
