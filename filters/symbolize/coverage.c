#include "filters/symbolize/coverage.h"

struct boundary {
    uint32_t position;
    bool opens;
    uint64_t count;
};

static uint64_t order_of(const struct context *context)
{
    return context ? context->hash : 0;
}

static int compare_ranges(const void *left, const void *right)
{
    const struct resolved_range *a = left, *b = right;

    if (a->function->binary != b->function->binary)
        return strcmp(a->function->binary->path, b->function->binary->path);
    return a->function != b->function ? COMPARE(a->function->entry, b->function->entry)
                                      : COMPARE(order_of(a->context), order_of(b->context));
}

static int compare_boundaries(const void *left, const void *right)
{
    const struct boundary *a = left, *b = right;

    return COMPARE(a->position, b->position);
}

void coverage_start(struct coverage *coverage, struct resolved_counts *counts)
{
    array_sort(&counts->ranges, compare_ranges);
    *coverage = (struct coverage){.next = counts->ranges.items,
                                  .end = counts->ranges.items + counts->ranges.count};
}

/* The running sum is wide, so that a count that saturates comes down again exactly. */
static void sweep(struct coverage *coverage)
{
    unsigned __int128 sum = 0;
    uint32_t position = 0;

    array_sort(&coverage->boundaries, compare_boundaries);
    ARRAY_EACH(boundary, &coverage->boundaries) {
        if (sum && boundary->position > position)
            array_push(&coverage->runs,
                       (struct counted_run){position, boundary->position,
                                            sum > UINT64_MAX ? UINT64_MAX : (uint64_t)sum});
        position = boundary->position;
        sum = boundary->opens ? sum + boundary->count : sum - boundary->count;
    }
}

bool coverage_next(struct coverage *coverage)
{
    const struct resolved_range *range = coverage->next;

    if (range == coverage->end) {
        array_deinit(&coverage->runs);
        array_deinit(&coverage->boundaries);
        return false;
    }
    coverage->context = range->context;
    coverage->function = range->function;
    coverage->runs.count = coverage->boundaries.count = 0;
    for (; range < coverage->end && range->function == coverage->function &&
           range->context == coverage->context;
         range++) {
        array_push(&coverage->boundaries, (struct boundary){range->first, true, range->count});
        array_push(&coverage->boundaries, (struct boundary){range->last + 1, false, range->count});
    }
    coverage->next = range;
    sweep(coverage);
    return true;
}
