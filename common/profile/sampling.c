#include "common/profile/sampling.h"

#include "common/base/count.h"

#include <math.h>

static const char *const unit_names[SAMPLING_UNITS] = {"samples", "bursts", "burst-samples",
                                                       "burst-variance"};

struct weight_class {
    double key; /* The weight. */
    uint64_t counts[SAMPLING_UNITS];
};

struct binary_sampling {
    const struct label *key;
    uint64_t weighted_samples; /* As its `samples` and `symbolized` records have them. */
    bool symbolized;
    struct table classes;
};

static struct binary_sampling *binary_named(struct sampling *sampling, struct text name)
{
    const struct label *key = label_of(&sampling->keys, name);
    struct binary_sampling **slot = array_slot(&sampling->binaries, key->id);

    if (!*slot) {
        *slot = xmalloc(sizeof **slot);
        **slot = (struct binary_sampling){key, .classes = TABLE_OF(struct weight_class)};
    }
    return *slot;
}

static void take_weight(struct binary_sampling *binary, const struct record *record)
{
    char *end;
    double weight = strtod(record->label->text, &end);
    size_t unit = 0;

    while (unit < SAMPLING_UNITS && !text_is(label_text(record->unit), unit_names[unit]))
        unit++;
    if (*end || !(weight >= 1e-100 && weight <= 1e100) || unit == SAMPLING_UNITS)
        fail("invalid record \"weight %s %s %s\": expected a positive number, and one of samples, "
             "bursts, burst-samples and burst-variance",
             binary->key->text, record->label->text, record->unit->text);
    struct weight_class *class = table_insert(&binary->classes, &weight);
    class->counts[unit] = count_add(class->counts[unit], record->count);
}

void sampling_take(struct sampling *sampling, const struct record *record)
{
    if (record->type != RECORD_WEIGHT && record->type != RECORD_SAMPLES &&
        record->type != RECORD_SYMBOLIZED)
        return;
    struct binary_sampling *binary = binary_named(sampling, label_text(record->binary));
    if (record->type == RECORD_WEIGHT)
        take_weight(binary, record);
    else
        binary->weighted_samples = count_add(binary->weighted_samples, record->count);
    binary->symbolized |= record->type == RECORD_SYMBOLIZED;
}

void sampling_deinit(struct sampling *sampling)
{
    ARRAY_EACH(binary, &sampling->binaries) {
        if (*binary)
            table_deinit(&(*binary)->classes);
        free(*binary);
    }
    array_deinit(&sampling->binaries);
    keys_deinit(&sampling->keys);
}

/* Weighted counts were rounded, so a small remainder is none. */
static uint64_t unweighted_samples(const struct binary_sampling *binary)
{
    double rest = (double)binary->weighted_samples;
    bool rounded = false;

    TABLE_EACH(struct weight_class, class, &binary->classes) {
        rest -= class->key *
                ((double)class->counts[UNIT_SAMPLES] + (double)class->counts[UNIT_BURST_SAMPLES]);
        rounded |= class->key != 1;
    }
    return rest > (rounded ? 1 + 0.01 * (double)binary->weighted_samples : 0) ? count_round(rest)
                                                                              : 0;
}

/* Each unit's counts times their weights, and times the squares of those. */
struct weighted_sums {
    double plain[SAMPLING_UNITS], squared[SAMPLING_UNITS];
};

static void add_binary(struct weighted_sums *sums, const struct binary_sampling *binary)
{
    sums->plain[UNIT_SAMPLES] += (double)unweighted_samples(binary);
    sums->squared[UNIT_SAMPLES] += (double)unweighted_samples(binary);
    TABLE_EACH(struct weight_class, class, &binary->classes)
        for (size_t unit = 0; unit < SAMPLING_UNITS; unit++) {
            sums->plain[unit] += class->key * (double)class->counts[unit];
            sums->squared[unit] += class->key * class->key * (double)class->counts[unit];
        }
}

static double ratio(double dividend, double divisor, double otherwise)
{
    return divisor > 0 ? dividend / divisor : otherwise;
}

/* Kish's effective sample size. */
static double effective(double plain, double squared)
{
    return ratio(plain * plain, squared, 0);
}

struct sampling_summary sampling_summarize(const struct sampling *sampling)
{
    struct weighted_sums sums = {0};

    ARRAY_EACH(binary, &sampling->binaries)
        if (*binary && (*binary)->symbolized)
            add_binary(&sums, *binary);
    const double *plain = sums.plain, *squared = sums.squared;
    double all = plain[UNIT_SAMPLES] + plain[UNIT_BURST_SAMPLES];
    return (struct sampling_summary){
        .known = all > 0,
        .samples = effective(all, squared[UNIT_SAMPLES] + squared[UNIT_BURST_SAMPLES]),
        .bursts = effective(plain[UNIT_BURSTS], squared[UNIT_BURSTS]),
        .independent_share = ratio(plain[UNIT_SAMPLES], all, 1),
        .independent_samples = effective(plain[UNIT_SAMPLES], squared[UNIT_SAMPLES]),
        .independent_weight = ratio(squared[UNIT_SAMPLES], plain[UNIT_SAMPLES], 1),
        .burst_error = ratio(sqrt(squared[UNIT_BURST_VARIANCE]), all, 0),
    };
}

double sampling_weight_of(const struct sampling *sampling, struct text binary)
{
    struct weighted_sums sums = {0};

    ARRAY_EACH(each, &sampling->binaries)
        if (*each && text_equal(label_text((*each)->key), binary))
            add_binary(&sums, *each);
    return ratio(sums.squared[UNIT_SAMPLES], sums.plain[UNIT_SAMPLES], 1);
}

struct record weight_record(struct keys *keys, struct text binary, double weight,
                            enum sampling_unit unit, uint64_t count)
{
    char *spelling = xasprintf("%.12g", weight);
    struct record record = {RECORD_WEIGHT, .binary = label_of(keys, binary),
                            .label = label_of(keys, text_of(spelling)),
                            .unit = label_of(keys, text_of(unit_names[unit])), .count = count};

    free(spelling);
    return record;
}

static void put_weight(const struct record_sink *sink, const struct binary_sampling *binary,
                       double weight, enum sampling_unit unit, uint64_t count)
{
    if (!count || weight <= 0)
        return;
    struct record record = weight_record(sink->keys, label_text(binary->key), weight, unit, count);
    sink_put(sink, &record);
}

void sampling_put_weighted(const struct sampling *sampling, double factor,
                           const struct record_sink *sink)
{
    ARRAY_EACH(binary, &sampling->binaries) {
        if (!*binary)
            continue;
        put_weight(sink, *binary, factor, UNIT_SAMPLES, unweighted_samples(*binary));
        TABLE_EACH(struct weight_class, class, &(*binary)->classes)
            for (size_t unit = 0; unit < SAMPLING_UNITS; unit++)
                put_weight(sink, *binary, factor * class->key, unit, class->counts[unit]);
    }
}
