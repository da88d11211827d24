#include "filters/preinline/plan.h"

#include "common/base/count.h"
#include "filters/preinline/heap.h"

/* In bytes of machine code. */
enum {
    LEAST_FUNCTION_LIMIT = 100,
    GREATEST_FUNCTION_LIMIT = 50000,
    HOTTEST_CALLEE_LIMIT = 150000,
    BYTES_PER_LOCATION = 12, /* A guess, for a function that no binary has. */
};

/* Compilers have inlined such a callee before, so it is likely to pay again. */
enum { INLINED_BEFORE_BONUS = 100, DEEPEST_INLINING = 256 };

/* The contexts that make one body of the result: a run of planner.members. */
struct group {
    size_t first, count;
    const struct context *callers; /* In the result. */
    const struct name *name;
    uint64_t calls, weight, size;
    bool has_body, was_inlined;
    bool is_copy; /* Its contexts are also left for its function's own profile. */
    uint64_t attributes;
};

struct planner {
    struct profile *out;
    const struct program *program;
    const struct policy *policy;
    bool *placed; /* By node id. */

    /* For the function at hand. */
    const struct name *root;
    ARRAY(const struct node *) members;
    ARRAY(struct group) candidates; /* A heap. */
    ARRAY(struct group) accepted;
};

/* What is free comes first, then the most often called, then the smallest. */
static int compare_candidates(const void *left, const void *right)
{
    const struct group *a = left, *b = right;

    if (!a->size != !b->size)
        return a->size ? 1 : -1;
    if (a->calls != b->calls)
        return COMPARE(b->calls, a->calls);
    return a->size != b->size ? COMPARE(a->size, b->size) : COMPARE(a->first, b->first);
}

static int compare_callees(const void *left, const void *right)
{
    const struct node *a = *(const struct node *const *)left;
    const struct node *b = *(const struct node *const *)right;
    int order = location_compare(a->callers->frame.location, b->callers->frame.location);

    return order ? order : name_compare(a->name, b->name);
}

static struct group make_group(const struct planner *planner, const struct context *callers,
                               size_t first, size_t count)
{
    struct group group = {first, count, callers, planner->members.items[first]->name, .calls = 0};
    size_t locations = 0;

    for (size_t i = first; i < first + count; i++) {
        const struct node *node = planner->members.items[i];

        group.calls = count_add(group.calls, node->calls);
        group.weight = count_add(group.weight, node->weight);
        group.has_body |= node->has_body;
        group.was_inlined |= node->was_inlined;
        locations = MAX(locations, node->locations);
    }
    if (!code_size(&planner->program->code, callers, group.name, &group.size))
        group.size = locations * BYTES_PER_LOCATION;
    return group;
}

static void add_candidate(struct planner *planner, const struct group *caller, size_t first,
                          size_t count)
{
    struct frame frame = {FRAME_CALL, planner->members.items[first]->callers->frame.location,
                          .name = caller->name};
    struct group callee = make_group(
        planner, context_extend(planner->out->keys, caller->callers, frame), first, count);

    callee.is_copy = caller->is_copy;
    heap_push(&planner->candidates, callee, compare_candidates);
}

static void add_callees(struct planner *planner, const struct group *caller)
{
    size_t first = planner->members.count;

    for (size_t i = caller->first; i < caller->first + caller->count; i++)
        for (const struct node *callee = planner->members.items[i]->first_callee; callee;
             callee = callee->next_sibling)
            if (!planner->placed[callee->id])
                array_push(&planner->members, callee);
    const struct node **members = planner->members.items;
    qsort((void *)(members + first), planner->members.count - first, sizeof *members,
          compare_callees);
    for (size_t end = first + 1; first < planner->members.count; end++)
        if (end == planner->members.count || compare_callees(&members[first], &members[end])) {
            add_candidate(planner, caller, first, end - first);
            first = end;
        }
}

