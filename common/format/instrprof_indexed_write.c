/* Writes an indexed profile from front to back, so that it can go to a pipe: every offset is worked
 * out beforehand. */
#include "common/base/radix.h"
#include "common/format/instrprof_indexed.h"

enum { MAX_VALUES_AT_SITE = UINT8_MAX };

/* A function's place in the file. */
struct indexed_item {
    uint64_t bucket, guid;
    const struct instrprof_function *function;
    uint64_t size; /* Without the item's header and name. */
    uint32_t name_size;
};

struct indexed_layout {
    struct instrprof *profile;
    unsigned version;
    ARRAY(struct indexed_item) entries;
    size_t name_count;
    size_t bucket_count;
    uint64_t *bucket_offsets;
    uint64_t items_end;
    struct buffer binary_ids, vtable_names; /* The sections, without size or padding. */
};

/* clang works out front-end hashes by the file's version, and cuts them to 60 bits for the newest.
 * A longer one would then match no function. */
static unsigned newest_suitable_version(const struct instrprof *profile)
{
    if (profile->flags & INSTRPROF_FRONT_END)
        ARRAY_EACH(function, &profile->functions)
            if (function->hash >> 60)
                return SINCE_SHORT_FRONT_END_HASHES - 1;
    return INDEXED_NEWEST_VERSION;
}

struct indexed_losses {
    uint64_t bitmaps, vtable_sites, rare_values, warm_functions;
};

static void fit_values(struct instrprof_function *function, unsigned version,
                       struct indexed_losses *losses)
{
    struct instrprof_value *values = function->values.items;
    size_t kept = 0;

    if (version < SINCE_VTABLES) {
        losses->vtable_sites += function->sites[VALUE_VTABLE];
        function->sites[VALUE_VTABLE] = 0;
    }
    for (size_t next = 0, count; next < function->values.count; next += count) {
        count = values_at_site(function, next, values[next].kind, values[next].site);
        if (!function->sites[values[next].kind])
            continue;
        size_t fitting = MIN(count, MAX_VALUES_AT_SITE);
        losses->rare_values += count - fitting;
        memmove(values + kept, values + next, fitting * sizeof *values);
        kept += fitting;
    }
    function->values.count = kept;
}

static void report_losses(const struct indexed_losses *losses, const struct indexed_layout *layout)
{
    if (losses->bitmaps)
        remark("left out %ju MC/DC bitmaps, which need version %d", (uintmax_t)losses->bitmaps,
               SINCE_BITMAPS);
    if (losses->vtable_sites)
        remark("left out the vtable values of %ju sites, which need version %d",
               (uintmax_t)losses->vtable_sites, SINCE_VTABLES);
    if (losses->rare_values)
        remark("left out %ju rare values, as a site holds at most %d",
               (uintmax_t)losses->rare_values, MAX_VALUES_AT_SITE);
    if (losses->warm_functions)
        remark("left out %ju functions marked warm, as that mark needs version %d; without a "
               "profile they are not cold either",
               (uintmax_t)losses->warm_functions, SINCE_WARM_MARKS);
    if (layout->profile->build_ids.count && layout->version < SINCE_BINARY_IDS)
        remark("left out the binary ids, which need version %d", SINCE_BINARY_IDS);
}

static size_t value_block_size(const struct instrprof_function *function)
{
    size_t size = WORD + function->values.count * 2 * WORD;

    for (enum value_kind kind = 0; kind < VALUE_KINDS; kind++)
        if (function->sites[kind])
            size += WORD + function->sites[kind] + padding_after(function->sites[kind]);
    return size;
}

static size_t function_size(const struct indexed_layout *layout,
                            const struct instrprof_function *function)
{
    size_t words = 2 + (size_t)function->counter_count;

    if (layout->version >= SINCE_BITMAPS)
        words += 1 + (size_t)function->bitmap_size;
    return words * WORD + value_block_size(function);
}

