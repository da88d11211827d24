/* Undoes a sample's branches from the newest to the oldest. Each function takes the activation that
 * ran after the event and returns the one that ran before it. */
#include "filters/unwind/replay.h"

/* How many callers an interrupt can put between two branches of the code that it interrupted. */
enum { DEEPEST_INTERRUPT = 64 };

static struct activation *at(struct replay *replay, uint32_t activation)
{
    return &replay->activations.items[activation];
}

static uint32_t add(struct replay *replay, struct activation activation)
{
    array_push(&replay->activations, activation);
    return (uint32_t)replay->activations.count - 1;
}

uint32_t replay_add_caller(struct replay *replay, uint32_t activation,
                           const struct address_info *call, const struct address_info *where)
{
    uint32_t caller = add(replay, (struct activation){.oldest = where});
    struct activation *callee = at(replay, activation);

    callee->origin = where;
    callee->caller = caller;
    callee->call = call;
    return caller;
}

/* `call` is NULL after longjmp, an exception or an interrupt, and for a return to foreign code. */
static uint32_t undo_return(struct replay *replay, uint32_t current,
                            const struct address_info *call)
{
    const struct address_info *origin = call ? call : at(replay, current)->oldest;

    return add(replay, (struct activation){.origin = origin, .caller = current, .call = call});
}

static uint32_t undo_call(struct replay *replay, uint32_t current, const struct address_info *call)
{
    struct activation *callee = at(replay, current);

    callee->may_be_callback = false;
    /* Otherwise what looked like its return was something else, such as longjmp. */
    if (callee->call == call)
        return callee->caller;
    return replay_add_caller(replay, current, call, call);
}

static uint32_t undo_foreign_call(struct replay *replay, uint32_t current,
                                  const struct address_info *from)
{
    struct activation callee = *at(replay, current);

    if (callee.origin && !callee.origin->function)
        return callee.caller;
    uint32_t foreign = replay_add_caller(replay, current, NULL, from);

    /* It left by a tail call, so the return that was seen was the foreign code's own. */
    if (callee.call)
        *at(replay, foreign) = callee;
    return foreign;
}

/* The branches show nothing between `before` and what was undone last. */
static bool find_interrupted(struct replay *replay, uint32_t *current,
                             const struct address_info *before)
{
    const struct activation *activation = at(replay, *current);

    for (size_t depth = 0; activation->origin && depth < DEEPEST_INTERRUPT; depth++) {
        uint32_t caller = activation->caller;

        activation = at(replay, caller);
        if (address_runs_to(before, activation->oldest)) {
            *current = caller;
            return true;
        }
    }
    return false;
}

static uint32_t undo_gap(struct replay *replay, uint32_t current, const struct address_info *before)
{
    if (before->function && find_interrupted(replay, &current, before))
        return current;
    return undo_return(replay, current, NULL);
}

static uint32_t undo_interrupt(struct replay *replay, uint32_t current,
                               const struct address_info *from)
{
    if (find_interrupted(replay, &current, from))
        return current;
    return replay_add_caller(replay, current, NULL, from);
}

static bool is_jump(const struct address_info *info)
{
    return info->kind >= INSTRUCTION_CONDITIONAL && info->kind <= INSTRUCTION_INDIRECT_JUMP;
}

/* The instruction may be out of sight, so the target tells more. */
static uint32_t undo_from_foreign(struct replay *replay, uint32_t current,
                                  const struct address_info *from, const struct address_info *to)
{
    if (!to->function)
        return current;
    if (!to->is_entry)
        return undo_return(replay, current, is_jump(from) ? NULL : to->call);
    return is_jump(from) ? current : undo_foreign_call(replay, current, from);
}

static uint32_t undo_jump(struct replay *replay, uint32_t current, const struct address_info *from,
                          const struct address_info *to)
{
    struct activation *activation = at(replay, current);
    const struct address_info *call = activation->call;

    if (!to->function)
        activation->may_be_callback = call && call->kind == INSTRUCTION_CALL && !call->callee;
    else if (from->function != to->function && !to->is_entry)
        return undo_return(replay, current, NULL);
    return current;
}

static uint32_t undo_branch(struct replay *replay, uint32_t current,
                            const struct address_info *from, const struct address_info *to)
{
    if (!from->function)
        return undo_from_foreign(replay, current, from, to);
    if (is_jump(from))
        return undo_jump(replay, current, from, to);
    if (from->kind == INSTRUCTION_CALL || from->kind == INSTRUCTION_INDIRECT_CALL) {
        /* A retpoline calls into itself and then returns to the real target: a jump in all. */
        bool is_retpoline = from->function == to->function && !to->is_entry;

        return is_retpoline ? current : undo_call(replay, current, from);
    }
    if (from->kind == INSTRUCTION_RETURN)
        return to->is_entry ? current : undo_return(replay, current, to->call);
    if (from->kind == INSTRUCTION_SYSTEM && address_runs_to(from, to))
        return current;
    return undo_interrupt(replay, current, from);
}

void replay_branches(struct replay *replay, struct address_cache *cache,
                     struct branch_stack branches)
{
    replay->branches.count = replay->activations.count = 0;
    uint32_t current = add(replay, (struct activation){0});

    for (size_t i = 0; i < branches.count; i++) {
        struct replayed_branch branch = {.from = address_info_at(cache, branches.items[i].from),
                                         .to = address_info_at(cache, branches.items[i].to)};

        if (i && !address_runs_to(branch.to, at(replay, current)->oldest))
            current = undo_gap(replay, current, branch.to);
        at(replay, current)->oldest = branch.to;
        branch.to_activation = current;
        current = undo_branch(replay, current, branch.from, branch.to);
        at(replay, current)->oldest = branch.from;
        branch.from_activation = current;
        array_push(&replay->branches, branch);
    }
}

void replay_deinit(struct replay *replay)
{
    array_deinit(&replay->branches);
    array_deinit(&replay->activations);
}
