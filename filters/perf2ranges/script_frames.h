/* Places the call chains of perf script. Some versions of perf print run-time addresses there and
 * others file offsets, with nothing to say which, and often without the file's name. */
#ifndef FILTERS_PERF2RANGES_SCRIPT_FRAMES_H
#define FILTERS_PERF2RANGES_SCRIPT_FRAMES_H

#include "common/base/table.h"
#include "filters/perf2ranges/locator.h"

struct script_frame {
    uint64_t number;
    uint32_t file; /* The binary of that name without a build-id; BINARY_UNKNOWN if not printed. */
};

/* The offsets at which a binary has been mapped. */
struct mapped_extent {
    uint64_t start, end;
    uint32_t latest; /* For a binary without a build-id: what was last mapped under its name. */
    uint64_t frames; /* How many are known to be in it. */
};

struct script_frames {
    const struct binaries *binaries;     /* Borrowed. */
    ARRAY(struct script_frame) pending;  /* Of the current sample, leaf first. */
    ARRAY(struct mapped_extent) extents; /* By binary. */
    struct table owners;
    bool as_offsets;
    uint64_t samples, guessed_leaves;
};

void script_frames_init(struct script_frames *frames, const struct binaries *binaries);
void script_frames_deinit(struct script_frames *frames);

/* For each mapping of a file. `file` is as in struct script_frame. */
void script_frames_note_mapping(struct script_frames *frames, const struct perf_mapping *mapping,
                                uint32_t file);

/* Moves the pending frames to the sample, whose branches are in place. */
void script_frames_place(struct script_frames *frames, struct locator *locator,
                         struct sample *sample);

#endif