/* Lists the functions, cut down to what the version can hold. */
static void choose_entries(struct indexed_layout *layout)
{
    struct indexed_losses losses = {0};

    array_reserve(&layout->entries, layout->profile->functions.count);
    ARRAY_EACH(function, &layout->profile->functions) {
        if (function->mark == HOTNESS_WARM && layout->version < SINCE_WARM_MARKS) {
            losses.warm_functions++;
            continue;
        }
        losses.bitmaps += function->bitmap_size && layout->version < SINCE_BITMAPS;
        fit_values(function, layout->version, &losses);
        array_push(&layout->entries,
                   (struct indexed_item){0, function->name->guid, function,
                                         function_size(layout, function), function->name->size});
    }
    report_losses(&losses, layout);
}

static int compare_entries(const void *left, const void *right)
{
    const struct indexed_item *a = left, *b = right;

    return a->guid != b->guid ? COMPARE(a->guid, b->guid)
                              : COMPARE(a->function->hash, b->function->hash);
}

static bool starts_bucket(const struct indexed_layout *layout, size_t position)
{
    const struct indexed_item *entries = layout->entries.items;

    return !position || entries[position].bucket != entries[position - 1].bucket;
}

static void sort_into_buckets(struct indexed_layout *layout)
{
    struct indexed_item *entries = layout->entries.items;
    size_t count = layout->entries.count;

    for (layout->bucket_count = 1; layout->bucket_count <= count * 4 / 3;)
        layout->bucket_count *= 2;
    for (size_t i = 0; i < count; i++)
        entries[i].bucket = entries[i].guid & (layout->bucket_count - 1);
    radix_sort(entries, count, sizeof *entries, compare_entries);
}

static bool starts_item(const struct indexed_layout *layout, size_t position)
{
    const struct indexed_item *entries = layout->entries.items;

    return !position || entries[position].guid != entries[position - 1].guid;
}

static size_t header_size(const struct indexed_layout *layout)
{
    size_t summaries = layout->profile->flags & INSTRPROF_CONTEXT_SENSITIVE ? 2 : 1;
    unsigned version = layout->version;
    size_t words = 5 + (version >= SINCE_MEMORY_PROFILE) + (version >= SINCE_BINARY_IDS) +
                   (version >= SINCE_TEMPORAL_TRACES) + (version >= SINCE_VTABLES);

    return (words + summaries * (2 + SUMMARY_FIELDS + 3 * SUMMARY_CUTOFFS)) * WORD;
}

static void place_items(struct indexed_layout *layout)
{
    uint64_t offset = header_size(layout);

    layout->bucket_offsets = xcalloc(layout->bucket_count, sizeof(uint64_t));
    for (size_t i = 0; i < layout->entries.count; i++) {
        const struct indexed_item *entry = &layout->entries.items[i];

        if (starts_bucket(layout, i)) {
            layout->bucket_offsets[entry->bucket] = offset;
            offset += sizeof(uint16_t);
        }
        if (starts_item(layout, i)) {
            layout->name_count++;
            offset += ITEM_HEADER_SIZE + entry->name_size;
        }
        offset += entry->size;
    }
    layout->items_end = offset;
}

static void add_padding(struct buffer *out, uint64_t size)
{
    buffer_add(out, (char[WORD]){0}, padding_after(size));
}

static void gather_binary_ids(struct indexed_layout *layout)
{
    TABLE_EACH(struct instrprof_build_id, id, &layout->profile->build_ids) {
        size_t size = id->key->size / 2;

        buffer_add_u64(&layout->binary_ids, size);
        for (const char *hex = id->key->text; *hex; hex += 2)
            buffer_add_char(&layout->binary_ids,
                            (char)(hex_digit_value(hex[0]) * 16 + hex_digit_value(hex[1])));
        add_padding(&layout->binary_ids, size);
    }
}

typedef ARRAY(const struct name *) name_array;

static name_array list_vtables(const struct instrprof *profile)
{
    bool *listed = xcalloc(profile->keys->names.count, sizeof *listed);
    name_array vtables = {0};

    ARRAY_EACH(function, &profile->functions)
        ARRAY_EACH(value, &function->values) {
            const struct name *name =
                value->kind == VALUE_VTABLE ? name_find(profile->keys, value->value) : NULL;

            if (name && name->text && !listed[name->id] &&
                !strchr(name->text, VTABLE_NAME_SEPARATOR)) {
                listed[name->id] = true;
                array_push(&vtables, name);
            }
        }
    free(listed);
    array_sort(&vtables, name_pointer_compare);
    return vtables;
}

