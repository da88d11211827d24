/* Adds counts to bodies, and puts them in order. */
#include "common/base/count.h"
#include "common/profile/profile.h"

static int compare_lines(const void *a, const void *b)
{
    return location_compare(((const struct line *)a)->location, ((const struct line *)b)->location);
}

static int compare_targets(const void *left, const void *right)
{
    const struct target *a = left, *b = right;
    int order = location_compare(a->location, b->location);

    return order ? order : name_compare(a->name, b->name);
}

static int compare_bodies(const void *left, const void *right)
{
    const struct body *a = *(struct body *const *)left, *b = *(struct body *const *)right;
    int order = location_compare(a->site, b->site);

    if (!order && a->callers != b->callers)
        order = context_compare(a->callers, b->callers);
    if (!order)
        order = name_compare(a->name, b->name);
    return order ? order : COMPARE(a->checksum, b->checksum);
}

static int compare_names(const void *a, const void *b)
{
    return name_compare(*(const struct name *const *)a, *(const struct name *const *)b);
}

/* Most lists arrive in order. Returns whether this one had to be sorted, and so may have repeats.
 */
static bool put_in_order(void *items, size_t count, size_t size,
                         int (*compare)(const void *, const void *))
{
    for (size_t i = 1; i < count; i++)
        if (compare((char *)items + (i - 1) * size, (char *)items + i * size) >= 0) {
            qsort(items, count, size, compare);
            return true;
        }
    return false;
}

#define PUT_IN_ORDER(array, compare)                                                               \
    put_in_order((void *)(array)->items, (array)->count, sizeof *(array)->items, compare)

static void settle_lines(struct body *body)
{
    struct line *kept = body->lines.items;

    if (!PUT_IN_ORDER(&body->lines, compare_lines))
        return;
    for (size_t i = 1; i < body->lines.count; i++)
        if (compare_lines(kept, &body->lines.items[i]) == 0)
            kept->count = count_add(kept->count, body->lines.items[i].count);
        else
            *++kept = body->lines.items[i];
    body->lines.count = (size_t)(kept + 1 - body->lines.items);
}

static void settle_targets(target_array *targets)
{
    struct target *kept = targets->items;

    if (!PUT_IN_ORDER(targets, compare_targets))
        return;
    for (size_t i = 1; i < targets->count; i++)
        if (compare_targets(kept, &targets->items[i]) == 0)
            kept->count = count_add(kept->count, targets->items[i].count);
        else
            *++kept = targets->items[i];
    targets->count = (size_t)(kept + 1 - targets->items);
}

/* A full list merges its repeats before it grows, so memory follows the distinct keys. */
enum { WORTH_MERGING = 64 };

void body_add_line(struct body *body, struct location location, uint64_t count)
{
    if (body->lines.count >= WORTH_MERGING && body->lines.count == body->lines.capacity) {
        settle_lines(body);
        array_reserve(&body->lines, body->lines.count + body->lines.count / 2);
    }
    array_push(&body->lines, (struct line){location, count});
}

static void add_target(target_array *targets, struct target target)
{
    if (targets->count >= WORTH_MERGING && targets->count == targets->capacity) {
        settle_targets(targets);
        array_reserve(targets, targets->count + targets->count / 2);
    }
    array_push(targets, target);
}

void body_add_target(struct body *body, struct location location, const struct name *callee,
                     uint64_t count)
{
    add_target(&body->targets, (struct target){location, callee, count});
}

void body_add_vtable(struct body *body, struct location location, const struct name *vtable,
                     uint64_t count)
{
    add_target(&body->vtables, (struct target){location, vtable, count});
}

void body_add_total(struct body *body, uint64_t count)
{
    body->total = count_add(body->has_total ? body->total : 0, count);
    body->has_total = true;
}

void body_add_counts(struct body *into, const struct body *from)
{
    body_add_total(into, from->total);
    into->head = count_add(into->head, from->head);
    into->attributes |= from->attributes;
    ARRAY_EACH(line, &from->lines)
        body_add_line(into, line->location, line->count);
    ARRAY_EACH(target, &from->targets)
        add_target(&into->targets, *target);
    ARRAY_EACH(vtable, &from->vtables)
        add_target(&into->vtables, *vtable);
}

static struct line *find_line(const struct body *body, size_t count, struct location location)
{
    struct line wanted = {.location = location};

    return count ? bsearch(&wanted, body->lines.items, count, sizeof wanted, compare_lines) : NULL;
}

struct line *body_find_line(const struct body *body, struct location location)
{
    return find_line(body, body->lines.count, location);
}

size_t targets_at(const target_array *targets, size_t first, struct location location)
{
    size_t end = first;

    while (end < targets->count && location_compare(targets->items[end].location, location) == 0)
        end++;
    return end - first;
}

static void give_targets_lines(struct body *body)
{
    size_t settled = body->lines.count;

    ARRAY_EACH(target, &body->targets)
        if (!find_line(body, settled, target->location))
            array_push(&body->lines, (struct line){target->location, 0});
    if (body->lines.count > settled)
        settle_lines(body);
}

static void settle_body(struct body *body)
{
    settle_lines(body);
    settle_targets(&body->targets);
    settle_targets(&body->vtables);
    give_targets_lines(body);
    PUT_IN_ORDER(&body->inlinees, compare_bodies);
    if (body->has_total)
        return;
    body->total = 0;
    ARRAY_EACH(line, &body->lines)
        body->total = count_add(body->total, line->count);
    ARRAY_EACH(inlinee, &body->inlinees)
        body->total = count_add(body->total, (*inlinee)->total);
}

static void settle_symbols(struct profile *profile)
{
    size_t kept = 0;

    if (!PUT_IN_ORDER(&profile->symbols, compare_names))
        return;
    for (size_t i = 1; i < profile->symbols.count; i++)
        if (profile->symbols.items[i] != profile->symbols.items[kept])
            profile->symbols.items[++kept] = profile->symbols.items[i];
    profile->symbols.count = kept + 1;
}

void profile_settle(struct profile *profile)
{
    for (size_t i = profile->bodies.count; i-- > 0;)
        settle_body(profile->bodies.items[i]);
    PUT_IN_ORDER(&profile->functions, compare_bodies);
    settle_symbols(profile);
}

uint64_t body_entry_estimate(const struct body *body)
{
    const struct line *first = body->lines.count ? body->lines.items : NULL;
    struct body *const *inlinees = body->inlinees.items;
    uint64_t estimate = first ? first->count : 0;

    if (body->inlinees.count &&
        (!first || location_compare(inlinees[0]->site, first->location) <= 0)) {
        estimate = 0;
        for (size_t i = 0; i < body->inlinees.count &&
                           location_compare(inlinees[i]->site, inlinees[0]->site) == 0;
             i++)
            estimate = count_add(estimate, body_entry_estimate(inlinees[i]));
    }
    return estimate ? estimate : body->total > 0;
}
