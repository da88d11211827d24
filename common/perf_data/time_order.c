#include "common/perf_data/time_order.h"

static int compare_held(const void *left, const void *right)
{
    const struct held_record *a = left, *b = right;

    return COMPARE(a->time, b->time) ?: COMPARE(a->position, b->position);
}

static struct perf_record record_of(const struct time_order *order, const struct held_record *held)
{
    return record_at(order->bytes.data + held->position, held->file, held->offset);
}

/* Returns whether any of them is not a sample. */
static bool collect_due(struct time_order *order, uint64_t until)
{
    bool changes = false;

    order->due.count = 0;
    ARRAY_EACH(held, &order->held) {
        if (held->time > until)
            continue;
        array_push(&order->due, *held);
        changes |= record_of(order, held).type != PERF_RECORD_SAMPLE;
    }
    return changes;
}

static void keep_later(struct time_order *order, uint64_t until)
{
    size_t count = 0;

    order->bytes.size = 0;
    ARRAY_EACH(held, &order->held) {
        if (held->time <= until)
            continue;
        struct perf_record record = record_of(order, held);
        memmove(order->bytes.data + order->bytes.size, record.data, record.size);
        held->position = order->bytes.size;
        order->bytes.size += record.size;
        order->held.items[count++] = *held;
    }
    order->held.count = count;
}

static void release(struct time_order *order, uint64_t until)
{
    /* The order of samples among themselves does not matter. */
    if (collect_due(order, until))
        array_sort(&order->due, compare_held);
    ARRAY_EACH(held, &order->due) {
        struct perf_record record = record_of(order, held);

        order->deliver(order->context, &record);
    }
    keep_later(order, until);
}

static void release_older_half(struct time_order *order)
{
    collect_due(order, UINT64_MAX);
    array_sort(&order->due, compare_held);
    uint64_t median = order->due.items[order->due.count / 2].time;
    order->forced_until = MAX(order->forced_until, median);
    release(order, median);
}

void time_order_add(struct time_order *order, const struct perf_record *record, uint64_t time)
{
    if (time == 0 || time == UINT64_MAX) {
        order->deliver(order->context, record);
        return;
    }
    order->late_changes += time < order->forced_until && record->type != PERF_RECORD_SAMPLE;
    order->latest = MAX(order->latest, time);
    array_push(&order->held,
               (struct held_record){time, order->bytes.size, record->file, record->offset});
    buffer_add(&order->bytes, record->data, record->size);
    if (order->bytes.size + 2 * order->held.count * sizeof *order->held.items > order->limit)
        release_older_half(order);
}

void time_order_end_round(struct time_order *order)
{
    release(order, order->latest_before_round);
    order->latest_before_round = order->latest;
}

void time_order_finish(struct time_order *order)
{
    release(order, UINT64_MAX);
    buffer_deinit(&order->bytes);
    array_deinit(&order->held);
    array_deinit(&order->due);
}
