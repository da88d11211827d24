/* Orders many texts. */
#ifndef FILTERS_AGGREGATE_TEXT_SORT_H
#define FILTERS_AGGREGATE_TEXT_SORT_H

#include "common/base/text.h"

/* For each text, its place from 0 in the order of text_compare. The caller frees the result. */
uint32_t *rank_texts(const struct text *texts, size_t count);

#endif
