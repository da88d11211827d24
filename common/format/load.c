#include "common/format/load.h"

#include "common/format/gcc.h"
#include "common/format/instrprof_file.h"
#include "common/format/llvm_binary.h"
#include "common/format/llvm_text.h"
#include "common/profile/records.h"
#include "common/stream/writer.h"

#include <unistd.h>

struct file_format {
    /* Peeks, and leaves the input unread. */
    bool (*recognizes)(struct input *input);
    void (*read)(struct input *input, const struct record_sink *sink);
};

/* Those with a magic number come first. */
static const struct file_format formats[] = {
    {llvm_binary_recognizes, llvm_binary_read},
    {gcc_recognizes, gcc_read},
    {instrprof_file_recognizes, instrprof_file_read},
    {llvm_text_recognizes, llvm_text_read},
};

static _Noreturn void fail_unknown(struct input *input)
{
    struct text head = input_peek(input, 8), line;

    if (text_take_prefix(&head, "PERFILE2"))
        fail("%s: this is a perf recording, not a profile; convert it with profpipe", input->name);
    if (text_take_prefix(&head, "\177ELF"))
        fail("%s: this is a program, not a profile", input->name);
    input_refuse_compressed(input);
    while (input_line(input, &line))
        if (text_trim(line).size && text_trim(line).data[0] != '#')
            input_fail(input, "not a profile in any known format; LLVM's sample text starts with "
                              "NAME:TOTAL:HEAD");
    fail("%s: no input: the file is empty or the stage before this one failed; see its message",
         input->name);
}

static const struct file_format *format_of(struct input *input)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i].recognizes(input))
            return &formats[i];
    return NULL;
}

bool input_is_compiler_profile(struct input *input)
{
    return format_of(input) != NULL;
}

static bool read_compiler_profile(const struct reader *reader, struct input *input)
{
    const struct file_format *format = format_of(input);

    if (format)
        format->read(input, reader->state);
    else if (!input_is_stream(input))
        fail_unknown(input);
    return format != NULL;
}

static void write_record(const struct record_sink *sink, const struct record *record)
{
    writer_put(sink->state, record);
}

/* The formats' readers deliver records, whereas a stream's reader is asked for them. */
static bool replace_by_stream(const struct reader *reader, struct input *input)
{
    const struct file_format *format = format_of(input);
    struct writer writer;

    if (!format)
        return false;

    struct input stream = {.name = input->name, .fd = open_scratch_file()};
    struct output output = {.name = "a temporary file (TMPDIR)", .fd = dup(stream.fd)};

    if (output.fd < 0)
        fail_errno("%s", output.name);
    writer_start(&writer, output);
    format->read(input, &(struct record_sink){reader->parser.keys, write_record, &writer, reader});
    writer_close(&writer);
    input_close(input);
    *input = stream;
    input_seek(input, 0);
    return false;
}

void reader_accept_compiler_profiles(struct reader *reader)
{
    reader->read_other_format = replace_by_stream;
}

void load_records(char *const *paths, size_t count, bool fragment, struct record_sink sink)
{
    struct reader reader;

    reader_open(&reader, sink.keys, paths, count, fragment);
    reader.read_other_format = read_compiler_profile;
    reader.state = &sink;
    sink.reader = &reader;
    for (const struct record *record; (record = reader_next(&reader));)
        sink_put(&sink, record);
    reader_close(&reader);
}
