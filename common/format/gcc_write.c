#include "common/format/gcc.h"

#include "common/format/gcc_layout.h"
#include "common/format/name_table.h"
#include "common/profile/summary.h"

struct gcc_writer {
    const struct profile *profile;
    struct name_table names;
    uint32_t version;
    struct output *output;
    struct buffer section;
};

/* GCC crashes on a call target with index 0, so that name is left empty. */
static uint32_t index_of(const struct gcc_writer *encoder, const struct name *name)
{
    return name_table_position(&encoder->names, name) + 1;
}

static void finish_section(struct gcc_writer *encoder, uint32_t tag)
{
    buffer_add_u32(&encoder->output->buffer, tag);
    buffer_add_u32(&encoder->output->buffer, (uint32_t)(encoder->section.size / GCOV_WORD));
    output_write(encoder->output, encoder->section.data, encoder->section.size);
    encoder->section.size = 0;
}

static void write_summary(const struct gcc_writer *encoder)
{
    struct summary summary = profile_summarize(encoder->profile);
    const uint64_t fields[] = {summary.total,  summary.max_count, summary.max_head,
                               summary.counts, summary.functions, SUMMARY_CUTOFFS};
    struct buffer *out = &encoder->output->buffer;

    buffer_add_u32(out, TAG_SUMMARY);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        buffer_add_u64(out, fields[i]);
    for (size_t i = 0; i < SUMMARY_CUTOFFS; i++) {
        buffer_add_u32(out, summary.cutoffs[i].per_million);
        buffer_add_u64(out, summary.cutoffs[i].least_count);
        buffer_add_u64(out, summary.cutoffs[i].counts_used);
    }
}

static void put_name(struct gcc_writer *encoder, struct text name)
{
    size_t unit = encoder->version == VERSION_PADDED ? GCOV_WORD : 1;
    size_t length = name.size / unit + 1;
    struct buffer *out = &encoder->section;

    buffer_add_u32(out, (uint32_t)length);
    buffer_add_text(out, name);
    for (size_t size = name.size; size < length * unit; size++)
        buffer_add_char(out, '\0');
    if (encoder->version == VERSION_WITH_SUMMARY)
        buffer_add_u32(out, NO_SOURCE_FILE);
}

static void write_names(struct gcc_writer *encoder)
{
    if (encoder->version == VERSION_WITH_SUMMARY)
        buffer_add_u32(&encoder->section, 0); /* Source files. */
    buffer_add_u32(&encoder->section, (uint32_t)encoder->names.sorted.count + 1);
    put_name(encoder, text_of(""));
    ARRAY_EACH(name, &encoder->names.sorted)
        put_name(encoder, name_text(*name));
    finish_section(encoder, TAG_NAMES);
}

static void put_location(struct buffer *out, struct location location)
{
    buffer_add_u32(out, location.offset << DISCRIMINATOR_BITS | location.discriminator);
}

static void put_instance(struct gcc_writer *encoder, const struct function_samples *samples)
{
    struct buffer *out = &encoder->section;
    size_t next_target = 0;

    buffer_add_u32(out, index_of(encoder, samples->name));
    buffer_add_u32(out, (uint32_t)samples->lines.count);
    buffer_add_u32(out, (uint32_t)samples->inlinees.count);
    ARRAY_EACH(line, &samples->lines) {
        size_t targets = targets_at(&samples->targets, next_target, line->location);

        put_location(out, line->location);
        buffer_add_u32(out, (uint32_t)targets);
        buffer_add_u64(out, line->count);
        for (; targets; targets--, next_target++) {
            buffer_add_u32(out, HISTOGRAM_OF_CALLS);
            buffer_add_u64(out, index_of(encoder, samples->targets.items[next_target].name));
            buffer_add_u64(out, samples->targets.items[next_target].count);
        }
    }
    ARRAY_EACH(inlinee, &samples->inlinees) {
        put_location(out, (*inlinee)->site);
        put_instance(encoder, *inlinee);
    }
}

static void write_functions(struct gcc_writer *encoder)
{
    uint64_t *first_runs = gcc_first_runs(encoder->profile);

    buffer_add_u32(&encoder->section, (uint32_t)encoder->profile->functions.count);
    ARRAY_EACH(function, &encoder->profile->functions) {
        buffer_add_u64(&encoder->section, (*function)->head);
        if (encoder->version == VERSION_WITH_SUMMARY)
            buffer_add_u64(&encoder->section, first_runs[(*function)->id]);
        put_instance(encoder, *function);
    }
    finish_section(encoder, TAG_FUNCTIONS);
    free(first_runs);
}

static void write_unused_sections(struct gcc_writer *encoder)
{
    buffer_add_u32(&encoder->section, 0);
    finish_section(encoder, TAG_MODULES);
    for (size_t i = 0; i < WORKING_SET_ENTRIES; i++) {
        buffer_add_u32(&encoder->section, 0);
        buffer_add_u64(&encoder->section, 0);
    }
    finish_section(encoder, TAG_WORKING_SET);
}

static uint32_t version_for(unsigned release)
{
    if (release >= GCC_SUMMARY)
        return VERSION_WITH_SUMMARY;
    return release >= GCC_UNPADDED_STRINGS ? VERSION_UNPADDED : VERSION_PADDED;
}

void gcc_write(const struct profile *profile, unsigned release, struct output *output)
{
    struct gcc_writer encoder = {profile, name_table_of(profile), version_for(release),
                                 .output = output};

    buffer_add_u32(&output->buffer, GCOV_MAGIC);
    buffer_add_u32(&output->buffer, encoder.version);
    buffer_add_u32(&output->buffer, 0);
    if (encoder.version == VERSION_WITH_SUMMARY)
        write_summary(&encoder);
    write_names(&encoder);
    write_functions(&encoder);
    write_unused_sections(&encoder);
    buffer_deinit(&encoder.section);
    name_table_deinit(&encoder.names);
}
