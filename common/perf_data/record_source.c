#include "common/perf_data/record_source.h"

enum { UNPACK_SIZE = 128 * 1024, MAX_EXPANSION = 256 * 1024 * 1024 };

void record_source_deinit(struct record_source *source)
{
    ZSTD_freeDStream(source->zstd);
    buffer_deinit(&source->unpacked);
}

/* Returns false, as the end of the records. */
static bool cut_short(struct record_source *source)
{
    if (!source->may_be_cut)
        fail("%s: offset %ju: the recording is cut short; " RECORD_AGAIN
             ", or give --fragment to use what there is",
             source->input->name, (uintmax_t)source->input->offset);
    source->was_cut = true;
    return false;
}

_Noreturn static void fail_size(const struct perf_record *record)
{
    fail("%s: offset %ju: a record cannot have %u bytes here; the file is damaged, "
         "so " RECORD_AGAIN,
         record->file, (uintmax_t)record->offset, record->size);
}

static void start_unpacking(struct record_source *source, const struct perf_record *record)
{
    size_t at = RECORD_HEADER_SIZE;
    uint64_t size = record->size - at;

    if (record->type == TOOL_RECORD_COMPRESSED2) {
        size = record_u64(record, at, "compressed size");
        at += WORD;
    }
    if (!source->zstd)
        source->zstd = ZSTD_createDStream();
    if (!source->zstd)
        fail_out_of_memory();
    source->packed = (ZSTD_inBuffer){record_items(record, at, size, 1, "compressed data"), size, 0};
    source->packed_offset = record->offset;
    source->expansion = 0;
    source->unpacking = true;
}

static void unpack_more(struct record_source *source)
{
    struct buffer *unpacked = &source->unpacked;

    if (source->unpacked_start) {
        unpacked->size -= source->unpacked_start;
        memmove(unpacked->data, unpacked->data + source->unpacked_start, unpacked->size);
        source->unpacked_start = 0;
    }
    ZSTD_outBuffer out = {buffer_room(unpacked, UNPACK_SIZE), UNPACK_SIZE, 0};
    size_t status = ZSTD_decompressStream(source->zstd, &out, &source->packed);
    if (ZSTD_isError(status))
        fail("%s: offset %ju: zstd: %s; the file is damaged, so " RECORD_AGAIN, source->input->name,
             (uintmax_t)source->packed_offset, ZSTD_getErrorName(status));
    unpacked->size += out.pos;
    source->expansion += out.pos;
    if (source->expansion > MAX_EXPANSION)
        fail("%s: offset %ju: a compressed record expands past the limit of %d MiB; record without "
             "-z",
             source->input->name, (uintmax_t)source->packed_offset, MAX_EXPANSION >> 20);
    source->unpacking = source->packed.pos < source->packed.size || out.pos == out.size;
}

static bool next_unpacked(struct record_source *source, struct perf_record *record)
{
    for (;;) {
        struct text rest = text_after(buffer_text(&source->unpacked), source->unpacked_start);

        if (rest.size >= RECORD_HEADER_SIZE) {
            *record = record_at(rest.data, source->input->name, source->packed_offset);
            if (record->size < RECORD_HEADER_SIZE)
                fail_size(record);
            if (record->size <= rest.size) {
                source->unpacked_start += record->size;
                return true;
            }
        }
        if (!source->unpacking)
            return false;
        unpack_more(source);
    }
}

static bool next_stored(struct record_source *source, struct perf_record *record)
{
    struct input *input = source->input;
    struct text rest = input_peek(input, RECORD_HEADER_SIZE);

    if (input->offset == source->end || (!rest.size && source->end == UNTIL_END_OF_FILE))
        return source->unpacked_start < source->unpacked.size && cut_short(source);
    if (rest.size < RECORD_HEADER_SIZE)
        return cut_short(source);
    *record = record_at(rest.data, input->name, input->offset);
    if (record->size == 0 && source->may_be_cut) /* A crash leaves a tail of zeros. */
        return cut_short(source);
    if (record->size < RECORD_HEADER_SIZE || record->size > source->end - input->offset)
        fail_size(record);
    if (rest.size < record->size) {
        rest = input_peek(input, record->size);
        if (rest.size < record->size)
            return cut_short(source);
        record->data = rest.data;
    }
    input_skip(input, record->size);
    return true;
}

/* Passes the bytes that follow a record without counting in its size. That spoils the record, so
 * only its header is left. */
static bool skip_payload(struct record_source *source, struct perf_record *record, uint64_t size)
{
    if (size > source->end - source->input->offset)
        record_too_short(record, "trace data");
    while (size) {
        size_t part = MIN(size, input_peek(source->input, 1).size);

        if (!part)
            return cut_short(source);
        input_skip(source->input, part);
        size -= part;
    }
    record->size = 0;
    return true;
}

bool record_source_next(struct record_source *source, struct perf_record *record)
{
    while (!source->zstd || !next_unpacked(source, record)) {
        if (!next_stored(source, record))
            return false;
        switch (record->type) {
        case TOOL_RECORD_COMPRESSED:
        case TOOL_RECORD_COMPRESSED2:
            start_unpacking(source, record);
            break;
        case TOOL_RECORD_AUXTRACE:
            return skip_payload(source, record, record_u64(record, WORD, "trace size"));
        case TOOL_RECORD_TRACING_DATA:
            return skip_payload(source, record, record_u32(record, WORD, "tracing data size"));
        default:
            return true;
        }
    }
    return true;
}
