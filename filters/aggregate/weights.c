#include "filters/aggregate/weights.h"

/* Weights are whole billionths, so that 0.15 rounds as it reads. */
enum { BILLION = 1000000000 };

static struct weight parse_weight(struct text text)
{
    char *string = xstrndup(text.data, text.size), *end;
    double real = strtod(string, &end);
    bool valid = end != string && !*end && (real == 0 || (real >= 1e-9 && real <= 1e9));

    free(string);
    if (!valid)
        fail_usage("--weight takes 0 or a number from 1e-9 to 1e9, not '%.*s'", TEXT_SHOWN(text));
    uint64_t whole = (uint64_t)real;
    return (struct weight){whole * BILLION + count_round((real - (double)whole) * BILLION),
                           BILLION};
}

struct weight *weights_parse(const cli_strings *arguments, size_t input_count)
{
    ARRAY(struct weight) weights = {0};

    ARRAY_EACH(argument, arguments) {
        struct text rest = text_of(*argument), first;

        while (text_split(rest, ',', &first, &rest))
            array_push(&weights, parse_weight(text_trim(first)));
        array_push(&weights, parse_weight(text_trim(rest)));
    }
    if (weights.count && weights.count != input_count)
        fail_usage("give one weight for each input, or none: there are %zu for %zu", weights.count,
                   input_count);
    while (weights.count < input_count)
        array_push(&weights, (struct weight){1, 1});
    return weights.items;
}

/* What an input's total may be counted in. The first that all inputs have is used. */
enum measure { BY_LINES, BY_COUNTERS, BY_SAMPLES, BY_ADDRESSES, BY_USER, MEASURES };

struct input_totals {
    uint64_t by[MEASURES];
};

static void measure_record(struct input_totals *sizes, const struct record *record)
{
    static const enum record_type types[MEASURES] = {[BY_LINES] = RECORD_LINE,
                                                     [BY_COUNTERS] = RECORD_COUNTERS,
                                                     [BY_SAMPLES] = RECORD_SAMPLES,
                                                     [BY_ADDRESSES] = RECORD_RANGE,
                                                     [BY_USER] = RECORD_USER};
    bool like_range = record->type == RECORD_IP || record->type == RECORD_SAMPLE;

    for (size_t measure = 0; measure < MEASURES; measure++) {
        if (types[measure] != (like_range ? RECORD_RANGE : record->type))
            continue;
        if (measure != BY_COUNTERS)
            sizes->by[measure] = count_add(sizes->by[measure], record->count);
        else
            ARRAY_EACH(count, &record->vector)
                sizes->by[measure] = count_add(sizes->by[measure], *count);
    }
}

static bool all_have(const struct input_totals *sizes, size_t count, enum measure measure)
{
    static const struct input_totals empty;

    for (size_t i = 0; i < count; i++)
        if (!sizes[i].by[measure] && memcmp(&sizes[i], &empty, sizeof empty) != 0)
            return false;
    return true;
}

static struct weight multiply(struct weight weight, uint64_t numerator, uint64_t denominator)
{
    unsigned __int128 top = (unsigned __int128)weight.numerator * numerator;
    unsigned __int128 bottom = (unsigned __int128)weight.denominator * denominator;

    while (top > UINT64_MAX || bottom > UINT64_MAX) {
        top >>= 1;
        bottom >>= 1;
    }
    return (struct weight){(uint64_t)top, MAX((uint64_t)bottom, 1)};
}

void weights_normalize(struct weight *weights, struct reader *reader)
{
    size_t count = reader->input_count;
    struct input_totals *sizes = xcalloc(count, sizeof *sizes);
    enum measure measure = BY_LINES;
    uint64_t largest = 0;

    for (const struct record *record; (record = reader_next(reader));)
        measure_record(&sizes[reader->source], record);
    while (!all_have(sizes, count, measure))
        if (++measure == MEASURES)
            fail("--normalize cannot compare inputs of different kinds, such as addresses and a "
                 "profile; bring them to the same stage, or give weights");
    for (size_t i = 0; i < count; i++)
        largest = MAX(largest, sizes[i].by[measure]);
    for (size_t i = 0; i < count; i++)
        if (sizes[i].by[measure])
            weights[i] = multiply(weights[i], largest, sizes[i].by[measure]);
    free(sizes);
}
