#include "common/format/llvm_binary.h"
#include "common/profile/records.h"

#include "common/format/llvm_sections.h"

/* Which function profile a profile or a metadata record is about. */
struct profile_owner {
    const struct context *context;
    const struct name *name;
};

/* Found before any checksum is known, and so not keyed by a context of inline frames. */
struct metadata {
    struct {
        uint64_t parent; /* Its `number`; 0 at top level. */
        struct location site;
        struct profile_owner key;
    } key;
    uint64_t number, checksum, attributes;
};

struct llvm_binary_reader {
    const struct record_sink *sink;
    bool has_contexts, has_vtables;
    ARRAY(const struct name *) names; /* NULL for an empty one. */
    ARRAY(struct profile_owner) contexts;
    struct table metadata;
};

static const struct name *read_name(const struct llvm_binary_reader *decoder, struct cursor *in)
{
    uint64_t index = cursor_uleb(in, "a name index");

    if (index >= decoder->names.count || !decoder->names.items[index])
        cursor_fail(in, "there is no name %ju: the file is damaged", (uintmax_t)index);
    name_prefetch(decoder->names.items[index]);
    return decoder->names.items[index];
}

static struct location read_location(struct cursor *in)
{
    uint64_t offset = cursor_uleb(in, "a line offset");
    uint64_t discriminator = cursor_uleb(in, "a discriminator");

    if (offset > UINT32_MAX || discriminator > UINT32_MAX)
        cursor_fail(in, "the location is out of range: the file is damaged");
    return (struct location){(uint32_t)offset, (uint32_t)discriminator};
}

static size_t read_length(struct cursor *in, const char *field)
{
    return cursor_check_count(in, cursor_uleb(in, field), 1, field);
}

static struct profile_owner read_subject(const struct llvm_binary_reader *decoder,
                                         struct cursor *in)
{
    if (!decoder->has_contexts)
        return (struct profile_owner){.name = read_name(decoder, in)};
    uint64_t index = cursor_uleb(in, "a context index");
    if (index >= decoder->contexts.count)
        cursor_fail(in, "there is no context %ju: the file is damaged", (uintmax_t)index);
    return decoder->contexts.items[index];
}

static void check_nesting(const struct cursor *in, size_t nesting)
{
    if (nesting > PROFILE_MAX_NESTING)
        cursor_fail(in, "inlinees are nested deeper than the limit of %d", PROFILE_MAX_NESTING);
}

/* Returns the number of functions. The rest is made anew when a profile is written. */
static uint64_t read_summary(struct cursor *in)
{
    enum { FIELDS_BEFORE_FUNCTIONS = 4, FIELDS_OF_CUTOFF = 3 };

    for (int i = 0; i < FIELDS_BEFORE_FUNCTIONS; i++)
        cursor_uleb(in, "the summary");
    uint64_t functions = cursor_uleb(in, "the summary");
    for (size_t left = read_length(in, "the summary's cutoffs") * FIELDS_OF_CUTOFF; left; left--)
        cursor_uleb(in, "a cutoff");
    return functions;
}

static void read_names(struct llvm_binary_reader *decoder, struct cursor *in, uint32_t flags)
{
    struct keys *keys = decoder->sink->keys;
    bool any_hashed = false;

    decoder->names.count = 0;
    for (size_t left = read_length(in, "the name table"); left; left--) {
        const struct name *name;

        if (flags & NAMES_FIXED_WIDTH) {
            name = name_of_guid(keys, cursor_u64(in, "a hashed name"));
        } else if (flags & NAMES_HASHED) {
            name = name_of_guid(keys, cursor_uleb(in, "a hashed name"));
        } else {
            struct text text = cursor_string(in, "a name");

            name = text.size ? name_of(keys, text) : NULL;
        }
        any_hashed |= name && !name->text;
        array_push(&decoder->names, name);
    }
    if (any_hashed && flags & NAMES_UNIQUE_SUFFIX)
        sink_put_flags(decoder->sink, PROFILE_UNIQUE_NAMES);
}

static struct profile_owner read_context(struct llvm_binary_reader *decoder, struct cursor *in)
{
    size_t frames = read_length(in, "a context");
    struct profile_owner key = {0};

    if (!frames || frames > CONTEXT_MAX_DEPTH + 1)
        cursor_fail(in, "a context has %zu frames, but must have 1 to %d", frames,
                    CONTEXT_MAX_DEPTH + 1);
    while (frames--) {
        key.name = read_name(decoder, in);
        struct frame frame = {FRAME_CALL, read_location(in), .name = key.name};
        if (frames)
            key.context = context_extend(decoder->sink->keys, key.context, frame);
    }
    return key;
}

