#include "filters/preinline/decide.h"

#include "common/base/count.h"
#include "common/base/heap.h"

/* In bytes of machine code. */
enum {
    LEAST_FUNCTION_LIMIT = 100,
    GREATEST_FUNCTION_LIMIT = 50000,
    HOTTEST_CALLEE_LIMIT = 150000,
    BYTES_PER_LOCATION = 12, /* A guess, for a function that no binary has. */
};

/* Compilers have inlined such a callee before, so it is likely to pay again. */
enum { INLINED_BEFORE_BONUS = 100, DEEPEST_INLINING = 256 };

/* The contexts that make one function profile of the result: a run of planner.members. */
struct context_group {
    size_t first, count;
    const struct context *callers; /* In the result. */
    const struct name *name;
    uint64_t calls, weight, size;
    bool has_body, was_inlined;
    bool is_copy; /* Its contexts are also left for its function's own profile. */
    uint64_t attributes;
};

struct inliner {
    struct profile *out;
    const struct preinline_input *program;
    const struct inline_policy *policy;
    bool *placed; /* By node id. */

    /* For the function at hand. */
    const struct name *root;
    ARRAY(const struct context_node *) members;
    ARRAY(struct context_group) candidates; /* A heap. */
    ARRAY(struct context_group) accepted;
};

/* What is free comes first, then the most often called, then the smallest. */
static int compare_candidates(const void *left, const void *right)
{
    const struct context_group *a = left, *b = right;

    if (!a->size != !b->size)
        return a->size ? 1 : -1;
    if (a->calls != b->calls)
        return COMPARE(b->calls, a->calls);
    return a->size != b->size ? COMPARE(a->size, b->size) : COMPARE(a->first, b->first);
}

static int compare_callees(const void *left, const void *right)
{
    const struct context_node *a = *(const struct context_node *const *)left;
    const struct context_node *b = *(const struct context_node *const *)right;
    int order = location_compare(a->callers->frame.location, b->callers->frame.location);

    return order ? order : name_compare(a->name, b->name);
}

static struct context_group make_group(const struct inliner *inliner, const struct context *callers,
                                       size_t first, size_t count)
{
    struct context_group group = {first, count, callers, inliner->members.items[first]->name,
                                  .calls = 0};
    size_t locations = 0;

    for (size_t i = first; i < first + count; i++) {
        const struct context_node *node = inliner->members.items[i];

        group.calls = count_add(group.calls, node->calls);
        group.weight = count_add(group.weight, node->weight);
        group.has_body |= node->has_body;
        group.was_inlined |= node->was_inlined;
        locations = MAX(locations, node->locations);
    }
    if (!function_size(&inliner->program->code, callers, group.name, &group.size))
        group.size = locations * BYTES_PER_LOCATION;
    return group;
}

static void add_candidate(struct inliner *inliner, const struct context_group *caller, size_t first,
                          size_t count)
{
    struct frame frame = {FRAME_CALL, inliner->members.items[first]->callers->frame.location,
                          .name = caller->name};
    struct context_group callee = make_group(
        inliner, context_extend(inliner->out->keys, caller->callers, frame), first, count);

    callee.is_copy = caller->is_copy;
    heap_push(&inliner->candidates, callee, compare_candidates);
}

static void add_callees(struct inliner *inliner, const struct context_group *caller)
{
    size_t first = inliner->members.count;

    for (size_t i = caller->first; i < caller->first + caller->count; i++)
        for (const struct context_node *callee = inliner->members.items[i]->first_callee; callee;
             callee = callee->next_sibling)
            if (!inliner->placed[callee->id])
                array_push(&inliner->members, callee);
    const struct context_node **members = inliner->members.items;
    qsort((void *)(members + first), inliner->members.count - first, sizeof *members,
          compare_callees);
    for (size_t end = first + 1; first < inliner->members.count; end++)
        if (end == inliner->members.count || compare_callees(&members[first], &members[end])) {
            add_candidate(inliner, caller, first, end - first);
            first = end;
        }
}

