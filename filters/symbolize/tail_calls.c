#include "filters/symbolize/tail_calls.h"

struct tail_call_path {
    struct {
        const struct instruction *call;
        const struct function *callee;
    } key;
    struct resolved_address_list jumps;
};

/* A function that a search has reached. */
struct reached_function {
    struct function *key;
    const struct seen_call *through; /* The first call that led here. */
    uint32_t before;                 /* The visit that this call leaves from, unless length is 0. */
    uint32_t length;                 /* In jumps. */
    uint32_t ways_in;
};

void tail_calls_init(struct tail_calls *tail_calls)
{
    *tail_calls = (struct tail_calls){.answers = TABLE_OF(struct tail_call_path)};
}

void tail_calls_deinit(struct tail_calls *tail_calls)
{
    array_deinit(&tail_calls->calls);
    array_deinit(&tail_calls->jumps);
    table_deinit(&tail_calls->answers);
    arena_deinit(&tail_calls->arena);
}

static int compare_calls(const void *left, const void *right)
{
    const struct seen_call *a = left, *b = right;

    if (a->from.function != b->from.function)
        return COMPARE((uintptr_t)a->from.function, (uintptr_t)b->from.function);
    if (a->from.instruction != b->from.instruction)
        return COMPARE((uintptr_t)a->from.instruction, (uintptr_t)b->from.instruction);
    return COMPARE((uintptr_t)a->to, (uintptr_t)b->to);
}

void tail_calls_learn(struct tail_calls *tail_calls, const struct resolved_counts *counts)
{
    struct distinct {
        struct seen_call key;
    };
    struct table distinct = TABLE_OF(struct distinct);

    ARRAY_EACH(branch, &counts->branches)
        if (branch->enters && branch->from.function &&
            branch->from.instruction->kind != INSTRUCTION_RETURN)
            table_insert(&distinct, &(struct seen_call){branch->from, branch->to});
    table_sort(&distinct, compare_calls);
    TABLE_EACH(struct seen_call, seen, &distinct) {
        array_push(&tail_calls->calls, *seen);
        if (!instruction_is_call(seen->from.instruction) && seen->to != seen->from.function)
            array_push(&tail_calls->jumps, *seen);
    }
    table_deinit(&distinct);
}

/* The position of the first call that is not below `wanted`. */
static size_t first_call(const seen_call_array *calls, struct seen_call wanted)
{
    size_t low = 0, high = calls->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (compare_calls(&calls->items[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void arrive(struct table *visits, struct reached_function arrival)
{
    struct reached_function *visit = table_insert(visits, (const void *)&arrival.key);

    if (!visit->ways_in)
        *visit = arrival;
    visit->ways_in++;
}

/* Starts from where the call was seen to go, and where its instruction says that it goes. */
static void start_search(const struct tail_calls *tail_calls, struct resolved_address call,
                         struct table *visits)
{
    const seen_call_array *calls = &tail_calls->calls;

    for (size_t i = first_call(calls, (struct seen_call){.from = call});
         i < calls->count && calls->items[i].from.instruction == call.instruction; i++)
        arrive(visits, (struct reached_function){.key = calls->items[i].to});
    if (visits->count || !call.instruction->target)
        return;

    struct function *direct =
        binary_function_entered_at(call.function->binary, call.instruction->target);

    if (direct)
        arrive(visits, (struct reached_function){.key = direct});
}

/* Breadth first, and never on from the callee. */
static void follow_jumps(const struct tail_calls *tail_calls, const struct function *callee,
                         struct table *visits)
{
    const seen_call_array *jumps = &tail_calls->jumps;

    for (uint32_t next = 0; next < visits->count; next++) {
        struct reached_function from = ((struct reached_function *)visits->entries)[next];

        if (from.key == callee || from.length == TAIL_CALLS_MAX)
            continue;
        for (size_t i = first_call(jumps, (struct seen_call){.from.function = from.key});
             i < jumps->count && jumps->items[i].from.function == from.key; i++)
            arrive(visits, (struct reached_function){jumps->items[i].to, &jumps->items[i], next,
                                                     from.length + 1, 0});
    }
}

/* The way is the only one if each function on it has a single way in. */
static struct resolved_address_list only_way(struct tail_calls *tail_calls,
                                             const struct table *visits,
                                             const struct reached_function *end)
{
    struct resolved_address jumps[TAIL_CALLS_MAX];

    for (const struct reached_function *visit = end; visit->ways_in == 1;
         visit = (const struct reached_function *)visits->entries + visit->before) {
        if (!visit->length)
            return (struct resolved_address_list){
                arena_copy(&tail_calls->arena, jumps, end->length * sizeof *jumps), end->length};
        jumps[visit->length - 1] = visit->through->from;
    }
    return (struct resolved_address_list){0};
}

static struct resolved_address_list search(struct tail_calls *tail_calls,
                                           struct resolved_address call, struct function *callee)
{
    struct table visits = TABLE_OF(struct reached_function);
    struct resolved_address_list way = {0};

    start_search(tail_calls, call, &visits);
    if (!table_find(&visits, (const void *)&callee)) {
        follow_jumps(tail_calls, callee, &visits);

        const struct reached_function *end = table_find(&visits, (const void *)&callee);

        if (end)
            way = only_way(tail_calls, &visits, end);
    }
    table_deinit(&visits);
    return way;
}

struct resolved_address_list tail_calls_between(struct tail_calls *tail_calls,
                                                struct resolved_address call,
                                                struct function *callee)
{
    if (!tail_calls->jumps.count || call.instruction->target == callee->entry)
        return (struct resolved_address_list){0};

    size_t known = tail_calls->answers.count;
    struct tail_call_path *answer = table_insert(
        &tail_calls->answers, &(struct tail_call_path){.key = {call.instruction, callee}});

    if (tail_calls->answers.count > known)
        answer->jumps = search(tail_calls, call, callee);
    return answer->jumps;
}
