/* One binary's part of the recording: its samples and stack frames, tied to instructions. */
#ifndef FILTERS_IP2RANGES_SUBJECT_H
#define FILTERS_IP2RANGES_SUBJECT_H

#include "filters/ip2ranges/intake.h"
#include "filters/ip2ranges/program.h"

/* A node of the tree of stacks that is a sampled instruction, or a call in progress. */
struct stack_frame {
    struct routine *routine;
    uint32_t position; /* Among its instructions. */
    uint32_t caller;   /* The position of the frame that called it, plus one; or 0. */
    double samples;
    bool is_leaf;
    /* Its function had no frame set up there, so the stack lacks the caller. `caller` is further
     * out. */
    bool lost_caller;
};

static inline const struct instruction *frame_instruction(const struct stack_frame *frame)
{
    return &frame->routine->cfg.instructions.items[frame->position];
}

struct subject {
    const struct label *key;
    struct placement placement;
    struct program program;
    ARRAY(struct stack_frame) frames; /* A frame follows its caller. */
    bool has_stacks;
    uint64_t used, outside_code, outside_functions, off_instructions; /* Samples. */
};

/* Fills a table of struct subject, in order of their keys. Fails if a file cannot be the binary
 * that was recorded. */
void subjects_init(struct table *subjects, const struct intake *intake);
void subject_deinit(struct subject *subject);

/* Reports the samples that could not be used. */
void subject_put_skipped(const struct subject *subject, struct keys *keys, struct writer *writer);

#endif
