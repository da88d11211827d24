#include "filters/unwind/stack.h"

/* How many calls deeper the program may be by the time that its stack is read. */
enum { LONGEST_SKID = 4 };

/* A walk through the callers of one activation, in step with the recorded return addresses. */
struct stack_walk {
    struct replay *replay;
    struct address_cache *cache;
    struct call_chain stack;
    size_t next; /* The first return address that is not accounted for. */

    uint32_t activation;
    const struct address_info *where; /* Where the activation was when the stack was read. */
    bool in_doubt;                    /* The stack may not be that of these activations. */
    /* A recursive call that was taken for this activation's callee but may be its own. */
    const struct address_info *ambiguous;
};

static struct activation *activation_of(const struct stack_walk *walk)
{
    return &walk->replay->activations.items[walk->activation];
}

/* NULL past the end, and for an address that no known call returns to. */
static const struct address_info *call_at(const struct stack_walk *walk, size_t position)
{
    if (position >= walk->stack.count)
        return NULL;
    return address_info_at(walk->cache, walk->stack.items[position])->call;
}

static bool start_at(struct stack_walk *walk, uint32_t activation, const struct address_info *where,
                     size_t next)
{
    walk->activation = activation;
    walk->where = where;
    walk->next = next;
    return true;
}

/* The stack lags: its leaf lies in a range that newer branches have left. */
static bool start_in_the_past(struct stack_walk *walk, const struct address_info *leaf)
{
    const struct replayed_branch *branches = walk->replay->branches.items;

    for (size_t i = 0; i + 1 < walk->replay->branches.count; i++)
        if (address_runs_to(branches[i + 1].to, leaf) && address_runs_to(leaf, branches[i].from))
            return start_at(walk, branches[i].from_activation, leaf, 1);
    return false;
}

/* The stack is ahead: since the newest branch, the program has made calls or has returned. */
static bool start_in_the_future(struct stack_walk *walk, const struct address_info *leaf)
{
    const struct replayed_branch *newest = walk->replay->branches.items;
    const struct activation *activation = &walk->replay->activations.items[newest->to_activation];

    if (activation->call && activation->call->function == leaf->function)
        return start_at(walk, activation->caller, leaf, 1);
    for (size_t i = 1; newest->to->function && i <= LONGEST_SKID; i++) {
        const struct address_info *call = call_at(walk, i);

        if (call && call->function == newest->to->function)
            return start_at(walk, newest->to_activation, call, i + 1);
    }
    return false;
}

/* Finds the activation that the stack describes. */
static bool start(struct stack_walk *walk, const struct address_info *leaf)
{
    const struct replayed_branch *newest = walk->replay->branches.items;

    if (address_runs_to(newest->to, leaf))
        return start_at(walk, newest->to_activation, leaf, 1);
    walk->in_doubt = true;
    if (start_in_the_past(walk, leaf))
        return true;
    if (leaf->function == newest->to->function)
        return start_at(walk, newest->to_activation, leaf, 1);
    return start_in_the_future(walk, leaf);
}

static size_t after_foreign_frames(const struct stack_walk *walk)
{
    size_t position = walk->next;

    while (position < walk->stack.count && !call_at(walk, position))
        position++;
    return position;
}

static bool may_call_itself(const struct address_info *call)
{
    return call->kind == INSTRUCTION_INDIRECT_CALL || call->callee == call->function;
}

/* The branches say that `call` started this activation. A walk of frame pointers has it only if the
 * activation had its frame then, but other ways to take a stack always have it. */
static void account_for(struct stack_walk *walk, const struct address_info *call)
{
    bool framed = walk->where->framed, was_ambiguous = walk->ambiguous == call;
    size_t position = after_foreign_frames(walk);

    if (call_at(walk, position) == call) {
        bool may_be_callers = !framed && position == walk->next && may_call_itself(call);

        walk->ambiguous = was_ambiguous || may_be_callers ? call : NULL;
        walk->next = position + 1;
        walk->in_doubt = false;
    } else {
        walk->ambiguous = NULL;
        walk->in_doubt |= framed && !was_ambiguous;
    }
}

static void walk_known_callers(struct stack_walk *walk)
{
    for (const struct activation *activation; (activation = activation_of(walk))->origin;) {
        if (activation->call)
            account_for(walk, activation->call);
        else if (activation->origin->function)
            walk->next = after_foreign_frames(walk);
        walk->activation = activation->caller;
        walk->where = activation->origin;
    }
}

static void add_caller(struct stack_walk *walk, const struct address_info *call)
{
    walk->activation = replay_add_caller(walk->replay, walk->activation, call, call);
    walk->where = call;
    walk->in_doubt = false;
}

/* Frames may be missing between this activation and `call`. The code decides it if `call` is to the
 * activation's function, or to a function that has one call to it. */
static bool close_gap(struct stack_walk *walk, const struct address_info *call)
{
    const struct function *function = activation_of(walk)->oldest->function;

    if (!function || !call->callee)
        return false;
    struct direct_calls between =
        address_cache_calling(walk->cache, call->at.binary, call->callee, function);
    if (call->callee == function)
        return between.count == 0;
    if (between.count != 1 || !between.last->framed)
        return false;
    add_caller(walk, between.last);
    return true;
}

static void add_recorded_callers(struct stack_walk *walk)
{
    if (walk->ambiguous && walk->ambiguous != call_at(walk, walk->next))
        return;
    for (const struct address_info *call; (call = call_at(walk, walk->next)); walk->next++) {
        if ((!walk->where->framed || walk->in_doubt) && !close_gap(walk, call))
            return;
        add_caller(walk, call);
    }
}

/* Compilers that keep frame pointers may still omit them from functions that call nothing. */
static bool lacks_frame_pointer(const struct stack_walk *walk)
{
    const struct frame_analysis *analysis = walk->where->analysis;

    return analysis && !analysis->has_frame && (analysis->makes_calls || !call_at(walk, 1));
}

struct stack_result replay_attach_stack(struct replay *replay, struct address_cache *cache,
                                        struct call_chain stack)
{
    stack.count = MIN(stack.count, STACK_MAX_FRAMES + 1);
    struct stack_walk walk = {.replay = replay, .cache = cache, .stack = stack};

    if (!start(&walk, address_info_at(cache, stack.items[0])))
        return (struct stack_result){STACK_UNRELATED, replay->branches.items[0].to};
    size_t first = walk.next;
    walk_known_callers(&walk);
    add_recorded_callers(&walk);
    bool useless = walk.next == first && lacks_frame_pointer(&walk);
    return (struct stack_result){useless ? STACK_NO_FRAME_POINTER : STACK_USED, walk.where};
}
