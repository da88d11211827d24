/* Functions' names as people read them: demangled, and without the hash of unique names. */
#ifndef FILTERS_EXPLAIN_DISPLAY_NAMES_H
#define FILTERS_EXPLAIN_DISPLAY_NAMES_H

#include "common/base/buffer.h"
#include "common/intern/keys.h"

struct display_names {
    struct keys *keys; /* Borrowed. */
    bool mangled;      /* Leave the names as they are. */
    bool with_parameters;
    ARRAY(char *) by_name;
};

/* Valid until display_names_deinit. */
const char *display_name(struct display_names *names, const struct name *name);
void display_names_deinit(struct display_names *names);

/* Appends text with \xHH for control characters, and for those in `also`. */
void add_printable(struct buffer *out, struct text text, const char *also);

#endif