/* Left uncompressed, so that a clang built without zlib can read them. */
static void gather_vtable_names(struct indexed_layout *layout)
{
    name_array vtables = list_vtables(layout->profile);
    struct buffer names = {0};

    ARRAY_EACH(name, &vtables) {
        if (names.size)
            buffer_add_char(&names, VTABLE_NAME_SEPARATOR);
        buffer_add_text(&names, name_text(*name));
    }
    if (names.size) {
        buffer_add_uleb(&layout->vtable_names, names.size);
        buffer_add_uleb(&layout->vtable_names, 0);
        buffer_add_text(&layout->vtable_names, buffer_text(&names));
    }
    buffer_deinit(&names);
    array_deinit(&vtables);
}

static void put_header(struct buffer *out, const struct indexed_layout *layout)
{
    uint64_t table = layout->items_end + padding_after(layout->items_end);
    uint64_t binary_ids = table + (2 + layout->bucket_count) * WORD;
    uint64_t version_word = layout->version;

    for (size_t i = 0; i < COUNT_OF(version_bits); i++)
        if (layout->profile->flags & version_bits[i].flag)
            version_word |= 1ULL << version_bits[i].bit;
    buffer_add_string(out, INDEXED_MAGIC);
    buffer_add_u64(out, version_word);
    buffer_add_u64(out, 0); /* Unused. */
    buffer_add_u64(out, 0); /* Names are hashed with MD5. */
    buffer_add_u64(out, table);
    if (layout->version >= SINCE_MEMORY_PROFILE)
        buffer_add_u64(out, 0);
    if (layout->version >= SINCE_BINARY_IDS)
        buffer_add_u64(out, binary_ids);
    if (layout->version >= SINCE_TEMPORAL_TRACES)
        buffer_add_u64(out, 0);
    if (layout->version >= SINCE_VTABLES)
        buffer_add_u64(out, binary_ids + WORD + layout->binary_ids.size);
}

static void put_summary(struct buffer *out, struct instrprof_summary summary)
{
    const struct summary *counts = &summary.counts;
    const uint64_t fields[SUMMARY_FIELDS] = {counts->functions, counts->counts,    counts->max_head,
                                             counts->max_count, summary.max_inner, counts->total};

    buffer_add_u64(out, SUMMARY_FIELDS);
    buffer_add_u64(out, SUMMARY_CUTOFFS);
    for (size_t i = 0; i < SUMMARY_FIELDS; i++)
        buffer_add_u64(out, fields[i]);
    for (size_t i = 0; i < SUMMARY_CUTOFFS; i++) {
        buffer_add_u64(out, counts->cutoffs[i].per_million);
        buffer_add_u64(out, counts->cutoffs[i].least_count);
        buffer_add_u64(out, counts->cutoffs[i].counts_used);
    }
}

static void put_values(struct buffer *out, const struct instrprof_function *function)
{
    uint32_t kinds = 0;
    size_t counted = 0, written = 0;

    for (enum value_kind kind = 0; kind < VALUE_KINDS; kind++)
        kinds += function->sites[kind] > 0;
    buffer_add_u32(out, (uint32_t)value_block_size(function));
    buffer_add_u32(out, kinds);
    for (enum value_kind kind = 0; kind < VALUE_KINDS; kind++) {
        if (!function->sites[kind])
            continue;
        buffer_add_u32(out, kind);
        buffer_add_u32(out, function->sites[kind]);
        for (size_t site = 0; site < function->sites[kind]; site++) {
            size_t count = values_at_site(function, counted, kind, site);

            buffer_add_char(out, (char)count);
            counted += count;
        }
        add_padding(out, function->sites[kind]);
        for (; written < counted; written++) {
            buffer_add_u64(out, function->values.items[written].value);
            buffer_add_u64(out, function->values.items[written].count);
        }
    }
}

static void put_function(struct buffer *out, unsigned version,
                         const struct instrprof_function *function)
{
    /* Compilers that know no warm mark look for the hot one in every counter. */
    bool mark_all = function->mark && version < SINCE_WARM_MARKS;

    buffer_add_u64(out, function->hash);
    buffer_add_u64(out, function->counter_count);
    for (size_t i = 0; i < function->counter_count; i++)
        buffer_add_u64(out, mark_all ? PSEUDO_HOT : stored_counter(function, i));
    if (version >= SINCE_BITMAPS) {
        buffer_add_u64(out, function->bitmap_size);
        for (size_t i = 0; i < function->bitmap_size; i++)
            buffer_add_u64(out, function->bitmap[i]);
    }
    put_values(out, function);
}

