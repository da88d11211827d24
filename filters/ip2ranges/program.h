/* The sampled functions of one binary, and the calls among them. */
#ifndef FILTERS_IP2RANGES_PROGRAM_H
#define FILTERS_IP2RANGES_PROGRAM_H

#include "common/binary/shape.h"
#include "filters/ip2ranges/network.h"

/* An instruction, as a place where samples land. */
struct site {
    double samples;
    double cost; /* How many of them to expect for each unit of flow. */
};

struct routine {
    struct cfg cfg;
    struct network network;
    struct site *sites; /* By instruction. */
    double samples;
    const struct shape *shape; /* NULL until a stack needs it. */
    size_t first_call, call_count;

    struct circulation total; /* Over all contexts. */
    double called;            /* The flow of the calls to it. */
    struct force mismatch;    /* How `called` is drawn towards the flow of the entry. */
    double seen;              /* The samples whose stacks show a call to it. */
};

/* A call or tail call. An indirect call has one for each callee that stacks show. */
struct call {
    struct routine *caller, *callee;
    uint32_t position; /* Among the caller's instructions. */
    uint32_t arc;      /* The caller's arc that holds it. */
    double share;      /* Of that arc's flow: 1 for a direct call. */
    /* For an indirect call, the samples whose stacks show it with this callee, and with any. */
    double seen, seen_at_site;
};

struct program {
    struct cfg_builder builder;
    struct routine **by_function;     /* NULL for a function that was never seen. */
    ARRAY(struct routine *) routines; /* Owned. */
    ARRAY(struct call) calls;
    struct arena shapes;
};

void program_init(struct program *program, struct binary *binary);
void program_deinit(struct program *program);

/* Adds the function if it is new. It must have an instruction. */
struct routine *program_routine(struct program *program, struct function *function);

/* After the last function: sorts them by address, and finds their direct calls. */
void program_link(struct program *program);

/* After adding calls: puts them in order of caller, position and callee. */
void program_sort_calls(struct program *program);

struct call_list {
    struct call *items;
    size_t count;
};

static inline struct call_list routine_calls(const struct program *program,
                                             const struct routine *caller)
{
    return (struct call_list){caller->call_count ? &program->calls.items[caller->first_call] : NULL,
                              caller->call_count};
}

static inline const struct instruction *call_instruction(const struct call *call)
{
    return &call->caller->cfg.instructions.items[call->position];
}

static inline double routine_entries(const struct routine *routine)
{
    return routine->total.flows[routine->network.entry_arc];
}

#endif
