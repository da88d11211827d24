/* Functions' names as people read them: demangled, and without the hash of unique names. */
#ifndef FILTERS_EXPLAIN_TITLES_H
#define FILTERS_EXPLAIN_TITLES_H

#include "common/base/buffer.h"
#include "common/intern/keys.h"

struct titles {
    struct keys *keys; /* Borrowed. */
    bool mangled;      /* Leave the names as they are. */
    bool with_parameters;
    ARRAY(char *) by_name;
};

/* Valid until titles_deinit. */
const char *title_of(struct titles *titles, const struct name *name);
void titles_deinit(struct titles *titles);

/* Appends text with \xHH for control characters, and for those in `also`. */
void add_printable(struct buffer *out, struct text text, const char *also);

#endif