static void put_bucket_header(struct buffer *out, const struct indexed_layout *layout, size_t first)
{
    size_t items = 1;

    for (size_t i = first + 1; i < layout->entries.count && !starts_bucket(layout, i); i++)
        items += starts_item(layout, i);
    if (items > UINT16_MAX)
        fail("more than %d names fall into one hash bucket; use -f text", UINT16_MAX);
    buffer_add_char(out, (char)items);
    buffer_add_char(out, (char)(items >> 8));
}

static void put_item_header(struct buffer *out, const struct indexed_layout *layout, size_t first)
{
    const struct indexed_item *entries = layout->entries.items;
    const struct name *name = entries[first].function->name;
    uint64_t size = 0;

    for (size_t i = first; i < layout->entries.count && entries[i].guid == entries[first].guid; i++)
        size += entries[i].size;
    buffer_add_u64(out, name->guid);
    buffer_add_u64(out, name->size);
    buffer_add_u64(out, size);
    buffer_add_text(out, name_text(name));
}

/* In the order of the file, functions lie anywhere in memory. So they are fetched ahead, in two
 * steps for the two levels of pointers. */
static void prefetch_after(const struct indexed_layout *layout, size_t position)
{
    enum { NEAR = 6, FAR = 12 };

    if (position + FAR >= layout->entries.count)
        return;
    const struct instrprof_function *near = layout->entries.items[position + NEAR].function;
    const struct instrprof_function *far = layout->entries.items[position + FAR].function;
    prefetch(far);
    prefetch(&far->values.count);
    name_prefetch(near->name);
    prefetch(near->counters);
    prefetch(&near->counters[near->counter_count - 1]);
    prefetch(near->values.items);
}

static void put_buckets(struct output *output, const struct indexed_layout *layout)
{
    struct buffer *out = &output->buffer;
    size_t buckets = layout->bucket_count;

    for (size_t i = 0; i < layout->entries.count; i++) {
        prefetch_after(layout, i);
        if (starts_bucket(layout, i))
            put_bucket_header(out, layout, i);
        if (starts_item(layout, i))
            put_item_header(out, layout, i);
        put_function(out, layout->version, layout->entries.items[i].function);
        output_drain(output);
    }
    add_padding(out, layout->items_end);
    buffer_add_u64(out, buckets);
    buffer_add_u64(out, layout->name_count);
    for (size_t i = 0; i < buckets; i++) {
        buffer_add_u64(out, layout->bucket_offsets[i]);
        output_drain(output);
    }
}

static void put_section(struct buffer *out, const struct buffer *section)
{
    buffer_add_u64(out, section->size);
    buffer_add_text(out, buffer_text(section));
    add_padding(out, section->size);
}

void instrprof_write_indexed(struct instrprof *profile, unsigned version, struct output *output)
{
    struct indexed_layout layout = {profile, .version = version ? version
                                                                : newest_suitable_version(profile)};
    struct buffer *out = &output->buffer;

    prepare_for_file(profile);
    choose_entries(&layout);
    sort_into_buckets(&layout);
    place_items(&layout);
    gather_binary_ids(&layout);
    gather_vtable_names(&layout);

    put_header(out, &layout);
    put_summary(out, instrprof_summarize(profile, INSTRPROF_PLAIN_ONLY));
    if (profile->flags & INSTRPROF_CONTEXT_SENSITIVE)
        put_summary(out, instrprof_summarize(profile, INSTRPROF_CONTEXT_SENSITIVE_ONLY));
    put_buckets(output, &layout);
    if (layout.version >= SINCE_BINARY_IDS)
        put_section(out, &layout.binary_ids);
    if (layout.version >= SINCE_VTABLES)
        put_section(out, &layout.vtable_names);

    array_deinit(&layout.entries);
    free(layout.bucket_offsets);
    buffer_deinit(&layout.binary_ids);
    buffer_deinit(&layout.vtable_names);
}
