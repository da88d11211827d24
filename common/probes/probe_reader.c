#include "common/probes/probe_reader.h"

enum {
    KIND_MASK = 0x0f,
    FLAG_SENTINEL = 0x20,
    FLAG_DISCRIMINATOR = 0x40,
    FLAG_STEP = 0x80,
    LEAST_PROBE_SIZE = 3,
    LEAST_CHILD_SIZE = 11,
    MAX_DEPTH = 4096,
};

static size_t read_count(struct cursor *cursor, size_t item_size, const char *field)
{
    return cursor_check_count(cursor, cursor_uleb(cursor, field), item_size, field);
}

static struct probe_node read_node(struct probe_reader *reader, uint32_t call_index)
{
    struct cursor *cursor = &reader->cursor;
    struct probe_node node = {.call_index = call_index, .depth = reader->children_left.count};

    if (node.depth > MAX_DEPTH)
        cursor_fail(cursor, "probes are inlined more than %d deep", MAX_DEPTH);
    node.guid = cursor_u64(cursor, "a function's GUID");
    node.probe_count = read_count(cursor, LEAST_PROBE_SIZE, "the number of probes");
    array_push(&reader->children_left,
               read_count(cursor, LEAST_CHILD_SIZE, "the number of inlinees"));
    return node;
}

struct probe_node probe_reader_root(struct probe_reader *reader)
{
    reader->children_left.count = 0;
    return read_node(reader, 0);
}

bool probe_reader_next_node(struct probe_reader *reader, struct probe_node *node)
{
    while (reader->children_left.count && !array_last(&reader->children_left))
        reader->children_left.count--;
    if (!reader->children_left.count)
        return false;
    array_last(&reader->children_left)--;
    *node = read_node(reader, cursor_uleb32(&reader->cursor, "a call's probe"));
    return true;
}

struct encoded_probe probe_reader_probe(struct probe_reader *reader)
{
    struct cursor *cursor = &reader->cursor;
    struct encoded_probe probe = {.index = cursor_uleb32(cursor, "a probe's index")};
    uint8_t flags = cursor_u8(cursor, "a probe's kind");

    if ((flags & KIND_MASK) > PROBE_DIRECT_CALL)
        cursor_fail(cursor, "unknown kind of probe: %d", flags & KIND_MASK);
    probe.kind = flags & KIND_MASK;
    if (flags & FLAG_STEP) {
        probe.form = PROBE_STEP;
        probe.value = (uint64_t)cursor_sleb(cursor, "a probe's address");
    } else {
        probe.form = flags & FLAG_SENTINEL ? PROBE_SENTINEL : PROBE_ABSOLUTE;
        probe.value = cursor_u64(cursor, "a probe's address");
    }
    if (flags & FLAG_DISCRIMINATOR)
        probe.discriminator = cursor_uleb32(cursor, "a probe's discriminator");
    return probe;
}
