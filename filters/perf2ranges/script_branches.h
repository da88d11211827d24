/* The branch entries of a line of perf script: 0xFROM/0xTO/FLAGS..., or with (FILE) after each
 * address. */
#ifndef FILTERS_PERF2RANGES_SCRIPT_BRANCHES_H
#define FILTERS_PERF2RANGES_SCRIPT_BRANCHES_H

#include "common/base/buffer.h"
#include "common/base/input.h"
#include "filters/perf2ranges/locator.h"

/* Where the first entry starts, or the size of the line. */
size_t script_find_branches(struct text line);

/* Sets the sample's branches, and returns the rest of the text: empty unless an entry is malformed.
 * `input` is for messages. */
struct text script_parse_branches(const struct input *input, struct text text,
                                  struct buffer *scratch, struct locator *locator,
                                  struct sample *sample);

#endif
