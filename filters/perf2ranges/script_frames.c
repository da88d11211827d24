#include "filters/perf2ranges/script_frames.h"

/* Files are smaller than this, and shared libraries are loaded higher. */
#define LARGEST_OFFSET (1ULL << 31)

/* The binary that an offset belongs to. */
struct frame_owner {
    uint64_t key;
    uint32_t binary;
    uint32_t era; /* Of a guess, which is made again whenever the samples have doubled. */
    bool certain, ambiguous;
};

void script_frames_init(struct script_frames *frames, const struct binaries *binaries)
{
    *frames = (struct script_frames){binaries, .owners = TABLE_OF(struct frame_owner)};
}

void script_frames_deinit(struct script_frames *frames)
{
    array_deinit(&frames->pending);
    array_deinit(&frames->extents);
    table_deinit(&frames->owners);
}

static struct mapped_extent *extent_of(struct script_frames *frames, uint32_t binary)
{
    while (frames->extents.count <= binary)
        array_push(
            &frames->extents,
            (struct mapped_extent){.start = UINT64_MAX, .latest = (uint32_t)frames->extents.count});
    return &frames->extents.items[binary];
}

static bool extent_covers(const struct mapped_extent *extent, uint64_t offset)
{
    return offset >= extent->start && offset < extent->end;
}

void script_frames_note_mapping(struct script_frames *frames, const struct perf_mapping *mapping,
                                uint32_t file)
{
    struct mapped_extent *extent = extent_of(frames, mapping->binary);

    extent->start = MIN(extent->start, mapping->offset);
    extent->end = MAX(extent->end, mapping->offset + mapping->size);
    extent_of(frames, file)->latest = mapping->binary;
}

/* Of the binaries that reach this offset, the one with most frames, or else the first mapped. */
static const struct frame_owner *owner_of(struct script_frames *frames, uint64_t offset)
{
    struct frame_owner *owner = table_insert(&frames->owners, &offset);
    uint32_t era = 64 - (uint32_t)__builtin_clzll(frames->samples);

    if (owner->certain || owner->era == era)
        return owner;
    *owner = (struct frame_owner){offset, BINARY_UNKNOWN, .era = era};
    for (uint32_t i = 0; i < frames->extents.count; i++) {
        const struct mapped_extent *extent = &frames->extents.items[i];

        if (!extent_covers(extent, offset))
            continue;
        owner->ambiguous = owner->binary != BINARY_UNKNOWN;
        if (!owner->ambiguous || extent->frames > frames->extents.items[owner->binary].frames)
            owner->binary = i;
    }
    return owner;
}

static bool could_be_offset(struct script_frames *frames, struct script_frame frame)
{
    if (frame.number >= LARGEST_OFFSET)
        return false;
    if (frame.file == BINARY_UNKNOWN)
        return owner_of(frames, frame.number)->binary != BINARY_UNKNOWN;
    const struct mapped_extent *extent = extent_of(frames, extent_of(frames, frame.file)->latest);
    if (extent->end)
        return extent_covers(extent, frame.number);
    return strstr(frames->binaries->all.items[frame.file].path, ".so");
}

/* One frame that can only be an address finalizes it, since the junk at the end of a chain can look
 * like an offset. A sample that shows nothing is spelled like the one before. */
static void detect_spelling(struct script_frames *frames, struct locator *locator,
                            const struct sample *sample)
{
    bool offsets = frames->as_offsets, leaf = true;

    ARRAY_EACH(frame, &frames->pending) {
        uint32_t binary = locate(locator, frame->number).binary;
        bool in_file = binary > BINARY_ABSOLUTE && extent_of(frames, binary)->end;
        bool as_offset = could_be_offset(frames, *frame);

        if (in_file && !as_offset) {
            frames->as_offsets = false;
            return;
        }
        /* Without mappings, the branches could not be brought to the same terms. */
        if (as_offset && !in_file && (leaf || frame->file != BINARY_UNKNOWN))
            offsets |= binary != BINARY_ABSOLUTE || !sample->branches_expected;
        leaf &= !in_file && !as_offset;
    }
    frames->as_offsets = offsets;
}

/* A return address has usually been seen as the target of a return. */
static void learn_from_branches(struct script_frames *frames, const struct sample *sample)
{
    for (size_t i = 0; i < sample->branch_count; i++) {
        struct mapped_address target = sample->branches[i].to;

        if (extent_of(frames, target.binary)->end)
            *(struct frame_owner *)table_insert(&frames->owners, &target.offset) =
                (struct frame_owner){target.offset, target.binary, .certain = true};
    }
}

static uint32_t binary_of_offset(struct script_frames *frames, const struct sample *sample,
                                 struct script_frame frame)
{
    bool leaf = sample->frame_count == 0;

    if (frame.file != BINARY_UNKNOWN)
        return extent_of(frames, frame.file)->latest;
    if (leaf && sample->branch_count &&
        extent_covers(extent_of(frames, sample->branches[0].to.binary), frame.number))
        return sample->branches[0].to.binary;
    const struct frame_owner *owner = owner_of(frames, frame.number);
    /* A chain ends in code without frame pointers, as a rule the C library's. A wrong guess there
     * would give every sample a false root. */
    if (owner->ambiguous && !leaf && sample->frame_count == frames->pending.count - 1)
        return BINARY_UNKNOWN;
    frames->guessed_leaves += leaf && owner->ambiguous && !sample->branches_expected;
    if (!owner->ambiguous && !leaf)
        extent_of(frames, owner->binary)->frames++;
    return owner->binary;
}

void script_frames_place(struct script_frames *frames, struct locator *locator,
                         struct sample *sample)
{
    frames->samples++;
    detect_spelling(frames, locator, sample);
    if (frames->as_offsets)
        learn_from_branches(frames, sample);
    ARRAY_EACH(frame, &frames->pending) {
        struct mapped_address address = locate(locator, frame->number);

        if (frames->as_offsets && frame->number < LARGEST_OFFSET) {
            address.binary = binary_of_offset(frames, sample, *frame);
            address.offset = address.binary == BINARY_UNKNOWN ? 0 : frame->number;
        }
        sample->frames[sample->frame_count++] = address;
    }
    frames->pending.count = 0;
}
