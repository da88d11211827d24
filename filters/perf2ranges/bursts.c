/* A range's share p of all counts is a ratio of two sums over bursts: of its own count x, and of
 * the burst's total n. Its variance is that of x - p n. That is estimated from the differences
 * between successive bursts, so that a long phase of the program, which every recording has, is no
 * error. */
#include "filters/perf2ranges/bursts.h"

#include "common/base/hash.h"

#include <math.h>

enum {
    BUCKET_BITS = 14,
    /* If this many samples show no bursts, the recording is not softlbr's. */
    SAMPLES_TO_TELL = 1000,
    FEWEST_SHARING = 8,
    /* A range counts by its bytes, as it will by its lines. A longer one is likely broken. */
    LAST_INSTRUCTION_BYTES = 4,
    MOST_RANGE_BYTES = 256,
};

/* The ranges whose starts hash alike. */
struct burst_bucket {
    uint64_t current;         /* In this burst. An integer is quicker to add to. */
    double previous, total;   /* In the burst before, and in all. */
    double squares, products; /* Sums of dx dx, and of dx dn. */
};

struct binary_bursts {
    uint64_t burst, count; /* The number of the latest among all, and how many this binary has. */
    struct burst_bucket all;
    ARRAY(uint32_t) active; /* The buckets that have a current or a previous count. */
    struct burst_bucket buckets[1 << BUCKET_BITS];
};

static void end_bucket(struct burst_bucket *bucket, double total_change, bool has_previous)
{
    double change = has_previous ? (double)bucket->current - bucket->previous : 0;

    bucket->squares += change * change;
    bucket->products += change * total_change;
    bucket->total += (double)bucket->current;
    bucket->previous = (double)bucket->current;
    bucket->current = 0;
}

static void end_burst(struct binary_bursts *binary)
{
    ARRAY_EACH(number, &binary->active)
        binary->all.current += binary->buckets[*number].current;

    double change = (double)binary->all.current - binary->all.previous;
    size_t kept = 0;

    ARRAY_EACH(number, &binary->active) {
        end_bucket(&binary->buckets[*number], change, binary->count);
        if (binary->buckets[*number].previous > 0)
            binary->active.items[kept++] = *number;
    }
    binary->active.count = kept;
    end_bucket(&binary->all, change, binary->count);
    binary->count++;
}

static struct binary_bursts *enter_binary(struct bursts *bursts, uint32_t number)
{
    struct binary_bursts **slot = array_slot(&bursts->binaries, number);

    if (!*slot)
        *slot = xcalloc(1, sizeof **slot);
    else if ((*slot)->burst != bursts->count)
        end_burst(*slot);
    (*slot)->burst = bursts->count;
    return *slot;
}

static void add_range(struct binary_bursts *binary, uint64_t start, uint32_t bytes)
{
    uint32_t number = (uint32_t)(hash_word(0, start) >> (64 - BUCKET_BITS));
    struct burst_bucket *bucket = &binary->buckets[number];

    if (!bucket->current && bucket->previous == 0)
        array_push(&binary->active, number);
    bucket->current += bytes;
}

/* Two samples may share a time by accident, or because it was printed with few digits. */
static bool has_bursts(const struct bursts *bursts)
{
    return 2 * bursts->samples >= 3 * bursts->count + FEWEST_SHARING;
}

void bursts_add(struct bursts *bursts, const struct sample *sample)
{
    struct binary_bursts *binary = NULL;
    uint32_t number = 0;

    if (!sample->moment || !sample->branch_count ||
        (bursts->samples >= SAMPLES_TO_TELL && !has_bursts(bursts)))
        return;
    bursts->samples++;
    bursts->count += sample->moment != bursts->last_moment;
    bursts->last_moment = sample->moment;
    for (size_t i = 1; i < sample->branch_count; i++) {
        struct mapped_address start = sample->branches[i].to;
        uint64_t bytes = sample->branches[i - 1].from.offset - start.offset;

        if (!binary || start.binary != number)
            binary = enter_binary(bursts, number = start.binary);
        add_range(binary, start.offset,
                  (uint32_t)MIN(bytes, MOST_RANGE_BYTES) + LAST_INSTRUCTION_BYTES);
    }
}

struct burst_statistics bursts_finish(struct bursts *bursts, uint32_t number)
{
    struct binary_bursts *binary =
        number < bursts->binaries.count ? bursts->binaries.items[number] : NULL;
    double deviations = 0;

    if (!binary || !has_bursts(bursts))
        return (struct burst_statistics){0};
    end_burst(binary);
    if (binary->count < 2)
        return (struct burst_statistics){binary->count, 1};

    const struct burst_bucket *all = &binary->all;
    double scale = (double)binary->count / (double)(binary->count - 1) / 2;

    for (size_t i = 0; i < COUNT_OF(binary->buckets); i++) {
        const struct burst_bucket *bucket = &binary->buckets[i];
        double share = bucket->total / all->total;
        double squares =
            bucket->squares - 2 * share * bucket->products + share * share * all->squares;

        deviations += sqrt(MAX(squares, 0) * scale);
    }
    /* Two normal draws lie 2 / sqrt(pi) deviations apart, and a misplaced count shows twice. */
    return (struct burst_statistics){binary->count, MIN(deviations / sqrt(M_PI) / all->total, 1)};
}

void bursts_deinit(struct bursts *bursts)
{
    ARRAY_EACH(binary, &bursts->binaries) {
        if (*binary)
            array_deinit(&(*binary)->active);
        free(*binary);
    }
    array_deinit(&bursts->binaries);
}
