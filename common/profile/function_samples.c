/* Adds counts to function profiles, and puts them in order. */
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

static int compare_functions(const void *left, const void *right)
{
    const struct function_samples *a = *(struct function_samples *const *)left,
                                  *b = *(struct function_samples *const *)right;
    int order = location_compare(a->site, b->site);

    if (!order && a->callers != b->callers)
        order = context_compare(a->callers, b->callers);
    if (!order)
        order = name_compare(a->name, b->name);
    return order ? order : COMPARE(a->checksum, b->checksum);
}

static bool is_in_order(const void *items, size_t count, size_t size,
                        int (*compare)(const void *, const void *))
{
    for (size_t i = 1; i < count; i++)
        if (compare((const char *)items + (i - 1) * size, (const char *)items + i * size) >= 0)
            return false;
    return true;
}

/* Most lists arrive in order. Returns whether this one had to be sorted, and so may repeat. */
static bool put_in_order(void *items, size_t count, size_t size,
                         int (*compare)(const void *, const void *))
{
    if (is_in_order(items, count, size, compare))
        return false;
    qsort(items, count, size, compare);
    return true;
}

#define PUT_IN_ORDER(array, compare)                                                               \
    put_in_order((void *)(array)->items, (array)->count, sizeof *(array)->items, compare)

static size_t run_end(const struct line *lines, size_t start, size_t count)
{
    size_t end = MIN(start + 1, count);

    while (end < count &&
           location_word(lines[end - 1].location) < location_word(lines[end].location))
        end++;
    return end;
}

/* Merges each two neighbouring runs of ascending lines, and returns how many lines that leaves. */
static size_t merge_runs(struct line *out, const struct line *lines, size_t count)
{
    size_t kept = 0;

    for (size_t a = 0; a < count;) {
        size_t middle = run_end(lines, a, count), b = middle, end = run_end(lines, b, count);

        while (a < middle && b < end) {
            uint64_t left = location_word(lines[a].location);
            uint64_t right = location_word(lines[b].location);

            out[kept] = left <= right ? lines[a++] : lines[b++];
            if (left == right)
                out[kept].count = count_add(out[kept].count, lines[b++].count);
            kept++;
        }
        while (a < middle)
            out[kept++] = lines[a++];
        while (b < end)
            out[kept++] = lines[b++];
        a = end;
    }
    return kept;
}

