#include "filters/overlap/options.h"

#include <fnmatch.h>

static bool fits_a_pattern(const struct overlap_options *settings, struct keys *keys,
                           struct function_key key, bool demangled)
{
    char *text = function_key_text(keys, key, demangled);
    bool fits = false;

    ARRAY_EACH(pattern, &settings->patterns)
        fits |=
            strstr(text, *pattern) || (strpbrk(*pattern, "*?") && fnmatch(*pattern, text, 0) == 0);
    free(text);
    return fits;
}

bool is_listed(const struct overlap_options *settings, struct keys *keys, struct function_key key,
               uint64_t largest_in_test, bool matched)
{
    if ((settings->value_cutoff < UINT64_MAX && largest_in_test >= settings->value_cutoff) ||
        (settings->unmatched && !matched))
        return true;
    return settings->patterns.count && (fits_a_pattern(settings, keys, key, false) ||
                                        fits_a_pattern(settings, keys, key, true));
}
