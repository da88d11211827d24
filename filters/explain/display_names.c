#include "filters/explain/display_names.h"

#include "common/intern/demangle.h"

#include <ctype.h>

/* Whether an angle bracket after this text is part of an operator's name, or of an arrow. */
static bool starts_operator(struct text before)
{
    bool named = text_take_suffix(&before, "operator") || text_take_suffix(&before, "operator<") ||
                 text_take_suffix(&before, "operator>") || text_take_suffix(&before, "operator<=");

    if (!named)
        return text_take_suffix(&before, "-");

    unsigned char previous = before.size ? (unsigned char)before.data[before.size - 1] : ' ';

    return !isalnum(previous) && previous != '_';
}

/* Template arguments can run to thousands of characters, which hide the function's own name. */
static void elide_long_arguments(char *shown)
{
    enum { LONGEST_KEPT = 40 };
    char *out = shown, *opening = NULL;
    size_t depth = 0;

    for (const char *in = shown; *in; in++) {
        bool in_operator = starts_operator((struct text){shown, (size_t)(out - shown)});

        if (*in == '<' && !in_operator && depth++ == 0)
            opening = out;
        bool closes = *in == '>' && !in_operator && depth;
        depth -= closes;
        if (closes && !depth && out - opening > LONGEST_KEPT)
            out = mempcpy(opening, "<...", 4);
        *out++ = *in;
    }
    *out = '\0';
}

static char *make_display_name(const struct display_names *names, const struct name *name)
{
    static const char unique[] = ".__uniq.";

    if (names->mangled || !name->text)
        return xstrdup(name_shown(names->keys, name));
    char *shown = demangle(name->text, names->with_parameters);
    if (!names->with_parameters && strcmp(shown, name->text) != 0)
        elide_long_arguments(shown);
    char *suffix = strstr(shown, unique);
    if (suffix && suffix > shown) {
        const char *rest = suffix + strlen(unique);

        rest += strspn(rest, "0123456789");
        memmove(suffix, rest, strlen(rest) + 1);
    }
    return shown;
}

const char *display_name(struct display_names *names, const struct name *name)
{
    char **shown = array_slot(&names->by_name, name->id);

    if (!*shown)
        *shown = make_display_name(names, name);
    return *shown;
}

void display_names_deinit(struct display_names *names)
{
    ARRAY_EACH(shown, &names->by_name)
        free(*shown);
    array_deinit(&names->by_name);
}

void add_printable(struct buffer *out, struct text text, const char *also)
{
    for (size_t i = 0; i < text.size; i++) {
        unsigned char c = (unsigned char)text.data[i];

        if (c < ' ' || c == 0x7f || (*also && strchr(also, c))) {
            buffer_add_string(out, "\\x");
            buffer_add_hex(out, c, 2);
        } else {
            buffer_add_char(out, text.data[i]);
        }
    }
}
