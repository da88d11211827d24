/* What the writers of LLVM's formats share: the order in which LLVM keeps a profile's parts. */
#ifndef COMMON_FORMAT_LLVM_ORDER_H
#define COMMON_FORMAT_LLVM_ORDER_H

#include "common/profile/profile.h"

struct ordered_function {
    const struct function_samples *samples;
    const struct context *frames; /* The callers and then the function; NULL without contexts. */
    size_t position;
};

typedef ARRAY(struct ordered_function) ordered_function_array;

/* The top level of a finalized profile, by name, or with each context just before those that extend
 * it, which clang relies on to load a subtree. The caller releases the array. */
ordered_function_array llvm_order_functions(const struct profile *profile);

#endif
