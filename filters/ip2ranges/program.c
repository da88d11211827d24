#include "filters/ip2ranges/program.h"

void program_init(struct program *program, struct binary *binary)
{
    *program = (struct program){
        .builder = {.binary = binary},
        .by_function = xcalloc(binary_functions(binary).count, sizeof *program->by_function)};
}

void program_deinit(struct program *program)
{
    ARRAY_EACH(each, &program->routines) {
        struct routine *routine = *each;

        circulation_deinit(&routine->total);
        network_deinit(&routine->network);
        cfg_deinit(&routine->cfg);
        free(routine->sites);
        free(routine);
    }
    array_deinit(&program->routines);
    array_deinit(&program->calls);
    free(program->by_function);
    arena_deinit(&program->shapes);
    cfg_builder_deinit(&program->builder);
}

struct routine *program_routine(struct program *program, struct function *function)
{
    struct routine *routine = program->by_function[function->number];

    if (routine)
        return routine;
    routine = program->by_function[function->number] = xcalloc(1, sizeof *routine);
    cfg_build(&routine->cfg, &program->builder, function);
    network_init(&routine->network, &routine->cfg);
    routine->sites = xcalloc(routine->cfg.instructions.count, sizeof *routine->sites);
    array_push(&program->routines, routine);
    return routine;
}

static struct routine *callee_of(const struct program *program, const struct routine *caller,
                                 const struct instruction *instruction)
{
    if (!instruction->target)
        return NULL;

    struct function *callee =
        binary_function_entered_at(program->builder.binary, instruction->target);

    if (!callee || (callee == caller->cfg.function && instruction->kind != INSTRUCTION_CALL))
        return NULL;
    return program->by_function[callee->number];
}

static void find_calls(struct program *program, struct routine *caller)
{
    const struct cfg *cfg = &caller->cfg;
    uint32_t *exit_arcs = xcalloc(cfg->blocks.count, sizeof *exit_arcs);

    ARRAY_EACH(arc, &caller->network.arcs)
        if (arc->kind == ARC_EXIT)
            exit_arcs[block_of_node(arc->from)] = (uint32_t)(arc - caller->network.arcs.items);
    for (uint32_t i = 0; i < cfg->instructions.count; i++) {
        const struct instruction *instruction = &cfg->instructions.items[i];
        struct routine *callee = callee_of(program, caller, instruction);
        uint32_t block = cfg->block_of[i];
        uint32_t arc = instruction->kind == INSTRUCTION_CONDITIONAL ? exit_arcs[block] : block;

        if (callee)
            array_push(&program->calls, (struct call){caller, callee, i, arc, .share = 1});
    }
    free(exit_arcs);
}

static int compare_routines(const struct routine *a, const struct routine *b)
{
    return COMPARE(a->cfg.function->number, b->cfg.function->number);
}

static int by_address(const void *a, const void *b)
{
    return compare_routines(*(struct routine *const *)a, *(struct routine *const *)b);
}

static int by_caller(const void *left, const void *right)
{
    const struct call *a = left, *b = right;

    if (a->caller != b->caller)
        return compare_routines(a->caller, b->caller);
    return a->position != b->position ? COMPARE(a->position, b->position)
                                      : compare_routines(a->callee, b->callee);
}

void program_sort_calls(struct program *program)
{
    array_sort(&program->calls, by_caller);
    for (size_t i = 0; i < program->calls.count; i++) {
        struct routine *caller = program->calls.items[i].caller;

        if (!i || program->calls.items[i - 1].caller != caller)
            caller->first_call = i;
        caller->call_count = i + 1 - caller->first_call;
    }
}

void program_link(struct program *program)
{
    array_sort(&program->routines, by_address);
    ARRAY_EACH(routine, &program->routines)
        find_calls(program, *routine);
    program_sort_calls(program);
}
