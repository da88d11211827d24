#include "filters/explain/titles.h"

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
static void elide_long_arguments(char *title)
{
    enum { LONGEST_KEPT = 40 };
    char *out = title, *opening = NULL;
    size_t depth = 0;

    for (const char *in = title; *in; in++) {
        bool in_operator = starts_operator((struct text){title, (size_t)(out - title)});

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

static char *make_title(const struct titles *titles, const struct name *name)
{
    static const char unique[] = ".__uniq.";

    if (titles->mangled || !name->text)
        return xstrdup(name_shown(titles->keys, name));
    char *title = demangle(name->text, titles->with_parameters);
    if (!titles->with_parameters && strcmp(title, name->text) != 0)
        elide_long_arguments(title);
    char *suffix = strstr(title, unique);
    if (suffix && suffix > title) {
        const char *rest = suffix + strlen(unique);

        rest += strspn(rest, "0123456789");
        memmove(suffix, rest, strlen(rest) + 1);
    }
    return title;
}

const char *title_of(struct titles *titles, const struct name *name)
{
    char **title = array_slot(&titles->by_name, name->id);

    if (!*title)
        *title = make_title(titles, name);
    return *title;
}

void titles_deinit(struct titles *titles)
{
    ARRAY_EACH(title, &titles->by_name)
        free(*title);
    array_deinit(&titles->by_name);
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
