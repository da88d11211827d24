/* The merge rules of schemas/records.def, applied to values. */
#ifndef FILTERS_AGGREGATE_MERGE_H
#define FILTERS_AGGREGATE_MERGE_H

#include "common/base/count.h"
#include "common/profile/sampling.h"

struct weight {
    uint64_t numerator, denominator;
};

/* Adds a record's number to a value that starts at 0. Only sums are weighted. */
static inline void merge_number(uint64_t *value, uint64_t number, enum merge_rule rule,
                                struct weight weight)
{
    if (rule == MERGE_OR)
        *value |= number;
    else if (rule == MERGE_MAX)
        *value = MAX(*value, number);
    else if (weight.numerator == weight.denominator)
        *value = count_add(*value, number);
    else
        *value = count_add(*value, count_scale(number, weight.numerator, weight.denominator));
}

static inline void merge_vector(uint64_t *values, struct vector vector, enum merge_rule rule,
                                struct weight weight)
{
    for (size_t i = 0; i < vector.count; i++)
        merge_number(&values[i], vector.items[i], rule, weight);
}

/* A weighted input's `weight` records are written anew once all of it has been read. Returns true
 * for those. */
static inline bool note_sampling(struct sampling *sampling, const struct record *record,
                                 struct weight weight)
{
    if (weight.numerator == weight.denominator)
        return false;
    sampling_take(sampling, record);
    return record->type == RECORD_WEIGHT;
}

static inline void finish_sampling(struct sampling *sampling, struct weight weight,
                                   struct record_sink sink)
{
    sampling_put_weighted(sampling, (double)weight.numerator / (double)weight.denominator, &sink);
    sampling_deinit(sampling);
}

/* NULL if all of the record's fields are its key. */
static inline const struct field_schema *value_field(const struct record_schema *schema)
{
    bool has_value = schema->merge != MERGE_SET && schema->merge != MERGE_AGREE;

    return has_value ? &schema->fields[schema->field_count - 1] : NULL;
}

#endif
