#include "filters/softlbr/maps.h"

#include "common/base/hash.h"
#include "filters/softlbr/procfs.h"

static bool take_hex(struct text *line, char separator, uint64_t *number)
{
    struct text digits;

    return text_split(*line, separator, &digits, line) && text_to_hex(digits, number);
}

static bool parse_mapping(struct text line, struct mapping *mapping)
{
    struct text access;

    if (!take_hex(&line, '-', &mapping->start) || !take_hex(&line, ' ', &mapping->end) ||
        !text_split(line, ' ', &access, &line) || access.size != 4 ||
        !take_hex(&line, ' ', &mapping->offset) || !take_hex(&line, ':', &mapping->major) ||
        !take_hex(&line, ' ', &mapping->minor) || !procfs_take_number(&line, &mapping->inode))
        return false;
    mapping->readable = access.data[0] == 'r';
    mapping->writable = access.data[1] == 'w';
    mapping->executable = access.data[2] == 'x';
    mapping->shared = access.data[3] == 's';
    while (text_take_prefix(&line, " ")) /* Not text_trim: a path may end with a space. */
        ;
    mapping->path = line;
    return true;
}

static void parse_listing(struct maps *maps)
{
    struct text rest = buffer_text(&maps->listing), line;
    struct mapping mapping;

    maps->mappings.count = 0;
    maps->code_hash = 0;
    while (text_split(rest, '\n', &line, &rest)) {
        if (!parse_mapping(line, &mapping))
            continue;
        array_push(&maps->mappings, mapping);
        if (mapping.executable)
            maps->code_hash = hash_word(maps->code_hash, hash_bytes(line.data, line.size));
    }
}

bool maps_refresh(struct maps *maps, pid_t tid)
{
    if (!procfs_read(&maps->incoming, "%d/maps", tid) || !maps->incoming.size)
        return false;
    if (text_equal(buffer_text(&maps->incoming), buffer_text(&maps->listing)))
        return true;
    struct buffer old = maps->listing;
    maps->listing = maps->incoming;
    maps->incoming = old;
    parse_listing(maps);
    return true;
}

const struct mapping *maps_find(const struct maps *maps, uint64_t address)
{
    size_t low = 0, high = maps->mappings.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct mapping *mapping = &maps->mappings.items[middle];

        if (address < mapping->start)
            high = middle;
        else if (address >= mapping->end)
            low = middle + 1;
        else
            return mapping;
    }
    return NULL;
}

void maps_deinit(struct maps *maps)
{
    buffer_deinit(&maps->listing);
    buffer_deinit(&maps->incoming);
    array_deinit(&maps->mappings);
}
