/* Profiles' counts by source file and line. */
#ifndef FILTERS_EXPLAIN_LISTING_H
#define FILTERS_EXPLAIN_LISTING_H

#include "filters/explain/tree.h"
#include "filters/explain/views.h"

struct counted_line {
    struct {
        const struct label *file;
        uint64_t number;
    } key;
    const struct name *function; /* The hottest of those on the line. */
    uint64_t function_count;
    uint64_t counts[TREE_SIDES];
};

struct counted_file {
    const struct label *path;
    const struct counted_line *lines; /* By number. */
    size_t line_count;
    double heat;
};

struct listing {
    struct table lines;
    ARRAY(struct counted_file) files; /* After listing_finish; the hottest first. */
    uint64_t totals[TREE_SIDES], unplaced[TREE_SIDES];
};

void listing_init(struct listing *listing);
/* Consults the subject's binaries for what its stream does not say. */
void listing_add(struct listing *listing, struct subject *subject, size_t side);
void listing_finish(struct listing *listing);
void listing_deinit(struct listing *listing);

/* One line to show. `counted` is NULL for one that is only near a count. */
struct shown_line {
    uint64_t number;
    struct text text; /* Empty if the file cannot be read or is too short. */
    const struct counted_line *counted;
};

/* The lines with counts and those around them. Owns the file's text. */
struct excerpt {
    ARRAY(struct shown_line) lines;
    struct buffer content;
    const char *problem; /* Why the text is missing, or NULL. */
};

struct excerpt excerpt_of(const struct counted_file *file, const struct view *view);
void excerpt_deinit(struct excerpt *excerpt);

#endif
