/* Reads an indexed profile piece by piece. It passes over the items twice, since a value refers by
 * hash to a name that may come later. */
#include "common/base/cursor.h"
#include "common/base/progress.h"
#include "common/format/instrprof_indexed.h"

#include <endian.h>
#include <zlib.h>

enum { MAX_VTABLE_NAMES_SIZE = 1 << 30 };

struct indexed_reader {
    struct instrprof_decoder *decoder;
    struct input *input;
    uint64_t version, version_word;
    uint64_t table, binary_ids, vtable_names; /* Offsets; 0 for an absent section. */
    uint64_t items, item_count;
    ARRAY(const struct name *) names; /* Of the items, from the first pass. */
    size_t known_names;               /* How many the keys held before this file. */
    size_t next_id;                   /* Of the name after the last of those that the file had. */
};

/* Passes the next bytes, which stay valid until the next call. */
static inline struct cursor take(struct input *input, uint64_t size, const char *field)
{
    struct text rest = input_peek(input, size);
    struct cursor cursor = {input->name, (const uint8_t *)rest.data, .end = MIN(size, rest.size),
                            .origin = input->offset};

    if (rest.size < size)
        cursor_bytes(&cursor, size, field); /* Fails. */
    input_skip(input, size);
    return cursor;
}

static uint64_t take_word(struct input *input, const char *field)
{
    struct cursor cursor = take(input, WORD, field);

    return cursor_u64(&cursor, field);
}

static void skip_words(struct input *input, uint64_t count, const char *field)
{
    enum { AT_ONCE = 4096 };

    for (; count; count -= MIN(count, AT_ONCE))
        take(input, MIN(count, AT_ONCE) * WORD, field);
}

static _Noreturn void fail_damaged(const struct cursor *cursor, const char *cause)
{
    cursor_fail(cursor, "%s; the file is damaged, so copy or make it again", cause);
}

static uint64_t take_offset(struct indexed_reader *file, unsigned since)
{
    return file->version >= since ? take_word(file->input, "a section's offset") : 0;
}

static void read_header(struct indexed_reader *file)
{
    struct input *input = file->input;

    take_word(input, "the magic number");
    file->version_word = take_word(input, "the version");
    file->version = (uint32_t)file->version_word;
    if (file->version < INDEXED_OLDEST_VERSION || file->version > INDEXED_NEWEST_VERSION)
        fail("%s: this indexed profile has version %ju, but only %d to %d are known; convert it "
             "with the llvm-profdata that wrote it: llvm-profdata merge --text",
             input->name, (uintmax_t)file->version, INDEXED_OLDEST_VERSION, INDEXED_NEWEST_VERSION);
    skip_words(input, 2, "the header");
    file->table = take_word(input, "the bucket table's offset");
    take_offset(file, SINCE_MEMORY_PROFILE);
    file->binary_ids = take_offset(file, SINCE_BINARY_IDS);
    take_offset(file, SINCE_TEMPORAL_TRACES);
    file->vtable_names = take_offset(file, SINCE_VTABLES);
}

static unsigned read_flags(const struct indexed_reader *file)
{
    uint64_t unknown =
        (file->version_word - file->version) &
        ~(1ULL << BIT_CORRELATED | 1ULL << BIT_MEMORY_PROFILE | 1ULL << BIT_TEMPORAL_TRACES);
    const char *name = file->input->name;
    unsigned flags = 0;

    for (size_t i = 0; i < COUNT_OF(version_bits); i++) {
        flags |= file->version_word >> version_bits[i].bit & 1 ? version_bits[i].flag : 0;
        unknown &= ~(1ULL << version_bits[i].bit);
    }
    if (unknown)
        fail("%s: the version word has the unknown bits %#jx; the file is damaged or newer than "
             "this program",
             name, (uintmax_t)unknown);
    if (file->version_word >> BIT_MEMORY_PROFILE & 1)
        remark("%s: left out the memory profile (MemProf), which a stream cannot carry", name);
    if (file->version_word >> BIT_TEMPORAL_TRACES & 1)
        remark("%s: left out the temporal profile traces, which a stream cannot carry", name);
    return flags;
}

static void skip_summary(struct input *input)
{
    uint64_t fields = take_word(input, "the summary"), cutoffs = take_word(input, "the summary");

    skip_words(input, fields, "the summary");
    for (; cutoffs; cutoffs--)
        skip_words(input, 3, "the summary");
}

