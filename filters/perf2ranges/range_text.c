#include "filters/perf2ranges/range_text.h"

#include "common/base/count.h"

enum entry_list { LIST_RANGES, LIST_ADDRESSES, LIST_BRANCHES, LIST_COUNT };

static const struct {
    const char *joint, *form;
} lists[LIST_COUNT] = {{"-", "START-END:COUNT"}, {"", "ADDRESS:COUNT"}, {"->", "FROM->TO:COUNT"}};

struct range_text_entry {
    uint64_t from, to, count;
};

/* One binary's lists, which wait for its name. */
struct range_text {
    struct recording *recording;
    struct input *input;
    ARRAY(struct range_text_entry) entries[LIST_COUNT];
    size_t lists_begun;
    uint64_t left; /* In the current list. */
    struct buffer path;
    struct perf_build_id id;
};

static bool parse_entry(struct text line, enum entry_list list, struct range_text_entry *entry)
{
    struct text from, to, count;

    if (!text_split_last(line, ':', &from, &count) ||
        !text_to_decimal(text_trim(count), &entry->count))
        return false;
    to = from;
    if (list != LIST_ADDRESSES &&
        (!text_split(from, '-', &from, &to) || !text_take_prefix(&to, lists[list].joint + 1)))
        return false;
    return text_to_hex(text_trim(from), &entry->from) && text_to_hex(text_trim(to), &entry->to);
}

static bool is_remark(struct text line)
{
    return !line.size || line.data[0] == '#' || text_take_prefix(&line, "//");
}

/* perf script's text may start with a number too, but never goes on with an entry. */
bool input_is_range_text(struct input *input)
{
    struct text head = input_peek(input, 4096);
    struct range_text_entry entry;
    size_t lengths = 0;

    text_take_prefix(&head, "\xef\xbb\xbf");
    for (size_t start = 0, end = 0; end < head.size && lengths <= LIST_COUNT; end++) {
        if (head.data[end] != '\n' && head.data[end] != '\r')
            continue;

        struct text line = text_trim((struct text){head.data + start, end - start});

        start = end + 1;
        if (text_to_decimal(line, &entry.count))
            lengths++;
        else if (!is_remark(line))
            return lengths && parse_entry(line, lengths - 1, &entry);
    }
    return false;
}

static uint64_t total_of(const struct range_text *text, enum entry_list list)
{
    uint64_t total = 0;

    ARRAY_EACH(entry, &text->entries[list])
        total = count_add(total, entry->count);
    return total;
}

/* Addresses are the samples. A trace has none, and there each range stands for one. */
static void add_lists(struct range_text *text, uint32_t binary)
{
    struct recording *recording = text->recording;
    struct mapped_file *file = &recording->machine.binaries.all.items[binary];
    bool has_ranges = total_of(text, LIST_RANGES) && !recording->options->no_branches;
    uint64_t samples = total_of(text, LIST_ADDRESSES)
                           ?: has_ranges ? total_of(text, LIST_RANGES)
                                         : 0;

    file->samples = count_add(file->samples, samples);
    recording->samples = count_add(recording->samples, samples);
    recording->has_branches |= has_ranges;
    for (enum entry_list list = 0; list < LIST_COUNT && recording->writer; list++) {
        if (has_ranges == (list == LIST_ADDRESSES))
            continue;
        ARRAY_EACH(entry, &text->entries[list]) {
            struct mapped_address from = {entry->from, binary}, to = {entry->to, binary};

            if (list == LIST_ADDRESSES)
                recording_count_ip(recording, from, entry->count);
            else if (list == LIST_RANGES)
                recording_write_range(recording, from, entry->to, entry->count);
            else /* A target in another binary is written as 0. */
                recording_write_branch(recording, from, entry->to ? to : (struct mapped_address){0},
                                       entry->count);
        }
    }
}

static void end_binary(struct range_text *text)
{
    struct text path = text->path.size ? buffer_text(&text->path) : text_of(UNNAMED_BINARY);

    add_lists(text, binaries_add(&text->recording->machine.binaries, path, &text->id));
    for (enum entry_list list = 0; list < LIST_COUNT; list++)
        array_deinit(&text->entries[list]);
    buffer_deinit(&text->path);
    text->id = (struct perf_build_id){0};
    text->lists_begun = 0;
}

/* simpleperf pads a build-id with zeros, and writes only zeros for none. */
static void take_build_id(struct range_text *text, struct text digits)
{
    struct perf_build_id id = {.padded = true};
    uint64_t byte, any = 0;

    if (digits.size >= 2 && (digits.data[1] | 0x20) == 'x')
        digits = text_after(digits, 2);
    for (; digits.size; digits = text_after(digits, 2)) {
        if (digits.size < 2 || id.size == BUILD_ID_MAX_SIZE ||
            !text_to_hex((struct text){digits.data, 2}, &byte))
            input_fail(text->input, "invalid build-id: expected up to 40 hexadecimal digits");
        id.bytes[id.size++] = (uint8_t)byte;
        any |= byte;
    }
    id.padded = id.size == BUILD_ID_MAX_SIZE;
    text->id = any ? id : (struct perf_build_id){0};
}

static void take_comment(struct range_text *text, struct text comment)
{
    struct text name, value;

    if (text_split(comment, ':', &name, &value) && text_is_any_case(name, "build_id"))
        take_build_id(text, text_trim(value));
    else if (!text->path.size)
        buffer_add_text(&text->path, comment);
}

static void take_line(struct range_text *text, struct text line)
{
    struct range_text_entry entry;

    if (is_remark(line)) {
        if (text->lists_begun == LIST_COUNT && text_take_prefix(&line, "//"))
            take_comment(text, text_trim(line));
    } else if (text->left) {
        if (!parse_entry(line, text->lists_begun - 1, &entry))
            input_fail(text->input, "expected %ju more of %s", (uintmax_t)text->left,
                       lists[text->lists_begun - 1].form);
        array_push(&text->entries[text->lists_begun - 1], entry);
        text->left--;
    } else {
        if (!text_to_decimal(line, &text->left))
            input_fail(
                text->input,
                "expected the length of the next list; the one before is longer than it says");
        if (text->lists_begun == LIST_COUNT)
            end_binary(text);
        text->lists_begun++;
    }
}

void range_text_read(struct recording *recording, struct input *input)
{
    struct range_text text = {recording, input, .lists_begun = 0};
    bool cut = false;

    for (struct text line; input_line(input, &line);) {
        /* A count without its line end may have lost digits. */
        cut = input->line_unfinished && text.left;
        if (!cut)
            take_line(&text, text_trim(line));
    }
    if (cut || text.left || text.lists_begun < LIST_COUNT) {
        if (!recording->options->fragment)
            input_fail(input, "the lists end early, or without a line end, so the text was cut "
                              "short; make it again, or give --fragment to use what there is");
        remark("%s: the text is cut short; its whole lines are used", input->name);
    }
    end_binary(&text);
}
