#include "filters/unwind/stack.h"

/* How many calls deeper the program may be by the time that its stack is read. */
enum { LONGEST_SKID = 4 };

/* A climb through the callers of one activation, in step with the recorded return addresses. */
struct climb {
    struct history *history;
    struct sites *sites;
    struct place_list stack;
    size_t next; /* The first return address that is not accounted for. */

    uint32_t activation;
    const struct site *place; /* Where the activation was when the stack was read. */
    bool in_doubt;            /* The stack may not be that of these activations. */
    /* A recursive call that was taken for this activation's callee but may be its own. */
    const struct site *ambiguous;
};

static struct activation *activation_of(const struct climb *climb)
{
    return &climb->history->activations.items[climb->activation];
}

/* NULL past the end, and for an address that no known call returns to. */
static const struct site *call_at(const struct climb *climb, size_t position)
{
    if (position >= climb->stack.count)
        return NULL;
    return site_at(climb->sites, climb->stack.items[position])->call;
}

static bool start_at(struct climb *climb, uint32_t activation, const struct site *place,
                     size_t next)
{
    climb->activation = activation;
    climb->place = place;
    climb->next = next;
    return true;
}

/* The stack lags: its leaf lies in a range that newer branches have left. */
static bool start_in_the_past(struct climb *climb, const struct site *leaf)
{
    const struct taken_branch *branches = climb->history->branches.items;

    for (size_t i = 0; i + 1 < climb->history->branches.count; i++)
        if (site_runs_to(branches[i + 1].to, leaf) && site_runs_to(leaf, branches[i].from))
            return start_at(climb, branches[i].from_activation, leaf, 1);
    return false;
}

/* The stack is ahead: since the newest branch, the program has made calls or has returned. */
static bool start_in_the_future(struct climb *climb, const struct site *leaf)
{
    const struct taken_branch *newest = climb->history->branches.items;
    const struct activation *activation = &climb->history->activations.items[newest->to_activation];

    if (activation->call && activation->call->function == leaf->function)
        return start_at(climb, activation->caller, leaf, 1);
    for (size_t i = 1; newest->to->function && i <= LONGEST_SKID; i++) {
        const struct site *call = call_at(climb, i);

        if (call && call->function == newest->to->function)
            return start_at(climb, newest->to_activation, call, i + 1);
    }
    return false;
}

/* Finds the activation that the stack describes. */
static bool start(struct climb *climb, const struct site *leaf)
{
    const struct taken_branch *newest = climb->history->branches.items;

    if (site_runs_to(newest->to, leaf))
        return start_at(climb, newest->to_activation, leaf, 1);
    climb->in_doubt = true;
    if (start_in_the_past(climb, leaf))
        return true;
    if (leaf->function == newest->to->function)
        return start_at(climb, newest->to_activation, leaf, 1);
    return start_in_the_future(climb, leaf);
}

static size_t after_foreign_frames(const struct climb *climb)
{
    size_t position = climb->next;

    while (position < climb->stack.count && !call_at(climb, position))
        position++;
    return position;
}

static bool may_call_itself(const struct site *call)
{
    return call->kind == INSTRUCTION_INDIRECT_CALL || call->callee == call->function;
}

/* The branches say that `call` started this activation. A walk of frame pointers has it only if the
 * activation had its frame then, but other ways to take a stack always have it. */
static void account_for(struct climb *climb, const struct site *call)
{
    bool framed = climb->place->framed, was_ambiguous = climb->ambiguous == call;
    size_t position = after_foreign_frames(climb);

    if (call_at(climb, position) == call) {
        bool may_be_callers = !framed && position == climb->next && may_call_itself(call);

        climb->ambiguous = was_ambiguous || may_be_callers ? call : NULL;
        climb->next = position + 1;
        climb->in_doubt = false;
    } else {
        climb->ambiguous = NULL;
        climb->in_doubt |= framed && !was_ambiguous;
    }
}

static void climb_known_callers(struct climb *climb)
{
    for (const struct activation *activation; (activation = activation_of(climb))->origin;) {
        if (activation->call)
            account_for(climb, activation->call);
        else if (activation->origin->function)
            climb->next = after_foreign_frames(climb);
        climb->activation = activation->caller;
        climb->place = activation->origin;
    }
}

static void add_caller(struct climb *climb, const struct site *call)
{
    climb->activation = history_add_caller(climb->history, climb->activation, call, call);
    climb->place = call;
    climb->in_doubt = false;
}

/* Frames may be missing between this activation and `call`. The code settles it if `call` is to the
 * activation's function, or to a function that has one call to it. */
static bool close_gap(struct climb *climb, const struct site *call)
{
    const struct function *function = activation_of(climb)->oldest->function;

    if (!function || !call->callee)
        return false;
    struct direct_calls between =
        sites_calling(climb->sites, call->place.binary, call->callee, function);
    if (call->callee == function)
        return between.count == 0;
    if (between.count != 1 || !between.last->framed)
        return false;
    add_caller(climb, between.last);
    return true;
}

static void add_recorded_callers(struct climb *climb)
{
    if (climb->ambiguous && climb->ambiguous != call_at(climb, climb->next))
        return;
    for (const struct site *call; (call = call_at(climb, climb->next)); climb->next++) {
        if ((!climb->place->framed || climb->in_doubt) && !close_gap(climb, call))
            return;
        add_caller(climb, call);
    }
}

/* Compilers that keep frame pointers may still omit them from functions that call nothing. */
static bool lacks_frame_pointer(const struct climb *climb)
{
    const struct shape *shape = climb->place->shape;

    return shape && !shape->has_frame && (shape->makes_calls || !call_at(climb, 1));
}

struct stack_result history_attach_stack(struct history *history, struct sites *sites,
                                         struct place_list stack)
{
    stack.count = MIN(stack.count, STACK_MAX_FRAMES + 1);
    struct climb climb = {.history = history, .sites = sites, .stack = stack};

    if (!start(&climb, site_at(sites, stack.items[0])))
        return (struct stack_result){STACK_UNRELATED, history->branches.items[0].to};
    size_t first = climb.next;
    climb_known_callers(&climb);
    add_recorded_callers(&climb);
    bool useless = climb.next == first && lacks_frame_pointer(&climb);
    return (struct stack_result){useless ? STACK_NO_FRAME_POINTER : STACK_USED, climb.place};
}