static void read_table(struct indexed_reader *file)
{
    input_seek(file->input, file->table);
    uint64_t buckets = take_word(file->input, "the bucket table");
    file->item_count = take_word(file->input, "the bucket table");
    skip_words(file->input, buckets, "the bucket table");
}

/* A section that starts with its size. */
static struct cursor take_section(struct input *input, uint64_t offset, const char *field)
{
    if (!offset)
        return cursor_over(input->name, "", 0);
    input_seek(input, offset);
    return take(input, take_word(input, field), field);
}

static void read_binary_ids(const struct indexed_reader *file)
{
    struct cursor section = take_section(file->input, file->binary_ids, "the binary id section");
    struct instrprof_decoder *decoder = file->decoder;
    struct buffer hex = {0};

    while (cursor_left(&section)) {
        uint64_t size = cursor_u64(&section, "a binary id's size");
        const uint8_t *bytes = cursor_bytes(&section, size, "a binary id");

        cursor_bytes(&section, padding_after(size), "a binary id's padding");
        hex.size = 0;
        buffer_add_hex_bytes(&hex, bytes, size);
        if (is_build_id(buffer_text(&hex)))
            sink_put(decoder->sink,
                     &(struct record){RECORD_BINARY,
                                      .binary = label_of(decoder->keys, buffer_text(&hex)),
                                      .label = label_of(decoder->keys, text_of(""))});
        else
            remark("%s: left out a binary id of only %ju bytes", section.name, (uintmax_t)size);
    }
    buffer_deinit(&hex);
}

static struct text checked_name(struct text text, const struct cursor *place)
{
    if (!text.size || memchr(text.data, '\0', text.size))
        fail_damaged(place, "a name is empty or holds a NUL byte");
    return text;
}

static void learn_names(struct keys *keys, struct text names, const struct cursor *place)
{
    for (struct text name; text_split(names, VTABLE_NAME_SEPARATOR, &name, &names);)
        name_learn(keys, checked_name(name, place));
    if (names.size)
        name_learn(keys, checked_name(names, place));
}

static void read_vtable_names(const struct indexed_reader *file)
{
    struct cursor section =
        take_section(file->input, file->vtable_names, "the vtable name section");

    while (cursor_left(&section)) {
        uLongf size = cursor_uleb(&section, "the size of the vtable names");
        uint64_t packed = cursor_uleb(&section, "the compressed size of the vtable names");
        const uint8_t *bytes = cursor_bytes(&section, packed ? packed : size, "the vtable names");

        if (size > MAX_VTABLE_NAMES_SIZE)
            fail_damaged(&section, "the vtable names are larger than the limit of 1 GiB");
        char *plain = packed ? xmalloc(size) : NULL;
        if (plain && uncompress((Bytef *)plain, &size, bytes, packed) != Z_OK)
            fail_damaged(&section, "the vtable names cannot be decompressed");
        learn_names(file->decoder->keys, (struct text){plain ? plain : (const char *)bytes, size},
                    &section);
        free(plain);
    }
}

static void read_numbers(struct instrprof_decoder *decoder, struct cursor *data, const char *field)
{
    size_t count = cursor_check_count(data, cursor_u64(data, field), WORD, field);

    if (count > INSTRPROF_MAX_COUNTERS)
        cursor_fail(data, "%s is above the limit of %d", field, INSTRPROF_MAX_COUNTERS);
    array_reserve(&decoder->numbers, count);
    memcpy(decoder->numbers.items, cursor_bytes(data, count * WORD, field), count * WORD);
    for (size_t i = 0; i < count; i++)
        decoder->numbers.items[i] = le64toh(decoder->numbers.items[i]);
    decoder->numbers.count = count;
}

static void read_value_kind(struct instrprof_decoder *decoder, struct cursor *block)
{
    uint32_t kind = cursor_u32(block, "a value kind");
    uint32_t sites = cursor_u32(block, "the number of value sites");

    if (kind >= VALUE_KINDS || sites > INSTRPROF_MAX_SITES)
        fail_damaged(block, "a value kind is unknown or has too many sites");
    const uint8_t *counts = cursor_bytes(block, sites + padding_after(sites), "the value sites");
    decoder_put_sites(decoder, kind, sites);
    for (uint32_t site = 0; site < sites; site++)
        for (size_t i = 0; i < counts[site]; i++) {
            uint64_t value = cursor_u64(block, "a value");

            decoder_put_value(
                decoder,
                (struct instrprof_value){kind, site, value, cursor_u64(block, "a value's count")});
        }
}

