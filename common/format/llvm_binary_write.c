#include "common/format/llvm_binary.h"

#include "common/format/llvm_order.h"
#include "common/format/llvm_sections.h"
#include "common/format/name_table.h"
#include "common/profile/summary.h"

struct llvm_binary_writer {
    const struct profile *profile;
    ordered_function_array functions;
    struct name_table names;
    bool has_contexts, has_vtables, has_attributes;
};

static void put_name(const struct llvm_binary_writer *encoder, struct buffer *out,
                     const struct name *name)
{
    buffer_add_uleb(out, name_table_position(&encoder->names, name));
}

static void put_location(struct buffer *out, struct location location)
{
    buffer_add_uleb(out, location.offset);
    buffer_add_uleb(out, location.discriminator);
}

static void put_string(struct buffer *out, const struct name *name)
{
    buffer_add_text(out, name_text(name));
    buffer_add_char(out, '\0');
}

static struct new_section summary_section(const struct llvm_binary_writer *encoder)
{
    struct summary summary = profile_summarize(encoder->profile);
    const uint64_t fields[] = {summary.total,  summary.max_count, summary.max_head,
                               summary.counts, summary.functions, SUMMARY_CUTOFFS};
    struct new_section section = {SECTION_SUMMARY,
                                  .flags = summary_flags_of(encoder->profile->flags)};

    section.flags |= encoder->has_vtables ? SUMMARY_VTABLES : 0;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        buffer_add_uleb(&section.contents, fields[i]);
    for (size_t i = 0; i < SUMMARY_CUTOFFS; i++) {
        buffer_add_uleb(&section.contents, summary.cutoffs[i].per_million);
        buffer_add_uleb(&section.contents, summary.cutoffs[i].least_count);
        buffer_add_uleb(&section.contents, summary.cutoffs[i].counts_used);
    }
    return section;
}

static struct new_section names_section(const struct llvm_binary_writer *encoder, bool md5)
{
    struct new_section section = {.type = SECTION_NAMES};

    md5 |= name_table_hashed(&encoder->names) > 0;
    section.flags = md5 ? NAMES_HASHED | NAMES_FIXED_WIDTH : 0;
    /* Without this flag, clang strips the suffix from its own names before it looks them up. */
    if (encoder->profile->flags & PROFILE_UNIQUE_NAMES)
        section.flags |= NAMES_UNIQUE_SUFFIX;
    buffer_add_uleb(&section.contents, encoder->names.sorted.count);
    ARRAY_EACH(name, &encoder->names.sorted) {
        if ((*name)->text && strstr((*name)->text, ".__uniq."))
            section.flags |= NAMES_UNIQUE_SUFFIX;
        if (md5)
            buffer_add_u64(&section.contents, (*name)->guid);
        else
            put_string(&section.contents, *name);
    }
    return section;
}

static struct new_section contexts_section(const struct llvm_binary_writer *encoder)
{
    struct new_section section = {.type = SECTION_CONTEXTS};
    context_path path = {0};

    buffer_add_uleb(&section.contents, encoder->has_contexts ? encoder->functions.count : 0);
    for (size_t i = 0; encoder->has_contexts && i < encoder->functions.count; i++) {
        context_get_path(encoder->functions.items[i].frames, &path);
        buffer_add_uleb(&section.contents, path.count);
        ARRAY_EACH(step, &path) {
            put_name(encoder, &section.contents, (*step)->frame.name);
            put_location(&section.contents, (*step)->frame.location);
        }
    }
    array_deinit(&path);
    return section;
}

static void put_key(const struct llvm_binary_writer *encoder, struct buffer *out,
                    const struct ordered_function *function)
{
    if (encoder->has_contexts)
        buffer_add_uleb(out, function->position);
    else
        put_name(encoder, out, function->samples->name);
}

/* Those at `location`, from `first` on. Returns the position after them. */
static size_t put_targets(const struct llvm_binary_writer *encoder, struct buffer *out,
                          const target_array *targets, size_t first, struct location location)
{
    size_t count = targets_at(targets, first, location);

    buffer_add_uleb(out, count);
    for (size_t i = first; i < first + count; i++) {
        put_name(encoder, out, targets->items[i].name);
        buffer_add_uleb(out, targets->items[i].count);
    }
    return first + count;
}

static void put_vtables(const struct llvm_binary_writer *encoder, struct buffer *out,
                        const target_array *vtables)
{
    size_t sites = 0;

    for (size_t i = 0; i < vtables->count; i += targets_at(vtables, i, vtables->items[i].location))
        sites++;
    buffer_add_uleb(out, sites);
    for (size_t i = 0; i < vtables->count;) {
        put_location(out, vtables->items[i].location);
        i = put_targets(encoder, out, vtables, i, vtables->items[i].location);
    }
}

