#include "filters/explain/loaded_profile.h"

#include "common/base/count.h"
#include "common/format/load.h"
#include "common/profile/records.h"

static void take_instrumentation(struct loaded_profile *loaded, const struct record *record)
{
    struct function_samples *samples =
        profile_function(&loaded->profile, NULL, record->function, 0);

    loaded->instrumented = true;
    if (record->type == RECORD_ICALL)
        function_samples_add_target(samples, (struct location){(uint32_t)record->site, 0},
                                    record->target, record->count);
    for (size_t i = 0; record->type == RECORD_COUNTERS && i < record->vector.count; i++)
        function_samples_add_line(samples, (struct location){(uint32_t)i, 0},
                                  record->vector.items[i]);
}

/* Of several, the same one wins in any order of input. */
static void take_start(struct loaded_profile *loaded, const struct record *record)
{
    struct function_start *start = table_insert(&loaded->starts, (const void *)&record->function);
    int order = start->file ? strcmp(record->label->text, start->file->text) : -1;

    if (order < 0 || (order == 0 && record->value < start->line))
        *start = (struct function_start){record->function, record->label, record->value};
}

static void take(const struct record_sink *sink, const struct record *record)
{
    struct loaded_profile *loaded = sink->state;

    sampling_take(&loaded->sampling, record);
    if (record->type == RECORD_SAMPLE || record->type == RECORD_IP) {
        address_counts_add_sample(&loaded->addresses, record);
    } else if (record_holds_addresses(record->type)) {
        address_counts_take(&loaded->addresses, sink->reader, record);
    } else if (record_is_instrumentation(record->type)) {
        take_instrumentation(loaded, record);
    } else if (record->type == RECORD_SOURCE) {
        take_start(loaded, record);
    } else if (record->type == RECORD_BINARY) {
        binary_set_take(loaded->binaries, record);
    } else if (record->type == RECORD_SAMPLES) {
        loaded->other_samples = count_add(loaded->other_samples, record->count);
    } else if (record->type == RECORD_SYMBOLIZED) {
        loaded->symbolized = count_add(loaded->symbolized, record->count);
        array_push(&loaded->symbolized_binaries, record->binary);
    } else {
        profile_take(&loaded->profile, sink->reader, record);
    }
}

void loaded_profile_read(struct loaded_profile *loaded, struct keys *keys,
                         struct binary_set *binaries, char *const *paths, size_t count,
                         bool fragment)
{
    *loaded =
        (struct loaded_profile){.starts = TABLE_OF(struct function_start), .binaries = binaries};
    profile_init(&loaded->profile, keys);
    address_counts_init(&loaded->addresses, binaries, "explain", false);
    load_records(paths, count, fragment, (struct record_sink){keys, take, .state = loaded});
    profile_finalize(&loaded->profile);
    /* Parents come first, so the mark reaches all that a copied inlinee holds. */
    ARRAY_EACH(each, &loaded->profile.all_samples) {
        struct function_samples *samples = *each;

        if (samples->parent)
            samples->attributes |= samples->parent->attributes & ATTRIBUTE_COPIED_TO_BASE;
        else
            samples->attributes &= ~(uint64_t)ATTRIBUTE_COPIED_TO_BASE;
    }
}

void loaded_profile_deinit(struct loaded_profile *loaded)
{
    profile_deinit(&loaded->profile);
    sampling_deinit(&loaded->sampling);
    table_deinit(&loaded->starts);
    address_counts_deinit(&loaded->addresses);
    array_deinit(&loaded->symbolized_binaries);
}

void require_profile(const struct loaded_profile *loaded)
{
    if (loaded->profile.all_samples.count)
        return;
    if (has_addresses(loaded))
        fail("the input holds addresses, not a profile; run symbolize on it first, or see the "
             "addresses with -f source");
    fail("the input holds no profile");
}

uint64_t function_samples_own_count(const struct function_samples *samples)
{
    uint64_t sum = 0;

    if (!(samples->attributes & ATTRIBUTE_COPIED_TO_BASE))
        ARRAY_EACH(line, &samples->lines)
            sum = count_add(sum, line->count);
    return sum;
}
