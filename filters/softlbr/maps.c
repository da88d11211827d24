#include "filters/softlbr/maps.h"

#include "filters/softlbr/procfs.h"

static bool take_hex(struct text *line, char separator, uint64_t *number)
{
    struct text digits;

    return text_split(*line, separator, &digits, line) && text_to_hex(digits, number);
}

static bool parse_mapping(struct text line, struct process_mapping *mapping)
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

static void parse_listing(struct process_maps *maps)
{
    struct text rest = buffer_text(&maps->listing), line;
    struct process_mapping mapping;

    maps->mappings.count = 0;
    /* The kernel lists a page at a time, so a mapping that changes meanwhile can come twice. */
    while (text_split(rest, '\n', &line, &rest))
        if (parse_mapping(line, &mapping) &&
            (!maps->mappings.count || mapping.start >= array_last(&maps->mappings).end))
            array_push(&maps->mappings, mapping);
}

enum maps_change maps_refresh(struct process_maps *maps, pid_t tid)
{
    if (!procfs_read(&maps->incoming, "%d/maps", tid) || !maps->incoming.size)
        return MAPS_GONE;
    if (text_equal(buffer_text(&maps->incoming), buffer_text(&maps->listing)))
        return MAPS_SAME;
    struct buffer old = maps->listing;
    maps->listing = maps->incoming;
    maps->incoming = old;
    parse_listing(maps);
    return MAPS_CHANGED;
}

void maps_deinit(struct process_maps *maps)
{
    buffer_deinit(&maps->listing);
    buffer_deinit(&maps->incoming);
    array_deinit(&maps->mappings);
}
