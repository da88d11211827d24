/* Reads the text of perf script, with any choice of fields that includes ip or brstack. */
#ifndef FILTERS_PERF2RANGES_SCRIPT_H
#define FILTERS_PERF2RANGES_SCRIPT_H

#include "common/base/input.h"
#include "filters/perf2ranges/recording.h"
#include "filters/perf2ranges/script_fields.h"
#include "filters/perf2ranges/script_frames.h"

void script_read(struct recording *recording, struct input *input);

/* The rest is shared among the parts of this reader. */

/* What a sample's first line says, kept while its frames are read. */
struct script_heading {
    uint64_t line; /* 0 if there is none. */
    uint32_t pid;
    uint64_t moment; /* As in struct sample. */
    bool selected, has_time;
};

struct script {
    struct recording *recording; /* Borrowed. */
    struct input *input;         /* Borrowed. */

    /* The text need not say whose a sample is, nor that a process has forked. So this holds the
     * mappings of all processes, or until there are some, BINARY_ABSOLUTE. */
    struct address_space *any_process;
    bool has_mappings;
    bool processes_collide, collision_mattered;

    struct script_heading heading;
    struct script_frames frames;
    bool frames_may_be_samples; /* The pending ones are indented like samples of only an ip. */
    size_t blank_lines;         /* Since the last line with text. */
    bool spaced_frames;         /* One blank line between frames does not end their stack. */
    uint64_t repeats, repeats_line;
    uint64_t malformed, damaged; /* Lines not wholly understood; those with a bad branch entry. */
    size_t last_line_size;
    struct buffer scratch;
};

/* script_events.c: takes a line from PERF_RECORD_ on. False if it is malformed. */
bool script_take_event(struct script *script, struct text text);

/* script_ending.c: judges a last line that has no line end. */
bool script_line_looks_whole(const struct script *script, struct text line);

#endif
