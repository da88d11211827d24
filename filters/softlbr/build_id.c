#include "filters/softlbr/build_id.h"

#include "filters/softlbr/remote_memory.h"

#include <elf.h>

enum { MAX_SEGMENTS = 64, MAX_NOTES_SIZE = 2048 };

/* The mappings of one file, which a loader puts side by side. */
struct loaded_file {
    pid_t tid;
    const struct process_mapping *first, *last;
};

static bool same_file(const struct process_mapping *a, const struct process_mapping *b)
{
    return a->inode == b->inode && text_equal(a->path, b->path);
}

static struct loaded_file image_around(pid_t tid, const struct process_maps *maps,
                                       const struct process_mapping *code)
{
    struct loaded_file image = {tid, code, code};

    /* Gaps between segments may be unmapped, or hold something else. */
    for (const struct process_mapping *other = code;
         image.first->offset && other > maps->mappings.items;)
        if (same_file(--other, code))
            image.first = other;
    while (image.last < &array_last(&maps->mappings) && same_file(image.last + 1, code))
        image.last++;
    return image;
}

static bool read_image(const struct loaded_file *image, uint64_t offset, void *into, size_t size)
{
    for (const struct process_mapping *part = image->first; part <= image->last; part++) {
        if (same_file(part, image->first) && part->readable &&
            offset - part->offset < part->end - part->start)
            return remote_read(image->tid, part->start + (offset - part->offset), into, size);
    }
    return false;
}

static struct build_id_note search_notes(const struct loaded_file *image, const Elf64_Phdr *segment)
{
    size_t size = MIN(segment->p_filesz, MAX_NOTES_SIZE), alignment = segment->p_align == 8 ? 8 : 4;
    uint8_t notes[MAX_NOTES_SIZE];
    struct build_id_note found = {0};
    Elf64_Nhdr note;

    if (!read_image(image, segment->p_offset, notes, size))
        return found;
    for (size_t at = 0; at + sizeof note <= size;) {
        memcpy(&note, notes + at, sizeof note);
        size_t name = at + sizeof note, value = roundup(name + note.n_namesz, alignment);

        if (value + note.n_descsz <= size && note.n_type == NT_GNU_BUILD_ID &&
            note.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(notes + name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0) {
            found.id.size = (uint8_t)MIN(note.n_descsz, BUILD_ID_MAX_SIZE);
            memcpy(found.id.bytes, notes + value, found.id.size);
            found.offset = segment->p_offset + value;
            break;
        }
        at = roundup(value + note.n_descsz, alignment);
    }
    return found;
}

struct build_id_note build_id_read(pid_t tid, const struct process_maps *maps,
                                   const struct process_mapping *code)
{
    struct loaded_file image = image_around(tid, maps, code);
    Elf64_Phdr segments[MAX_SEGMENTS];
    struct build_id_note found = {0};
    Elf64_Ehdr header;

    if (!code->path.size || !read_image(&image, 0, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
        return found;
    size_t count = MIN(header.e_phnum, MAX_SEGMENTS);
    if (!read_image(&image, header.e_phoff, segments, count * sizeof *segments))
        return found;
    for (size_t i = 0; i < count && !found.id.size; i++)
        if (segments[i].p_type == PT_NOTE)
            found = search_notes(&image, &segments[i]);
    return found;
}
