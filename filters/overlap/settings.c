#include "filters/overlap/settings.h"

#include <fnmatch.h>

static bool fits_a_pattern(const struct settings *settings, struct keys *keys,
                           struct subject subject, bool demangled)
{
    char *text = subject_text(keys, subject, demangled);
    bool fits = false;

    ARRAY_EACH(pattern, &settings->patterns)
        fits |=
            strstr(text, *pattern) || (strpbrk(*pattern, "*?") && fnmatch(*pattern, text, 0) == 0);
    free(text);
    return fits;
}

bool is_listed(const struct settings *settings, struct keys *keys, struct subject subject,
               uint64_t largest_in_test, bool matched)
{
    if ((settings->value_cutoff < UINT64_MAX && largest_in_test >= settings->value_cutoff) ||
        (settings->unmatched && !matched))
        return true;
    return settings->patterns.count && (fits_a_pattern(settings, keys, subject, false) ||
                                        fits_a_pattern(settings, keys, subject, true));
}
