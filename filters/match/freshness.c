#include "filters/match/freshness.h"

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

bool may_call_unnamed(struct roster *roster, const struct outline *new, const struct site *site,
                      const struct call *call)
{
    if (site->traits & TRAITS_UNNAMED_CALL)
        return true;

    const struct name *successor = roster_successor(roster, call->callee);
    struct tail_search search = {successor ? successor : call->callee, 0};
    struct call_list calls = outline_calls_at(new, site->location);

    /* Lines are filled with zeros only where there were no stacks. */
    if (roster->zero_filled && !roster->notation.probes)
        return false;
    for (size_t i = 0; i < MIN(calls.count, MAX_CALLEES); i++) {
        struct function *callee = catalogue_listing(&roster->new, calls.items[i].callee)->function;

        if (calls.items[i].called && callee && may_jump_to(&search, callee, 1))
            return true;
    }
    return false;
}

static bool has_same_code(const struct outline *old, const struct outline *new)
{
    if (old->sites.count != new->sites.count)
        return false;
    for (size_t i = 0; i < old->sites.count; i++)
        if (!location_equal(old->sites.items[i].location, new->sites.items[i].location) ||
            old->sites.items[i].columns != new->sites.items[i].columns)
            return false;
    return true;
}

static bool calls_newcomer(struct roster *roster, const struct outline *new,
                           struct location location)
{
    struct call_list calls = outline_calls_at(new, location);

    for (size_t i = 0; i < MIN(calls.count, MAX_CALLEES); i++)
        if (roster_is_newcomer(roster, calls.items[i].callee))
            return true;
    return false;
}

static bool fits_in_place(struct roster *roster, const struct outline *new, const struct call *call)
{
    const struct name *callee = roster_successor(roster, call->callee);

    if (callee ? outline_call(new, call->location, callee) != NULL
               : calls_newcomer(roster, new, call->location))
        return true;
    return may_call_unnamed(roster, new, outline_site(new, call->location), call);
}

bool is_unmoved(struct roster *roster, const struct outline *old, const struct outline *new)
{
    /* A function known only from the frames of contexts has no checksum to go by. */
    if (old->checksum && new->checksum)
        return old->checksum == new->checksum;
    if (old->detail && !has_same_code(old->detail, new))
        return false;
    ARRAY_EACH(site, &old->sites)
        if (!outline_site(new, site->location))
            return false;
    ARRAY_EACH(call, &old->calls)
        if (!fits_in_place(roster, new, call))
            return false;
    return true;
}

const struct outline *outline_to_compare(struct roster *roster, const struct outline *old,
                                         const struct name *successor)
{
    const struct outline *new = catalogue_outline(&roster->new, successor);

    if (!new || is_unmoved(roster, old, new))
        return new;
    return catalogue_outline_with_flow(&roster->new, successor);
}
