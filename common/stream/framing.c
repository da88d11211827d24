#include "common/stream/framing.h"

#include "common/stream/record.h"

static void take_opening(struct framing *framing, struct text line)
{
    struct text word;
    uint64_t version;

    if (!text_take_word(&line, &word) || !text_is_any_case(word, STREAM_OPENING) ||
        !text_to_decimal(text_trim(line), &version) || !version)
        input_fail(&framing->input, "invalid opening line: expected %s, a tab and a version",
                   STREAM_OPENING);
    if (version > STREAM_VERSION)
        input_fail(&framing->input,
                   "the stream has format version %ju, but this program reads up to %d; "
                   "upgrade profpipe",
                   (uintmax_t)version, STREAM_VERSION);
    framing->openings++;
}

/* A line without its end may have lost digits, and so is never used. */
static void drop_unfinished(const struct framing *framing)
{
    const struct input *input = &framing->input;

    if (!framing->fragment)
        input_fail(input, "the last line is unfinished: a stage died or the file was cut; end the "
                          "line, or give --fragment to use the lines before it");
    remark("%s:%ju: left out the unfinished last line", input->name, (uintmax_t)input->line);
}

static void check_whole(const struct framing *framing)
{
    const struct input *input = &framing->input;

    if (!framing->has_content)
        fail("%s: no input: the file is empty or the stage before this one failed; see its message",
             input->name);
    if (framing->openings > framing->ends && !framing->fragment)
        input_fail(input,
                   "the stream has no %s line: a stage died or the file was cut; run it again, or "
                   "give --fragment to use what is there",
                   STREAM_END);
}

static void refuse_other_formats(struct input *input)
{
    struct text head = input_peek(input, 8);

    input_refuse_compressed(input);
    if (text_take_prefix(&head, "PERFILE2"))
        fail("%s: this is a perf recording, not a stream; run perf2ranges on it first",
             input->name);
    bool utf16 = text_take_prefix(&head, "\xff\xfe") || text_take_prefix(&head, "\xfe\xff");
    if (!utf16 && !text_take_prefix(&head, "%") && memchr(head.data, '\0', MIN(head.size, 32)))
        fail("%s: this is binary data, not a stream; if it is a compiler's profile, run ingest on "
             "it first",
             input->name);
}

bool framing_next(struct framing *framing, struct text *line)
{
    if (!framing->input.line)
        refuse_other_formats(&framing->input);
    while (input_line(&framing->input, line)) {
        *line = text_trim(*line);
        if (!line->size || line->data[0] == '#')
            continue;
        framing->has_content = true;
        if (line->data[0] == '~' && text_is_any_case(*line, STREAM_END))
            framing->ends++;
        else if (framing->input.line_unfinished)
            drop_unfinished(framing);
        else if (line->data[0] == '%')
            take_opening(framing, *line);
        else
            return true;
    }
    check_whole(framing);
    return false;
}

static bool starts_stream(struct text line)
{
    struct text word;

    if (!text_take_word(&line, &word))
        return false;
    if (text_is_any_case(word, STREAM_OPENING) || text_is_any_case(word, STREAM_END))
        return true;
    for (size_t type = 0; type < RECORD_TYPE_COUNT; type++)
        if (text_is_any_case(word, record_spelling(type)))
            return text_trim(line).size > 0;
    return false;
}

bool input_is_stream(struct input *input)
{
    return starts_stream(input_peek_first_line(input));
}
