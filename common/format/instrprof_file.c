/* Tells the forms apart by their first bytes. */
#include "common/format/instrprof_codec.h"

static bool is_indexed(struct text head)
{
    return text_take_prefix(&head, INDEXED_MAGIC);
}

/* Raw profiles have the byte order and word size of the program that wrote them. */
static bool is_raw(struct text head)
{
    return text_take_prefix(&head, "\x81rforpl\xff") || text_take_prefix(&head, "\x81Rforpl\xff") ||
           text_take_prefix(&head, "\xfflprofr\x81") || text_take_prefix(&head, "\xfflprofR\x81");
}

/* The next line that is no comment; empty at the end. */
static struct text take_item(struct text *rest)
{
    while (rest->size) {
        size_t size = 0;

        while (size < rest->size && rest->data[size] != '\n' && rest->data[size] != '\r')
            size++;
        struct text line = text_trim((struct text){rest->data, size});
        *rest = text_after(*rest, MIN(size + 1, rest->size));
        if (line.size && line.data[0] != '#')
            return line;
    }
    return *rest;
}

/* A flag line, or a name and then a bare number, which no line of a sample profile is. */
static bool is_text(struct text head)
{
    uint64_t hash;

    text_take_prefix(&head, "\xef\xbb\xbf");
    struct text first = take_item(&head), second = take_item(&head);
    if (text_take_prefix(&first, ":"))
        return !memchr(first.data, ':', first.size);
    return text_take_prefix(&second, "0x") ? text_to_hex(second, &hash)
                                           : text_to_decimal(second, &hash);
}

bool instrprof_file_recognizes(struct input *input)
{
    struct text head = input_peek(input, (size_t)64 * 1024);

    return is_indexed(head) || is_raw(head) || is_text(head);
}

void instrprof_file_read(struct input *input, const struct record_sink *sink)
{
    struct instrprof_decoder decoder = {sink, .keys = sink->keys};
    struct text head = input_peek(input, strlen(INDEXED_MAGIC));

    if (is_raw(head))
        fail("%s: this is a raw profile, which only its own compiler's tools can read; convert it "
             "with llvm-profdata merge -o FILE.profdata",
             input->name);
    if (is_indexed(head))
        decode_indexed(&decoder, input);
    else
        decode_text(&decoder, input);
    array_deinit(&decoder.numbers);
}