static void read_contexts(struct llvm_binary_reader *decoder, struct cursor *in)
{
    decoder->contexts.count = 0;
    for (size_t left = read_length(in, "the context table"); left; left--)
        array_push(&decoder->contexts, read_context(decoder, in));
}

static void read_metadata(struct llvm_binary_reader *decoder, struct cursor *in, uint32_t flags,
                          struct metadata place, size_t nesting)
{
    check_nesting(in, nesting);
    place.key.key = read_subject(decoder, in);
    struct metadata *entry = table_insert(&decoder->metadata, &place);
    if (!entry->number)
        entry->number = decoder->metadata.count;
    if (flags & METADATA_CHECKSUMS)
        entry->checksum = cursor_uleb(in, "a checksum");
    if (flags & METADATA_ATTRIBUTES)
        entry->attributes |= cursor_uleb(in, "attributes");
    if (decoder->has_contexts)
        return;
    place.key.parent = entry->number;
    for (size_t left = read_length(in, "the inlinees' metadata"); left; left--) {
        place.key.site = read_location(in);
        read_metadata(decoder, in, flags, place, nesting + 1);
    }
}

static void read_targets(const struct llvm_binary_reader *decoder, struct cursor *in,
                         struct record *record, enum record_type type)
{
    for (size_t left = read_length(in, "a list of targets"); left; left--) {
        record->target = read_name(decoder, in);
        sink_put_count(decoder->sink, record, type, cursor_uleb(in, "a target's count"));
    }
}

/* What a function profile takes from the one around it. */
struct inline_site {
    const struct context *context; /* NULL at top level. */
    uint64_t head;
    uint64_t parent_metadata;
    size_t nesting;
};

static struct metadata find_metadata(const struct llvm_binary_reader *decoder,
                                     struct inline_site around, struct profile_owner key)
{
    struct metadata wanted = {.key = {around.parent_metadata, .key = key}, .number = UINT64_MAX};

    if (around.context)
        wanted.key.site = around.context->frame.location;
    const struct metadata *found = table_find(&decoder->metadata, &wanted);
    return found ? *found : wanted;
}

static void read_samples(const struct llvm_binary_reader *decoder, struct cursor *in,
                         struct inline_site around)
{
    check_nesting(in, around.nesting);
    struct profile_owner key = read_subject(decoder, in);
    struct metadata metadata = find_metadata(decoder, around, key);
    struct record record = {.context = around.context ? around.context : key.context,
                            .function = key.name,
                            .checksum = metadata.checksum};

    sink_put_count(decoder->sink, &record, RECORD_FUNCTION, cursor_uleb(in, "a total"));
    if (around.head)
        sink_put_count(decoder->sink, &record, RECORD_HEAD, around.head);
    if (metadata.attributes)
        sink_put_count(decoder->sink, &record, RECORD_ATTRIBUTES, metadata.attributes);
    for (size_t left = read_length(in, "a list of lines"); left; left--) {
        record.location = read_location(in);
        sink_put_count(decoder->sink, &record, RECORD_LINE, cursor_uleb(in, "a line's count"));
        read_targets(decoder, in, &record, RECORD_TARGET);
    }
    for (size_t left = read_length(in, "a list of inlinees"); left; left--) {
        struct frame frame = {FRAME_INLINE, read_location(in), .name = record.function,
                              .checksum = record.checksum};

        read_samples(
            decoder, in,
            (struct inline_site){context_extend(decoder->sink->keys, record.context, frame), 0,
                                 metadata.number, around.nesting + 1});
    }
    for (size_t left = decoder->has_vtables ? read_length(in, "vtable sites") : 0; left; left--) {
        record.location = read_location(in);
        read_targets(decoder, in, &record, RECORD_VTABLE);
    }
}

/* Returns how many there were. */
static uint64_t read_functions(const struct llvm_binary_reader *decoder, struct cursor *in)
{
    uint64_t count = 0;

    for (; cursor_left(in); count++)
        read_samples(decoder, in, (struct inline_site){.head = cursor_uleb(in, "a head count")});
    return count;
}

static void read_symbols(const struct llvm_binary_reader *decoder, struct cursor *in)
{
    while (cursor_left(in)) {
        struct text text = cursor_string(in, "a symbol");

        if (text.size)
            sink_put(
                decoder->sink,
                &(struct record){RECORD_SYMBOL, .function = name_of(decoder->sink->keys, text)});
    }
}

