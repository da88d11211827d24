/* The text of the source lines that have counts, and of those around them. */
#ifndef FILTERS_EXPLAIN_SOURCE_TEXT_H
#define FILTERS_EXPLAIN_SOURCE_TEXT_H

#include "filters/explain/source_counts.h"
#include "filters/explain/views.h"

struct excerpt_line {
    uint64_t number;
    struct text text; /* Empty if the file cannot be read or is too short. */
    /* One for each function with counts on the line; none for a line that is only near some. */
    struct {
        const struct counted_line *items;
        size_t count;
    } counted;
};

struct excerpt {
    ARRAY(struct excerpt_line) lines;
    struct buffer content;
    char *note; /* Owned: why text is missing or where else it came from; or NULL. */
};

struct excerpt excerpt_of(const struct counted_file *file, const struct view *view);
void excerpt_deinit(struct excerpt *excerpt);

#endif
