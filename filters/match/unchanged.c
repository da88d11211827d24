#include "filters/match/unchanged.h"

enum { MAX_TAIL_CALLS = 4, MAX_CALLEES = 32, MAX_INSTRUCTIONS = 8192 };

struct tail_search {
    const struct name *wanted;
    size_t instructions; /* Looked at so far. */
};

/* True where it cannot tell. */
static bool may_jump_to(struct tail_search *search, struct function *function, unsigned depth)
{
    struct instruction_list code = function_instructions(function);

    search->instructions += code.count;
    if (search->instructions > MAX_INSTRUCTIONS)
        return true;
    for (size_t i = 0; i < code.count; i++) {
        const struct instruction *jump = &code.items[i];

        if (jump->kind == INSTRUCTION_INDIRECT_JUMP)
            return true;
        if (!jump->target || instruction_is_call(jump))
            continue;

        struct function *next = binary_function_at(function->binary, jump->target);

        if (next == function)
            continue;
        if (!next || text_is(name_text(search->wanted), function_name(next)) ||
            (depth < MAX_TAIL_CALLS && may_jump_to(search, next, depth + 1)))
            return true;
    }
    return false;
}

bool may_call_unnamed(struct function_map *map, const struct anchors *new,
                      const struct anchor *anchor, const struct call_site *call)
{
    if (anchor->traits & TRAITS_UNNAMED_CALL)
        return true;

    const struct name *new_name = function_map_new_name(map, call->callee);
    struct tail_search search = {new_name ? new_name : call->callee, 0};
    struct call_list calls = anchors_calls_at(new, anchor->location);

    /* Lines are filled with zeros only where there were no stacks. */
    if (map->zero_filled && !map->location_kind.probes)
        return false;
    for (size_t i = 0; i < MIN(calls.count, MAX_CALLEES); i++) {
        struct function *callee = binary_index_function(&map->new, calls.items[i].callee)->function;

        if (calls.items[i].called && callee && may_jump_to(&search, callee, 1))
            return true;
    }
    return false;
}

static bool has_same_code(const struct anchors *old, const struct anchors *new)
{
    if (old->items.count != new->items.count)
        return false;
    for (size_t i = 0; i < old->items.count; i++)
        if (!location_equal(old->items.items[i].location, new->items.items[i].location) ||
            old->items.items[i].columns != new->items.items[i].columns)
            return false;
    return true;
}

static bool calls_added_function(struct function_map *map, const struct anchors *new,
                                 struct location location)
{
    struct call_list calls = anchors_calls_at(new, location);

    for (size_t i = 0; i < MIN(calls.count, MAX_CALLEES); i++)
        if (function_map_is_added(map, calls.items[i].callee))
            return true;
    return false;
}

static bool fits_in_place(struct function_map *map, const struct anchors *new,
                          const struct call_site *call)
{
    const struct name *callee = function_map_new_name(map, call->callee);

    if (callee ? anchors_call(new, call->location, callee) != NULL
               : calls_added_function(map, new, call->location))
        return true;
    return may_call_unnamed(map, new, anchors_at(new, call->location), call);
}

bool is_unmoved(struct function_map *map, const struct anchors *old, const struct anchors *new)
{
    /* A function known only from the frames of contexts has no checksum to go by. */
    if (old->checksum && new->checksum)
        return old->checksum == new->checksum;
    if (old->detail && !has_same_code(old->detail, new))
        return false;
    ARRAY_EACH(anchor, &old->items)
        if (!anchors_at(new, anchor->location))
            return false;
    ARRAY_EACH(call, &old->calls)
        if (!fits_in_place(map, new, call))
            return false;
    return true;
}

const struct anchors *anchors_to_compare(struct function_map *map, const struct anchors *old,
                                         const struct name *new_name)
{
    const struct anchors *new = binary_index_anchors(&map->new, new_name);

    if (!new || is_unmoved(map, old, new))
        return new;
    return binary_index_anchors_with_flow(&map->new, new_name);
}