static void read_section(struct llvm_binary_reader *decoder, struct section *section)
{
    struct cursor in = section_open(section);

    switch (section->type) {
    case SECTION_SUMMARY:
        read_summary(&in);
        decoder->has_contexts = section->flags & SUMMARY_CONTEXTS;
        decoder->has_vtables = section->flags & SUMMARY_VTABLES;
        sink_put_flags(decoder->sink, profile_flags_of(section->flags));
        break;
    case SECTION_NAMES:
        read_names(decoder, &in, section->flags);
        break;
    case SECTION_CONTEXTS:
        if (cursor_left(&in))
            read_contexts(decoder, &in);
        break;
    case SECTION_METADATA:
        sink_put_flags(decoder->sink, section->flags & METADATA_CHECKSUMS ? PROFILE_PROBES : 0);
        while (cursor_left(&in))
            read_metadata(decoder, &in, section->flags, (struct metadata){0}, 0);
        break;
    case SECTION_PROFILES:
        read_functions(decoder, &in);
        break;
    default:
        read_symbols(decoder, &in);
    }
    section_close(section);
}

/* In the order of reading, each with the flags that it may have. */
static const struct {
    enum section_type type;
    uint32_t flags;
} known_sections[] = {
    {SECTION_SUMMARY, SUMMARY_PARTIAL | SUMMARY_CONTEXTS | SUMMARY_FLOW_SENSITIVE |
                          SUMMARY_PREINLINED | SUMMARY_VTABLES},
    {SECTION_NAMES, NAMES_HASHED | NAMES_FIXED_WIDTH | NAMES_UNIQUE_SUFFIX},
    {SECTION_CONTEXTS, 0},
    {SECTION_METADATA, METADATA_CHECKSUMS | METADATA_ATTRIBUTES},
    {SECTION_PROFILES, 0},
    {SECTION_SYMBOLS, 0},
};

static void read_extbinary(struct llvm_binary_reader *decoder, struct cursor *file)
{
    section_array sections = sections_read(file);
    size_t understood = 0;

    for (size_t i = 0; i < COUNT_OF(known_sections); i++)
        ARRAY_EACH(section, &sections) {
            if (section->type != known_sections[i].type)
                continue;
            if (section->flags & ~known_sections[i].flags)
                cursor_fail(&section->stored,
                            "the section has a layout from after LLVM 22; convert it with the "
                            "llvm-profdata that wrote it: llvm-profdata merge --sample --text");
            read_section(decoder, section);
            understood++;
        }
    ARRAY_EACH(section, &sections)
        understood += section->type == SECTION_OFFSETS;
    if (understood < sections.count)
        remark("%s: left out %zu sections of unknown type", file->name,
               sections.count - understood);
    array_deinit(&sections);
}

static void read_without_sections(struct llvm_binary_reader *decoder, struct cursor *file,
                                  bool compact)
{
    uint64_t expected = read_summary(file);

    read_names(decoder, file, compact ? NAMES_HASHED : 0);
    struct cursor functions = *file;
    if (compact) {
        uint64_t table = cursor_u64(file, "the position of the offset table");

        functions = cursor_take(file, table - file->position, "the list of functions");
        for (size_t left = read_length(file, "the offset table") * 2; left; left--)
            cursor_uleb(file, "the offset table");
    }
    uint64_t found = read_functions(decoder, &functions);
    if (found < expected)
        cursor_fail(&functions,
                    "found %ju of %ju functions: the file was cut; copy or write it again",
                    (uintmax_t)found, (uintmax_t)expected);
}

bool llvm_binary_recognizes(struct input *input)
{
    /* In ULEB128, the layout reaches into the second byte's lowest bit. */
    static const char tail[] = "\xd0\xb1\xf4\xc9\x94\xa8\x53";
    struct text head = input_peek(input, sizeof tail + 1);

    return head.size > sizeof tail && (head.data[1] | 1) == '\xe5' &&
           memcmp(head.data + 2, tail, sizeof tail - 1) == 0;
}

void llvm_binary_read(struct input *input, const struct record_sink *sink)
{
    struct text bytes = input_peek_all(input);
    struct cursor file = cursor_over(input->name, bytes.data, bytes.size);
    struct llvm_binary_reader decoder = {sink, .metadata = TABLE_OF(struct metadata)};
    uint64_t layout = cursor_uleb(&file, "the magic number") - LLVM_MAGIC;
    uint64_t version = cursor_uleb(&file, "the version");

    if (version != LLVM_VERSION)
        cursor_fail(&file,
                    "the profile has version %ju, not %d; convert it with the llvm-profdata that "
                    "wrote it: llvm-profdata merge --sample --text",
                    (uintmax_t)version, LLVM_VERSION);
    if (layout == LAYOUT_EXTBINARY)
        read_extbinary(&decoder, &file);
    else if (layout == LAYOUT_PLAIN || layout == LAYOUT_COMPACT)
        read_without_sections(&decoder, &file, layout == LAYOUT_COMPACT);
    else
        cursor_fail(&file, "unknown kind of LLVM sample profile: %ju", (uintmax_t)layout);
    array_deinit(&decoder.names);
    array_deinit(&decoder.contexts);
    table_deinit(&decoder.metadata);
}
