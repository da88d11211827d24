/* How alike two functions' names are, once demangled. */
#ifndef FILTERS_MATCH_NAME_SIMILARITY_H
#define FILTERS_MATCH_NAME_SIMILARITY_H

#include "common/intern/keys.h"

/* Hashes of ever smaller parts of a name. All are 0 for a name of which only the MD5 is known. */
struct name_parts {
    uint64_t stem;     /* Without a suffix such as .__uniq.N. */
    uint64_t skeleton; /* Without digits in identifiers, such as a namespace's version. */
    uint64_t member;   /* The last two components, without template arguments or parameters. */
    uint64_t base;     /* The last of those. */
    uint64_t numbers;  /* The others, which tell sibling lambdas apart. */
    bool standard;     /* In the C++ standard library, which unrelated programs share. */
    ARRAY(uint32_t) phrases; /* Words, and pairs of neighbouring words; sorted. */
};

void name_parts_init(struct name_parts *parts, const struct name *name);
void name_parts_deinit(struct name_parts *parts);

/* From 0 to 1. */
double name_similarity(const struct name_parts *a, const struct name_parts *b);

#endif
