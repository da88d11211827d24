/* Undoes a sample's branches from the newest to the oldest. Each function takes the activation that
 * ran after the event and returns the one that ran before it. */
#include "filters/unwind/history.h"

/* How many callers an interrupt can put between two branches of the code that it interrupted. */
enum { DEEPEST_INTERRUPT = 64 };

static struct activation *at(struct history *history, uint32_t activation)
{
    return &history->activations.items[activation];
}

static uint32_t add(struct history *history, struct activation activation)
{
    array_push(&history->activations, activation);
    return (uint32_t)history->activations.count - 1;
}

uint32_t history_add_caller(struct history *history, uint32_t activation, const struct site *call,
                            const struct site *place)
{
    uint32_t caller = add(history, (struct activation){.oldest = place});
    struct activation *callee = at(history, activation);

    callee->origin = place;
    callee->caller = caller;
    callee->call = call;
    return caller;
}

/* `call` is NULL after longjmp, an exception or an interrupt, and for a return to foreign code. */
static uint32_t undo_return(struct history *history, uint32_t current, const struct site *call)
{
    const struct site *origin = call ? call : at(history, current)->oldest;

    return add(history, (struct activation){.origin = origin, .caller = current, .call = call});
}

static uint32_t undo_call(struct history *history, uint32_t current, const struct site *call)
{
    struct activation *callee = at(history, current);

    callee->may_be_callback = false;
    /* Otherwise what looked like its return was something else, such as longjmp. */
    if (callee->call == call)
        return callee->caller;
    return history_add_caller(history, current, call, call);
}

static uint32_t undo_foreign_call(struct history *history, uint32_t current,
                                  const struct site *from)
{
    struct activation callee = *at(history, current);

    if (callee.origin && !callee.origin->function)
        return callee.caller;
    uint32_t foreign = history_add_caller(history, current, NULL, from);

    /* It left by a tail call, so the return that was seen was the foreign code's own. */
    if (callee.call)
        *at(history, foreign) = callee;
    return foreign;
}

/* The branches show nothing between `before` and what was undone last. */
static bool find_interrupted(struct history *history, uint32_t *current, const struct site *before)
{
    const struct activation *activation = at(history, *current);

    for (size_t depth = 0; activation->origin && depth < DEEPEST_INTERRUPT; depth++) {
        uint32_t caller = activation->caller;

        activation = at(history, caller);
        if (site_runs_to(before, activation->oldest)) {
            *current = caller;
            return true;
        }
    }
    return false;
}

static uint32_t undo_gap(struct history *history, uint32_t current, const struct site *before)
{
    if (before->function && find_interrupted(history, &current, before))
        return current;
    return undo_return(history, current, NULL);
}

static uint32_t undo_interrupt(struct history *history, uint32_t current, const struct site *from)
{
    if (find_interrupted(history, &current, from))
        return current;
    return history_add_caller(history, current, NULL, from);
}

static bool is_jump(const struct site *site)
{
    return site->kind >= INSTRUCTION_CONDITIONAL && site->kind <= INSTRUCTION_INDIRECT_JUMP;
}

/* The instruction may be out of sight, so the target tells more. */
static uint32_t undo_from_foreign(struct history *history, uint32_t current,
                                  const struct site *from, const struct site *to)
{
    if (!to->function)
        return current;
    if (!to->is_entry)
        return undo_return(history, current, is_jump(from) ? NULL : to->call);
    return is_jump(from) ? current : undo_foreign_call(history, current, from);
}

static uint32_t undo_jump(struct history *history, uint32_t current, const struct site *from,
                          const struct site *to)
{
    struct activation *activation = at(history, current);
    const struct site *call = activation->call;

    if (!to->function)
        activation->may_be_callback = call && call->kind == INSTRUCTION_CALL && !call->callee;
    else if (from->function != to->function && !to->is_entry)
        return undo_return(history, current, NULL);
    return current;
}

static uint32_t undo_branch(struct history *history, uint32_t current, const struct site *from,
                            const struct site *to)
{
    if (!from->function)
        return undo_from_foreign(history, current, from, to);
    if (is_jump(from))
        return undo_jump(history, current, from, to);
    if (from->kind == INSTRUCTION_CALL || from->kind == INSTRUCTION_INDIRECT_CALL) {
        /* A retpoline calls into itself and then returns to the real target: a jump in all. */
        bool is_retpoline = from->function == to->function && !to->is_entry;

        return is_retpoline ? current : undo_call(history, current, from);
    }
    if (from->kind == INSTRUCTION_RETURN)
        return to->is_entry ? current : undo_return(history, current, to->call);
    if (from->kind == INSTRUCTION_SYSTEM && site_runs_to(from, to))
        return current;
    return undo_interrupt(history, current, from);
}

void history_replay(struct history *history, struct sites *sites, struct jump_list branches)
{
    history->branches.count = history->activations.count = 0;
    uint32_t current = add(history, (struct activation){0});

    for (size_t i = 0; i < branches.count; i++) {
        struct taken_branch branch = {.from = site_at(sites, branches.items[i].from),
                                      .to = site_at(sites, branches.items[i].to)};

        if (i && !site_runs_to(branch.to, at(history, current)->oldest))
            current = undo_gap(history, current, branch.to);
        at(history, current)->oldest = branch.to;
        branch.to_activation = current;
        current = undo_branch(history, current, branch.from, branch.to);
        at(history, current)->oldest = branch.from;
        branch.from_activation = current;
        array_push(&history->branches, branch);
    }
}

void history_deinit(struct history *history)
{
    array_deinit(&history->branches);
    array_deinit(&history->activations);
}
