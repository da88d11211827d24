/* The input's ranges and branches, placed on the instructions of the chosen binaries. */
#ifndef FILTERS_SYMBOLIZE_TRACE_H
#define FILTERS_SYMBOLIZE_TRACE_H

#include "common/binary/instructions.h"
#include "filters/symbolize/intake.h"

/* Both members are NULL for an address that starts no instruction of a chosen binary's function. */
struct spot {
    struct function *function;
    const struct instruction *instruction;
};

/* Instructions that ran one after another, by position in function_instructions. */
struct span {
    const struct context *context; /* Of addresses. */
    struct function *function;
    uint32_t first, last;
    uint64_t count;
};

/* A branch that leaves from a function of the profile, or enters a function. */
struct edge {
    const struct context *context; /* Of addresses. */
    struct spot from;
    struct function *to; /* NULL outside. */
    bool enters;         /* It goes to that function's entry. */
    uint64_t count;
};

struct trace {
    ARRAY(struct span) spans;
    ARRAY(struct edge) edges;
};

/* Empties the intake's ranges and branches. Those of other binaries are passed on, and those that
 * cannot be used become `skipped` records. Fails if the samples do not fit a binary, or if none can
 * be used. */
void trace_place(struct trace *trace, struct intake *intake, bool with_probes, struct keys *keys,
                 struct writer *writer);
void trace_deinit(struct trace *trace);

struct spot spot_at(const struct intake *intake, const struct label *binary, uint64_t recorded);

#endif
