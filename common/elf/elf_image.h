/* Changed copies of ELF files in memory, for what libelf and libdw cannot read as it stands.
 * Private to this folder. A damaged file fails the program. */
#ifndef COMMON_ELF_ELF_IMAGE_H
#define COMMON_ELF_ELF_IMAGE_H

#include "common/base/buffer.h"
#include "common/elf/elf_file.h"

struct elf_image {
    const struct elf_file *original; /* Borrowed. */
    Elf64_Ehdr header;
    ARRAY(Elf64_Shdr) sections;
    struct buffer bytes;
};

/* ELFCOMPRESS_ZSTD, which older headers lack. */
enum { COMPRESSED_BY_ZSTD = 2 };

/* The highest kind of compression among its sections, or 0. */
uint32_t elf_file_compression(const struct elf_file *file);

/* A copy with every section uncompressed. */
struct elf_image elf_image_of(const struct elf_file *file);

/* Where `size` bytes of a section lie in the image, or NULL if it has none there. */
char *elf_image_at(struct elf_image *image, size_t section, uint64_t offset, uint64_t size);

/* Uses the image up. The result keeps the original's path and needs elf_file_close. */
struct elf_file elf_image_finish(struct elf_image *image);

#endif