static bool is_worth_inlining(const struct inline_policy *policy,
                              const struct context_group *callee)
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

static void accept(struct inliner *inliner, const struct context_group *group)
{
    for (size_t i = 0; !group->is_copy && i < group->count; i++)
        inliner->placed[inliner->members.items[group->first + i]->id] = true;
    array_push(&inliner->accepted, *group);
    add_callees(inliner, group);
}

/* Without LTO, a compiler can neither inline from another unit nor hand the counts back to it.
 * By lines, it would even take the call for one that never ran; probes count the block as well. */
static bool try_to_inline(struct inliner *inliner, struct context_group *callee)
{
    enum reach reach = callee_reach(&inliner->program->code, inliner->root, callee->name);
    bool needs_copy = reach == REACH_OTHER_UNIT && !inliner->policy->lto;

    if (reach == REACH_OTHER_BINARY || (needs_copy && !(inliner->out->flags & PROFILE_PROBES)) ||
        !is_worth_inlining(inliner->policy, callee))
        return false;
    callee->is_copy |= needs_copy;
    callee->attributes = ATTRIBUTE_SHOULD_INLINE | (callee->is_copy ? ATTRIBUTE_COPIED_TO_BASE : 0);
    accept(inliner, callee);
    return true;
}

/* Recursive calls are among the contexts that it takes, so they are never inlined. */
static void plan_function(struct inliner *inliner, const struct context_node *first)
{
    inliner->root = first->name;
    inliner->members.count = inliner->candidates.count = inliner->accepted.count = 0;
    for (const struct context_node *node = first; node; node = node->next_namesake)
        if (!inliner->placed[node->id])
            array_push(&inliner->members, node);
    if (!inliner->members.count)
        return;
    struct context_group root = make_group(inliner, NULL, 0, inliner->members.count);
    if (!root.has_body)
        return;
    uint64_t size = root.size, limit = count_multiply(size, inliner->policy->growth);

    limit = MAX(limit, LEAST_FUNCTION_LIMIT);
    accept(inliner, &root);
    while (inliner->candidates.count && size < GREATEST_FUNCTION_LIMIT) {
        struct context_group callee = heap_pop(&inliner->candidates, compare_candidates);

        /* The compiler would inline that callee again anyway, but without its context. */
        if ((size < limit || callee.was_inlined) && try_to_inline(inliner, &callee))
            size += callee.size;
    }
}

static uint64_t accepted_total(const struct inliner *inliner)
{
    uint64_t total = 0;

    ARRAY_EACH(group, &inliner->accepted)
        for (size_t i = group->first; i < group->first + group->count; i++)
            total = count_add(total, inliner->members.items[i]->total);
    return total;
}

static void add_accepted(const struct inliner *inliner)
{
    ARRAY_EACH(group, &inliner->accepted)
        for (size_t i = group->first; i < group->first + group->count; i++) {
            const struct context_node *from = inliner->members.items[i];

            if (!from->has_body)
                continue;
            struct function_samples *into =
                profile_function(inliner->out, group->callers, from->name, from->checksum);
            context_trie_add_to(&inliner->program->trie, from, inliner->out, into);
            into->attributes =
                group->callers ? (into->attributes & ATTRIBUTE_WAS_INLINED) | group->attributes : 0;
        }
}

uint64_t decide_inlining(struct profile *out, const struct preinline_input *program,
                         const struct inline_policy *policy)
{
    struct inliner inliner = {out, program, policy,
                              .placed = xcalloc(program->trie.nodes.count, sizeof *inliner.placed)};
    uint64_t left_out = 0;

    ARRAY_EACH(function, &program->order) {
        plan_function(&inliner, *function);
        if (accepted_total(&inliner) >= policy->floor)
            add_accepted(&inliner);
        else
            left_out += inliner.accepted.count > 0;
    }
    profile_finalize(out);
    free(inliner.placed);
    array_deinit(&inliner.members);
    array_deinit(&inliner.candidates);
    array_deinit(&inliner.accepted);
    return left_out;
}