static bool is_worth_inlining(const struct policy *policy, const struct group *callee)
{
    if (!callee->has_body || callee->weight < policy->floor ||
        context_depth(callee->callers) > DEEPEST_INLINING)
        return false;
    if (callee->calls <= policy->cold)
        return callee->size == 0;
    double heat = callee->calls >= policy->hottest
                      ? 1
                      : count_share(callee->calls - policy->cold, policy->hottest - policy->cold);

    return (double)callee->size <=
           HOTTEST_CALLEE_LIMIT * heat * (callee->was_inlined ? INLINED_BEFORE_BONUS : 1);
}

static void accept(struct planner *planner, const struct group *group)
{
    for (size_t i = 0; !group->is_copy && i < group->count; i++)
        planner->placed[planner->members.items[group->first + i]->id] = true;
    array_push(&planner->accepted, *group);
    add_callees(planner, group);
}

/* Without LTO, a compiler can neither inline from another unit nor hand the counts back to it.
 * By lines, it would even take the call for one that never ran; probes count the block as well. */
static bool try_to_inline(struct planner *planner, struct group *callee)
{
    enum reach reach = code_reach(&planner->program->code, planner->root, callee->name);
    bool needs_copy = reach == REACH_OTHER_UNIT && !planner->policy->lto;

    if (reach == REACH_OTHER_BINARY || (needs_copy && !(planner->out->flags & PROFILE_PROBES)) ||
        !is_worth_inlining(planner->policy, callee))
        return false;
    callee->is_copy |= needs_copy;
    callee->attributes = ATTRIBUTE_SHOULD_INLINE | (callee->is_copy ? ATTRIBUTE_COPIED_TO_BASE : 0);
    accept(planner, callee);
    return true;
}

/* Recursive calls are among the contexts that it takes, so they are never inlined. */
static void plan_function(struct planner *planner, const struct node *first)
{
    planner->root = first->name;
    planner->members.count = planner->candidates.count = planner->accepted.count = 0;
    for (const struct node *node = first; node; node = node->next_namesake)
        if (!planner->placed[node->id])
            array_push(&planner->members, node);
    if (!planner->members.count)
        return;
    struct group root = make_group(planner, NULL, 0, planner->members.count);
    if (!root.has_body)
        return;
    uint64_t size = root.size, limit = count_multiply(size, planner->policy->growth);

    limit = MAX(limit, LEAST_FUNCTION_LIMIT);
    accept(planner, &root);
    while (planner->candidates.count && size < GREATEST_FUNCTION_LIMIT) {
        struct group callee = heap_pop(&planner->candidates, compare_candidates);

        /* The compiler would inline that callee again anyway, but without its context. */
        if ((size < limit || callee.was_inlined) && try_to_inline(planner, &callee))
            size += callee.size;
    }
}

static uint64_t accepted_total(const struct planner *planner)
{
    uint64_t total = 0;

    ARRAY_EACH(group, &planner->accepted)
        for (size_t i = group->first; i < group->first + group->count; i++)
            total = count_add(total, planner->members.items[i]->total);
    return total;
}

static void add_accepted(const struct planner *planner)
{
    ARRAY_EACH(group, &planner->accepted)
        for (size_t i = group->first; i < group->first + group->count; i++) {
            const struct node *from = planner->members.items[i];

            if (!from->has_body)
                continue;
            struct body *into =
                profile_function(planner->out, group->callers, from->name, from->checksum);
            store_add_to(&planner->program->store, from, planner->out, into);
            into->attributes =
                group->callers ? (into->attributes & ATTRIBUTE_WAS_INLINED) | group->attributes : 0;
        }
}

uint64_t plan_inlining(struct profile *out, const struct program *program,
                       const struct policy *policy)
{
    struct planner planner = {out, program, policy,
                              .placed =
                                  xcalloc(program->store.nodes.count, sizeof *planner.placed)};
    uint64_t left_out = 0;

    ARRAY_EACH(function, &program->order) {
        plan_function(&planner, *function);
        if (accepted_total(&planner) >= policy->floor)
            add_accepted(&planner);
        else
            left_out += planner.accepted.count > 0;
    }
    profile_settle(out);
    free(planner.placed);
    array_deinit(&planner.members);
    array_deinit(&planner.candidates);
    array_deinit(&planner.accepted);
    return left_out;
}