static void read_function(const struct indexed_reader *file, const struct name *name,
                          struct cursor *data)
{
    struct instrprof_decoder *decoder = file->decoder;
    uint64_t hash = cursor_u64(data, "a function's hash");

    read_numbers(decoder, data, "the number of counters");
    if (!decoder->numbers.count)
        fail_damaged(data, "a function has no counters");
    decoder_put_counters(decoder, name, hash);
    if (file->version >= SINCE_BITMAPS)
        read_numbers(decoder, data, "the number of bitmap bytes");
    ARRAY_EACH(byte, &decoder->numbers)
        if (*byte > UINT8_MAX)
            fail_damaged(data, "a bitmap byte is above 255");
    decoder_put_bitmap(decoder);

    uint32_t size = cursor_u32(data, "the size of a value block");
    struct cursor block = cursor_take(data, size - (uint32_t)sizeof size, "a value block");
    for (uint32_t kinds = cursor_u32(&block, "the number of value kinds"); kinds; kinds--)
        read_value_kind(decoder, &block);
    if (cursor_left(&block))
        fail_damaged(&block, "a value block is longer than its values");
}

/* Files order their items by hash, so those of one program list most names in the order in which
 * the first file made them. Looking there spares a search of all names. */
static const struct name *find_after_last(const struct indexed_reader *file, uint64_t guid)
{
    enum { NEAR = 6 };
    const struct keys *keys = file->decoder->keys;

    for (size_t id = file->next_id; id < MIN(file->next_id + NEAR, file->known_names); id++)
        if (keys->names.items[id]->guid == guid)
            return keys->names.items[id];
    return NULL;
}

static void note_name(struct indexed_reader *file, uint64_t guid, const struct cursor *place)
{
    struct text text = {(const char *)place->data, place->end};
    const struct name *name = find_after_last(file, guid);

    if (!name || !name->text || !text_equal(name_text(name), text))
        name = name_of_both(file->decoder->keys, checked_name(text, place), guid);
    if (!name)
        fail_damaged(place, "a name does not match its hash");
    if (name->id < file->known_names)
        file->next_id = name->id + 1;
    array_push(&file->names, name);
}

enum indexed_pass { PASS_NAMES, PASS_FUNCTIONS };

static void read_item(struct indexed_reader *file, enum indexed_pass pass, size_t position)
{
    struct cursor part = take(file->input, ITEM_HEADER_SIZE, "an item's header");
    uint64_t guid = cursor_u64(&part, "a name's hash");
    uint64_t name_size = cursor_u64(&part, "a name's size");
    uint64_t data_size = cursor_u64(&part, "an item's size");

    part = take(file->input, name_size, "a name");
    if (pass == PASS_NAMES)
        note_name(file, guid, &part);
    part = take(file->input, data_size, "an item");
    while (pass == PASS_FUNCTIONS && cursor_left(&part))
        read_function(file, file->names.items[position], &part);
}

static void read_items(struct indexed_reader *file, enum indexed_pass pass)
{
    struct input *input = file->input;
    struct progress progress;

    progress_start(&progress, pass == PASS_NAMES ? "names" : "functions", file->item_count);
    input_seek(input, file->items);
    for (uint64_t next = 0; next < file->item_count;) {
        struct cursor bucket = take(input, sizeof(uint16_t), "a bucket");
        uint16_t count = cursor_u16(&bucket, "a bucket");

        if (!count || count > file->item_count - next)
            fail_damaged(&bucket, "a bucket's size does not fit the number of names");
        for (; count; count--)
            read_item(file, pass, next++);
        progress_update(&progress, next);
    }
    progress_finish(&progress);
    if (input->offset > file->table || file->table - input->offset >= WORD) {
        struct cursor end = take(input, 0, "the end of the items");

        fail_damaged(&end, "the items do not end at the bucket table");
    }
}

void decode_indexed(struct instrprof_decoder *decoder, struct input *input)
{
    struct indexed_reader file = {
        .decoder = decoder, .input = input, .known_names = decoder->keys->names.count};

    input_make_seekable(input);
    read_header(&file);
    unsigned flags = read_flags(&file);
    skip_summary(input);
    if (flags & INSTRPROF_CONTEXT_SENSITIVE)
        skip_summary(input);
    file.items = input->offset;
    read_table(&file);
    read_vtable_names(&file);
    read_items(&file, PASS_NAMES);
    decoder_put_flags(decoder, flags);
    read_binary_ids(&file);
    read_items(&file, PASS_FUNCTIONS);
    array_deinit(&file.names);
}