/* Lines mostly come as a few sorted lists of the same locations, which qsort cannot exploit. */
static void settle_lines(struct function_samples *samples)
{
    struct line *lines = samples->lines.items;
    size_t count = samples->lines.count;

    if (run_end(lines, 0, count) == count)
        return;
    struct line *spare = xreallocarray(NULL, count, sizeof *spare);
    while (run_end(lines, 0, count) < count)
        count = merge_runs(lines, spare, merge_runs(spare, lines, count));
    samples->lines.count = count;
    free(spare);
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

void function_samples_add_line(struct function_samples *samples, struct location location,
                               uint64_t count)
{
    if (samples->lines.count >= WORTH_MERGING && samples->lines.count == samples->lines.capacity) {
        settle_lines(samples);
        array_reserve(&samples->lines, samples->lines.count + samples->lines.count / 2);
    }
    array_push(&samples->lines, (struct line){location, count});
}

static void add_target(target_array *targets, struct target target)
{
    if (targets->count >= WORTH_MERGING && targets->count == targets->capacity) {
        settle_targets(targets);
        array_reserve(targets, targets->count + targets->count / 2);
    }
    array_push(targets, target);
}

void function_samples_add_target(struct function_samples *samples, struct location location,
                                 const struct name *callee, uint64_t count)
{
    add_target(&samples->targets, (struct target){location, callee, count});
}

void function_samples_add_vtable(struct function_samples *samples, struct location location,
                                 const struct name *vtable, uint64_t count)
{
    add_target(&samples->vtables, (struct target){location, vtable, count});
}

void function_samples_add_total(struct function_samples *samples, uint64_t count)
{
    samples->total = count_add(samples->has_total ? samples->total : 0, count);
    samples->has_total = true;
}

void function_samples_add_counts(struct function_samples *into, const struct function_samples *from)
{
    function_samples_add_total(into, from->total);
    into->head = count_add(into->head, from->head);
    into->attributes |= from->attributes;
    ARRAY_EACH(line, &from->lines)
        function_samples_add_line(into, line->location, line->count);
    ARRAY_EACH(target, &from->targets)
        add_target(&into->targets, *target);
    ARRAY_EACH(vtable, &from->vtables)
        add_target(&into->vtables, *vtable);
}

static struct line *find_line(const struct function_samples *samples, size_t count,
                              struct location location)
{
    struct line wanted = {.location = location};

    return count ? bsearch(&wanted, samples->lines.items, count, sizeof wanted, compare_lines)
                 : NULL;
}

struct line *function_samples_find_line(const struct function_samples *samples,
                                        struct location location)
{
    return find_line(samples, samples->lines.count, location);
}

size_t targets_at(const target_array *targets, size_t first, struct location location)
{
    size_t end = first;

    while (end < targets->count && location_equal(targets->items[end].location, location))
        end++;
    return end - first;
}

static void give_targets_lines(struct function_samples *samples)
{
    size_t settled = samples->lines.count;

    ARRAY_EACH(target, &samples->targets)
        if (!find_line(samples, settled, target->location))
            array_push(&samples->lines, (struct line){target->location, 0});
    if (samples->lines.count > settled)
        settle_lines(samples);
}

void function_samples_finalize(struct function_samples *samples)
{
    settle_lines(samples);
    settle_targets(&samples->targets);
    settle_targets(&samples->vtables);
    give_targets_lines(samples);
    PUT_IN_ORDER(&samples->inlinees, compare_functions);
    if (samples->has_total)
        return;
    samples->total = 0;
    ARRAY_EACH(line, &samples->lines)
        samples->total = count_add(samples->total, line->count);
    ARRAY_EACH(inlinee, &samples->inlinees)
        samples->total = count_add(samples->total, (*inlinee)->total);
}

static void settle_symbols(struct profile *profile)
{
    size_t kept = 0;

    if (!PUT_IN_ORDER(&profile->symbols, name_pointer_compare))
        return;
    for (size_t i = 1; i < profile->symbols.count; i++)
        if (profile->symbols.items[i] != profile->symbols.items[kept])
            profile->symbols.items[++kept] = profile->symbols.items[i];
    profile->symbols.count = kept + 1;
}

struct ranked_function {
    uint32_t rank; /* Of its callers. */
    struct function_samples *samples;
};

static int compare_ranked(const void *left, const void *right)
{
    const struct ranked_function *a = left, *b = right;

    return a->rank != b->rank ? COMPARE(a->rank, b->rank)
                              : compare_functions(&a->samples, &b->samples);
}

/* Comparing two distant contexts takes as long as they are deep, so they are ranked first. */
static void settle_functions(struct profile *profile)
{
    function_samples_array *functions = &profile->functions;

    if (is_in_order((void *)functions->items, functions->count, sizeof *functions->items,
                    compare_functions))
        return;
    uint32_t *ranks = profile->flags & PROFILE_CONTEXTS ? context_ranks(profile->keys) : NULL;
    struct ranked_function *ranked = xreallocarray(NULL, functions->count, sizeof *ranked);

    for (size_t i = 0; i < functions->count; i++) {
        struct function_samples *samples = functions->items[i];

        ranked[i] = (struct ranked_function){
            ranks && samples->callers ? ranks[samples->callers->id] : 0, samples};
    }
    qsort(ranked, functions->count, sizeof *ranked, compare_ranked);
    for (size_t i = 0; i < functions->count; i++)
        functions->items[i] = ranked[i].samples;
    free(ranked);
    free(ranks);
}

void profile_finalize(struct profile *profile)
{
    for (size_t i = profile->all_samples.count; i-- > 0;)
        function_samples_finalize(profile->all_samples.items[i]);
    settle_functions(profile);
    settle_symbols(profile);
}

uint64_t function_samples_entry_estimate(const struct function_samples *samples)
{
    const struct line *first = samples->lines.count ? samples->lines.items : NULL;
    struct function_samples *const *inlinees = samples->inlinees.items;
    uint64_t estimate = first ? first->count : 0;

    if (samples->inlinees.count &&
        (!first || location_compare(inlinees[0]->site, first->location) <= 0)) {
        estimate = 0;
        for (size_t i = 0;
             i < samples->inlinees.count && location_equal(inlinees[i]->site, inlinees[0]->site);
             i++)
            estimate = count_add(estimate, function_samples_entry_estimate(inlinees[i]));
    }
    return estimate ? estimate : samples->total > 0;
}
