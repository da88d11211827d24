#ifndef AGGREGATE_TEXT_SORT_H
#define AGGREGATE_TEXT_SORT_H

#include "common/base/text.h"

/* Fills `order` with the positions of the texts, in the order of text_compare. */
void sort_texts(const struct text *texts, size_t count, uint32_t *order);

#endif
