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

static int compare_spans(const void *left, const void *right)
{
    const struct span *a = left, *b = right;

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

void coverage_start(struct coverage *coverage, struct trace *trace)
{
    array_sort(&trace->spans, compare_spans);
    *coverage = (struct coverage){.next = trace->spans.items,
                                  .end = trace->spans.items + trace->spans.count};
}

/* The running sum is wide, so that a count that saturates comes down again exactly. */
static void sweep(struct coverage *coverage)
{
    unsigned __int128 sum = 0;
    uint32_t position = 0;

    array_sort(&coverage->boundaries, compare_boundaries);
    ARRAY_EACH(boundary, &coverage->boundaries) {
        if (sum && boundary->position > position)
            array_push(&coverage->stretches,
                       (struct stretch){position, boundary->position,
                                        sum > UINT64_MAX ? UINT64_MAX : (uint64_t)sum});
        position = boundary->position;
        sum = boundary->opens ? sum + boundary->count : sum - boundary->count;
    }
}

bool coverage_next(struct coverage *coverage)
{
    const struct span *span = coverage->next;

    if (span == coverage->end) {
        array_deinit(&coverage->stretches);
        array_deinit(&coverage->boundaries);
        return false;
    }
    coverage->context = span->context;
    coverage->function = span->function;
    coverage->stretches.count = coverage->boundaries.count = 0;
    for (; span < coverage->end && span->function == coverage->function &&
           span->context == coverage->context;
         span++) {
        array_push(&coverage->boundaries, (struct boundary){span->first, true, span->count});
        array_push(&coverage->boundaries, (struct boundary){span->last + 1, false, span->count});
    }
    coverage->next = span;
    sweep(coverage);
    return true;
}
