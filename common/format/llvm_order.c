#include "common/format/llvm_order.h"

static int by_frames(const void *a, const void *b)
{
    return context_compare(((const struct ordered_function *)a)->frames,
                           ((const struct ordered_function *)b)->frames);
}

ordered_function_array llvm_order_functions(const struct profile *profile)
{
    ordered_function_array functions = {0};

    array_reserve(&functions, profile->functions.count);
    ARRAY_EACH(samples, &profile->functions)
        array_push(&functions, (struct ordered_function){.samples = *samples});
    if (profile->flags & PROFILE_CONTEXTS) {
        ARRAY_EACH(function, &functions)
            function->frames = context_with_function(profile->keys, function->samples->callers,
                                                     function->samples->name);
        array_sort(&functions, by_frames);
    }
    for (size_t i = 0; i < functions.count; i++)
        functions.items[i].position = i;
    return functions;
}
