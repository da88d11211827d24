#include "filters/symbolize/tail_calls.h"

struct answer {
    struct {
        const struct instruction *call;
        const struct function *callee;
    } key;
    struct spot_list jumps;
};

/* A function that a search has reached. */
struct visit {
    struct function *key;
    const struct link *through; /* The first link that led here. */
    uint32_t before;            /* The visit that this link leaves from, unless length is 0. */
    uint32_t length;            /* In jumps. */
    uint32_t ways_in;
};

void tail_calls_init(struct tail_calls *tail_calls)
{
    *tail_calls = (struct tail_calls){.answers = TABLE_OF(struct answer)};
}

void tail_calls_deinit(struct tail_calls *tail_calls)
{
    array_deinit(&tail_calls->links);
    array_deinit(&tail_calls->jumps);
    table_deinit(&tail_calls->answers);
    arena_deinit(&tail_calls->arena);
}

static int compare_links(const void *left, const void *right)
{
    const struct link *a = left, *b = right;

    if (a->from.function != b->from.function)
        return COMPARE((uintptr_t)a->from.function, (uintptr_t)b->from.function);
    if (a->from.instruction != b->from.instruction)
        return COMPARE((uintptr_t)a->from.instruction, (uintptr_t)b->from.instruction);
    return COMPARE((uintptr_t)a->to, (uintptr_t)b->to);
}

void tail_calls_learn(struct tail_calls *tail_calls, const struct trace *trace)
{
    struct distinct {
        struct link key;
    };
    struct table distinct = TABLE_OF(struct distinct);

    ARRAY_EACH(edge, &trace->edges)
        if (edge->enters && edge->from.function &&
            edge->from.instruction->kind != INSTRUCTION_RETURN)
            table_insert(&distinct, &(struct link){edge->from, edge->to});
    table_sort(&distinct, compare_links);
    TABLE_EACH(struct link, link, &distinct) {
        array_push(&tail_calls->links, *link);
        if (!instruction_is_call(link->from.instruction) && link->to != link->from.function)
            array_push(&tail_calls->jumps, *link);
    }
    table_deinit(&distinct);
}

/* The position of the first link that is not below `wanted`. */
static size_t first_link(const link_array *links, struct link wanted)
{
    size_t low = 0, high = links->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (compare_links(&links->items[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void arrive(struct table *visits, struct visit arrival)
{
    struct visit *visit = table_insert(visits, (const void *)&arrival.key);

    if (!visit->ways_in)
        *visit = arrival;
    visit->ways_in++;
}

/* Starts from where the call was seen to go, and where its instruction says that it goes. */
static void start_search(const struct tail_calls *tail_calls, struct spot call,
                         struct table *visits)
{
    const link_array *links = &tail_calls->links;

    for (size_t i = first_link(links, (struct link){.from = call});
         i < links->count && links->items[i].from.instruction == call.instruction; i++)
        arrive(visits, (struct visit){.key = links->items[i].to});
    if (visits->count || !call.instruction->target)
        return;

    struct function *direct =
        binary_function_entered_at(call.function->binary, call.instruction->target);

    if (direct)
        arrive(visits, (struct visit){.key = direct});
}

/* Breadth first, and never on from the callee. */
static void follow_jumps(const struct tail_calls *tail_calls, const struct function *callee,
                         struct table *visits)
{
    const link_array *jumps = &tail_calls->jumps;

    for (uint32_t next = 0; next < visits->count; next++) {
        struct visit from = ((struct visit *)visits->entries)[next];

        if (from.key == callee || from.length == TAIL_CALLS_MAX)
            continue;
        for (size_t i = first_link(jumps, (struct link){.from.function = from.key});
             i < jumps->count && jumps->items[i].from.function == from.key; i++)
            arrive(visits,
                   (struct visit){jumps->items[i].to, &jumps->items[i], next, from.length + 1, 0});
    }
}

/* The way is the only one if each function on it has a single way in. */
static struct spot_list only_way(struct tail_calls *tail_calls, const struct table *visits,
                                 const struct visit *end)
{
    struct spot jumps[TAIL_CALLS_MAX];

    for (const struct visit *visit = end; visit->ways_in == 1;
         visit = (const struct visit *)visits->entries + visit->before) {
        if (!visit->length)
            return (struct spot_list){
                arena_copy(&tail_calls->arena, jumps, end->length * sizeof *jumps), end->length};
        jumps[visit->length - 1] = visit->through->from;
    }
    return (struct spot_list){0};
}

static struct spot_list search(struct tail_calls *tail_calls, struct spot call,
                               struct function *callee)
{
    struct table visits = TABLE_OF(struct visit);
    struct spot_list way = {0};

    start_search(tail_calls, call, &visits);
    if (!table_find(&visits, (const void *)&callee)) {
        follow_jumps(tail_calls, callee, &visits);

        const struct visit *end = table_find(&visits, (const void *)&callee);

        if (end)
            way = only_way(tail_calls, &visits, end);
    }
    table_deinit(&visits);
    return way;
}

struct spot_list tail_calls_between(struct tail_calls *tail_calls, struct spot call,
                                    struct function *callee)
{
    if (!tail_calls->jumps.count || call.instruction->target == callee->entry)
        return (struct spot_list){0};

    size_t known = tail_calls->answers.count;
    struct answer *answer =
        table_insert(&tail_calls->answers, &(struct answer){.key = {call.instruction, callee}});

    if (tail_calls->answers.count > known)
        answer->jumps = search(tail_calls, call, callee);
    return answer->jumps;
}