static void put_samples(const struct llvm_binary_writer *encoder, struct buffer *out,
                        const struct function_samples *samples)
{
    size_t next_target = 0;

    buffer_add_uleb(out, samples->total);
    buffer_add_uleb(out, samples->lines.count);
    ARRAY_EACH(line, &samples->lines) {
        put_location(out, line->location);
        buffer_add_uleb(out, line->count);
        next_target = put_targets(encoder, out, &samples->targets, next_target, line->location);
    }
    buffer_add_uleb(out, samples->inlinees.count);
    ARRAY_EACH(inlinee, &samples->inlinees) {
        put_location(out, (*inlinee)->site);
        put_name(encoder, out, (*inlinee)->name);
        put_samples(encoder, out, *inlinee);
    }
    if (encoder->has_vtables)
        put_vtables(encoder, out, &samples->vtables);
}

static void fill_profiles(const struct llvm_binary_writer *encoder, struct buffer *offsets,
                          struct buffer *profiles)
{
    buffer_add_uleb(offsets, encoder->functions.count);
    ARRAY_EACH(function, &encoder->functions) {
        put_key(encoder, offsets, function);
        buffer_add_uleb(offsets, profiles->size);
        buffer_add_uleb(profiles, function->samples->head);
        put_key(encoder, profiles, function);
        put_samples(encoder, profiles, function->samples);
    }
}

static struct new_section symbols_section(const struct llvm_binary_writer *encoder)
{
    struct new_section section = {.type = SECTION_SYMBOLS};

    ARRAY_EACH(symbol, &encoder->profile->symbols)
        if ((*symbol)->text)
            put_string(&section.contents, *symbol);
    return section;
}

static void put_metadata(const struct llvm_binary_writer *encoder, struct new_section *section,
                         const struct function_samples *samples)
{
    struct buffer *out = &section->contents;

    if (section->flags & METADATA_CHECKSUMS)
        buffer_add_uleb(out, samples->checksum);
    if (section->flags & METADATA_ATTRIBUTES)
        buffer_add_uleb(out, samples->attributes);
    if (encoder->has_contexts)
        return;
    buffer_add_uleb(out, samples->inlinees.count);
    ARRAY_EACH(inlinee, &samples->inlinees) {
        put_location(out, (*inlinee)->site);
        put_name(encoder, out, (*inlinee)->name);
        put_metadata(encoder, section, *inlinee);
    }
}

static struct new_section metadata_section(const struct llvm_binary_writer *encoder)
{
    struct new_section section = {.type = SECTION_METADATA};
    unsigned flags = encoder->profile->flags;

    if (flags & PROFILE_PROBES)
        section.flags |= METADATA_CHECKSUMS;
    if (encoder->has_attributes || flags & (PROFILE_CONTEXTS | PROFILE_PREINLINED))
        section.flags |= METADATA_ATTRIBUTES;
    for (size_t i = 0; section.flags && i < encoder->functions.count; i++) {
        put_key(encoder, &section.contents, &encoder->functions.items[i]);
        put_metadata(encoder, &section, encoder->functions.items[i].samples);
    }
    return section;
}

void extbinary_write(const struct profile *profile, struct extbinary_options options,
                     struct output *output)
{
    struct llvm_binary_writer encoder = {profile, llvm_order_functions(profile),
                                         name_table_of(profile),
                                         .has_contexts = profile->flags & PROFILE_CONTEXTS};
    struct buffer offsets = {0}, profiles = {0};

    ARRAY_EACH(samples, &profile->all_samples) {
        encoder.has_vtables |= (*samples)->vtables.count > 0;
        encoder.has_attributes |= (*samples)->attributes != 0;
    }
    fill_profiles(&encoder, &offsets, &profiles);
    /* clang loads nothing unless the offsets are listed before the profiles. */
    struct new_section sections[] = {
        summary_section(&encoder),
        names_section(&encoder, options.md5),
        contexts_section(&encoder),
        {SECTION_OFFSETS, encoder.has_contexts ? OFFSETS_ORDERED : 0, offsets},
        {SECTION_PROFILES, 0, profiles},
        symbols_section(&encoder),
        metadata_section(&encoder),
    };
    sections_write(sections, COUNT_OF(sections), options.compress, output);
    array_deinit(&encoder.functions);
    name_table_deinit(&encoder.names);
}
