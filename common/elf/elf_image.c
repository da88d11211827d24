#include "common/elf/elf_image.h"

#include <zlib.h>
#include <zstd.h>

enum { MAX_SECTION_GIB = 16, ALIGNMENT = 16 };

/* zstd's best is 128 KiB from 4 bytes. A greater claim is damage, and must size no allocation. */
enum { BEST_RATIO = 32768 };

/* Returns the compressed bytes; none if the section is plain. */
static struct text take_compression(const struct elf_file *file, const Elf64_Shdr *section,
                                    Elf64_Chdr *compression)
{
    struct text stored = elf_file_bytes(file, section->sh_offset, section->sh_size);

    if (!(section->sh_flags & SHF_COMPRESSED) || stored.size <= sizeof *compression)
        return text_of("");
    memcpy(compression, stored.data, sizeof *compression);
    return text_after(stored, sizeof *compression);
}

uint32_t elf_file_compression(const struct elf_file *file)
{
    uint32_t highest = 0;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        Elf64_Chdr compression;

        if (take_compression(file, elf_file_section_header(file, section), &compression).size)
            highest = MAX(highest, compression.ch_type);
    }
    return highest;
}

static void align(struct buffer *bytes)
{
    while (bytes->size % ALIGNMENT)
        buffer_add_char(bytes, 0);
}

static bool decompress(const Elf64_Chdr *compression, struct text packed, char *plain)
{
    uLongf size = compression->ch_size;

    if (compression->ch_type == COMPRESSED_BY_ZSTD)
        return ZSTD_decompress(plain, size, packed.data, packed.size) == size;
    return compression->ch_type == ELFCOMPRESS_ZLIB &&
           uncompress((Bytef *)plain, &size, (const Bytef *)packed.data, packed.size) == Z_OK &&
           size == compression->ch_size;
}

static void expand(struct elf_image *image, Elf64_Shdr *section)
{
    size_t number = (size_t)(section - image->sections.items);
    const char *path = image->original->path;
    Elf64_Chdr compression;
    struct text packed = take_compression(image->original, section, &compression);

    if (!packed.size)
        return;
    if (compression.ch_size > (uint64_t)MAX_SECTION_GIB << 30)
        fail("%s: section %zu would decompress to more than the limit of %d GiB", path, number,
             MAX_SECTION_GIB);
    align(&image->bytes);
    if (compression.ch_size / BEST_RATIO > packed.size ||
        !decompress(&compression, packed, buffer_room(&image->bytes, compression.ch_size)))
        fail("%s: compressed section %zu is damaged; copy the file again", path, number);
    section->sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    section->sh_offset = image->bytes.size;
    section->sh_size = compression.ch_size;
    section->sh_addralign = 1;
    image->bytes.size += compression.ch_size;
}

struct elf_image elf_image_of(const struct elf_file *file)
{
    struct elf_image image = {.original = file, .header = *file->header};
    Elf_Scn *section = elf_getscn(file->elf, 0);

    buffer_add_text(&image.bytes, file->bytes);
    for (; section; section = elf_getscn(file->elf, image.sections.count)) {
        array_push(&image.sections, *elf_file_section_header(file, section));
        expand(&image, &array_last(&image.sections));
    }
    return image;
}

char *elf_image_at(struct elf_image *image, size_t section, uint64_t offset, uint64_t size)
{
    if (section >= image->sections.count)
        return NULL;
    const Elf64_Shdr *header = &image->sections.items[section];
    if (header->sh_type == SHT_NOBITS || header->sh_offset > image->bytes.size ||
        header->sh_size > image->bytes.size - header->sh_offset || offset > header->sh_size ||
        size > header->sh_size - offset)
        return NULL;
    return image->bytes.data + header->sh_offset + offset;
}

struct elf_file elf_image_finish(struct elf_image *image)
{
    const struct elf_file *original = image->original;

    align(&image->bytes);
    image->header.e_shoff = image->bytes.size;
    buffer_add(&image->bytes, image->sections.items, image->sections.count * sizeof(Elf64_Shdr));
    memcpy(image->bytes.data, &image->header, sizeof image->header);
    array_deinit(&image->sections);

    struct elf_file file = {.path = xstrdup(original->path),
                            .build_id = original->build_id ? xstrdup(original->build_id) : NULL,
                            .elf = elf_memory(image->bytes.data, image->bytes.size),
                            .bytes = buffer_text(&image->bytes),
                            .image = image->bytes.data};
    if (!file.elf || !(file.header = elf64_getehdr(file.elf)))
        fail("%s: damaged ELF header: %s", file.path, elf_errmsg(-1));
    return file;
}
