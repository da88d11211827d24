#include "common/format/llvm_sections.h"

#include "common/profile/profile.h"

#include <zlib.h>

enum {
    FLAG_COMPRESSED = 1,
    TABLE_ENTRY_SIZE = 32,
    MAX_SECTIONS = 256,
    MAX_INFLATED_MIB = 2048,
    MAX_DEFLATE_RATIO = 1032,
};

static const struct {
    unsigned in_profile;
    uint32_t in_summary;
} summary_flags[] = {
    {PROFILE_PARTIAL, SUMMARY_PARTIAL},
    {PROFILE_CONTEXTS, SUMMARY_CONTEXTS},
    {PROFILE_FLOW_SENSITIVE, SUMMARY_FLOW_SENSITIVE},
    {PROFILE_PREINLINED, SUMMARY_PREINLINED},
};

uint32_t summary_flags_of(unsigned profile_flags)
{
    uint32_t flags = 0;

    for (size_t i = 0; i < COUNT_OF(summary_flags); i++)
        flags |= profile_flags & summary_flags[i].in_profile ? summary_flags[i].in_summary : 0;
    return flags;
}

unsigned profile_flags_of(uint32_t flags)
{
    unsigned profile_flags = 0;

    for (size_t i = 0; i < COUNT_OF(summary_flags); i++)
        profile_flags |= flags & summary_flags[i].in_summary ? summary_flags[i].in_profile : 0;
    return profile_flags;
}

section_array sections_read(struct cursor *file)
{
    uint64_t count = cursor_u64(file, "the number of sections");
    section_array sections = {0};

    if (count > MAX_SECTIONS)
        cursor_fail(file, "%ju sections are more than the limit of %d", (uintmax_t)count,
                    MAX_SECTIONS);
    while (sections.count < count) {
        uint64_t type = cursor_u64(file, "a section's type");
        uint64_t flags = cursor_u64(file, "a section's flags");
        uint64_t offset = cursor_u64(file, "a section's offset");
        uint64_t size = cursor_u64(file, "a section's size");
        struct cursor stored = *file;

        if (offset > file->end || size > file->end - offset)
            cursor_fail(file, "a section reaches past the end: the file was cut or is damaged; "
                              "copy or write it again");
        stored.position = offset;
        stored.end = offset + size;
        array_push(&sections, (struct section){type, (uint32_t)(flags >> 32),
                                               flags & FLAG_COMPRESSED, .stored = stored});
    }
    return sections;
}

struct cursor section_open(struct section *section)
{
    struct cursor stored = section->stored;

    if (!section->compressed || !cursor_left(&stored))
        return stored;
    uint64_t size = cursor_uleb(&stored, "a section's decompressed size");
    uint64_t packed_size = cursor_uleb(&stored, "a section's compressed size");
    struct cursor packed = cursor_take(&stored, packed_size, "a compressed section");
    if (size > (uint64_t)MAX_INFLATED_MIB << 20)
        cursor_fail(&packed, "the section decompresses to more than the limit of %d MiB",
                    MAX_INFLATED_MIB);
    if (size / MAX_DEFLATE_RATIO > packed_size)
        cursor_fail(&packed, "the compressed section is damaged: its size is impossible");
    uLongf inflated_size = size;
    section->inflated = xmalloc(size + 1);
    if (uncompress((Bytef *)section->inflated, &inflated_size, packed.data + packed.position,
                   packed_size) != Z_OK ||
        inflated_size != size)
        cursor_fail(&packed, "the compressed section is damaged");
    section->title =
        xasprintf("%s: compressed section at offset %zu", stored.name, section->stored.position);
    return cursor_over(section->title, section->inflated, size);
}

void section_close(struct section *section)
{
    free(section->inflated);
    free(section->title);
    section->inflated = section->title = NULL;
}

static void deflate_contents(struct buffer *contents)
{
    uLongf size = compressBound(contents->size);
    Bytef *packed = xmalloc(size);
    size_t plain_size = contents->size;

    if (compress(packed, &size, (const Bytef *)contents->data, plain_size) != Z_OK)
        fail_out_of_memory();
    buffer_deinit(contents);
    buffer_add_uleb(contents, plain_size);
    buffer_add_uleb(contents, size);
    buffer_add(contents, packed, size);
    free(packed);
}

void sections_write(struct new_section *sections, size_t count, bool compress,
                    struct output *output)
{
    struct buffer header = {0};

    buffer_add_uleb(&header, LLVM_MAGIC | LAYOUT_EXTBINARY);
    buffer_add_uleb(&header, LLVM_VERSION);
    buffer_add_u64(&header, count);
    uint64_t offset = header.size + count * TABLE_ENTRY_SIZE;
    for (struct new_section *section = sections; section < sections + count; section++) {
        if (compress && section->contents.size)
            deflate_contents(&section->contents);
        buffer_add_u64(&header, section->type);
        buffer_add_u64(&header, (uint64_t)section->flags << 32 | (compress ? FLAG_COMPRESSED : 0));
        buffer_add_u64(&header, offset);
        buffer_add_u64(&header, section->contents.size);
        offset += section->contents.size;
    }
    output_write(output, header.data, header.size);
    buffer_deinit(&header);
    for (struct new_section *section = sections; section < sections + count; section++) {
        output_write(output, section->contents.data, section->contents.size);
        buffer_deinit(&section->contents);
    }
}
