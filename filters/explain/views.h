/* The views, each of which writes to view->output. */
#ifndef FILTERS_EXPLAIN_VIEWS_H
#define FILTERS_EXPLAIN_VIEWS_H

#include "common/base/cli.h"
#include "common/base/output.h"
#include "filters/explain/display_names.h"
#include "filters/explain/loaded_profile.h"

struct view {
    struct output output;
    struct display_names names;
    uint64_t limit;       /* Of rows, files or functions. */
    uint64_t context;     /* Source lines shown around those with counts. */
    cli_strings path_map; /* OLD=NEW, for source files that have moved. */
};

void show_top(struct view *view, const struct loaded_profile *loaded);
void show_source(struct view *view, struct loaded_profile *loaded);
void show_disassembly(struct view *view, const struct loaded_profile *loaded);
void show_folded(struct view *view, const struct loaded_profile *loaded);
/* One profile, or a base and a test profile, with the paths that they were read from. */
void show_page(struct view *view, struct loaded_profile *profiles, char *const *paths,
               size_t count);

/* Sentences on how far the profile can be trusted and what to change, each ending a line. */
void write_verdict(struct buffer *out, const struct loaded_profile *loaded);

/* Returns the exit status. */
int check_streams(const struct cli *cli);

static inline void view_add_name(struct view *view, const struct name *name)
{
    add_printable(&view->output.buffer, text_of(display_name(&view->names, name)), "");
}

#endif
