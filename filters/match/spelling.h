/* How alike two functions' names are, once demangled. */
#ifndef FILTERS_MATCH_SPELLING_H
#define FILTERS_MATCH_SPELLING_H

#include "common/intern/keys.h"

/* Hashes of ever smaller parts of a name. All are 0 for a name of which only the MD5 is known. */
struct spelling {
    uint64_t stem;     /* Without a suffix such as .__uniq.N. */
    uint64_t skeleton; /* Without digits in identifiers, such as a namespace's version. */
    uint64_t member;   /* The last two components, without template arguments or parameters. */
    uint64_t base;     /* The last of those. */
    uint64_t numbers;  /* The others, which tell sibling lambdas apart. */
    bool standard;     /* In the C++ standard library, which unrelated programs share. */
    ARRAY(uint32_t) phrases; /* Words, and pairs of neighbouring words; sorted. */
};

void spelling_init(struct spelling *spelling, const struct name *name);
void spelling_deinit(struct spelling *spelling);

/* Likeness reaches these exactly if the base names, or the stems, are equal. */
#define SAME_BASE_NAME 0.5
#define SAME_STEM 1.0

/* From 0 to 1. */
double spelling_likeness(const struct spelling *a, const struct spelling *b);

#endif
