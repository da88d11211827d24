/* One binary's part of the recording: its samples and stack frames, tied to instructions. */
#ifndef FILTERS_IP2RANGES_SAMPLED_BINARY_H
#define FILTERS_IP2RANGES_SAMPLED_BINARY_H

#include "common/addresses/resolve.h"
#include "filters/ip2ranges/call_graph.h"
#include "filters/ip2ranges/stack_tree.h"

/* A node of the tree of stacks that is a sampled instruction, or a call in progress. */
struct stack_frame {
    struct flow_function *flow_function;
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
    return &frame->flow_function->cfg.instructions.items[frame->position];
}

struct sampled_binary {
    const struct label *key;
    struct binary_mapping mapping;
    struct call_graph graph;
    ARRAY(struct stack_frame) frames; /* A frame follows its caller. */
    double weight; /* Divides the stream's counts into samples, as the estimate must know their
                      noise. */
    bool has_stacks;
    struct binary_fit fit;
};

/* Fills a table of struct sampled_binary, in order of their keys. Fails if a file cannot be the
 * binary that was recorded. */
void sampled_binaries_init(struct table *binaries, const struct stack_tree *tree);
void sampled_binary_deinit(struct sampled_binary *sampled);

#endif
