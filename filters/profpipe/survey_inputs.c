/* Reads the inputs once before the pipeline does, to learn which stages they need. */
#include "common/base/count.h"
#include "common/format/load.h"
#include "common/profile/records.h"
#include "filters/profpipe/command.h"
#include "filters/profpipe/inputs.h"

#include <unistd.h>

static void note_sampled(struct input_files *inputs, struct input_file *file, struct text key,
                         uint64_t samples)
{
    const struct label *own = label_of(&inputs->keys, key);
    struct sampled_file *sampled = table_insert(&inputs->sampled, (const void *)&own);

    if (sampled->last_input != file)
        array_push(&file->binaries, own);
    sampled->last_input = file;
    sampled->samples = count_add(sampled->samples, samples);
}

static void note_path(struct input_files *inputs, struct text key, struct text path)
{
    const struct label *own = label_of(&inputs->keys, key), *label = label_of(&inputs->keys, path);
    struct sampled_file *sampled = table_insert(&inputs->sampled, (const void *)&own);

    ARRAY_EACH(known, &sampled->paths)
        if (*known == label)
            return;
    if (path.size)
        array_push(&sampled->paths, label);
}

/* Undoes the \xHH of perf2ranges --list. */
static void unescape_path(struct buffer *out, struct text path)
{
    out->size = 0;
    for (size_t i = 0; i < path.size; i++) {
        uint64_t byte = (unsigned char)path.data[i];

        if (byte == '\\' && i + 3 < path.size &&
            text_to_hex((struct text){path.data + i + 2, 2}, &byte))
            i += 3;
        buffer_add_char(out, (char)byte);
    }
}

static void list_binaries(struct input_files *inputs, struct input_file *file)
{
    command question = command_for("perf2ranges");
    struct buffer answer = {0}, path = {0};

    command_add(&question, "--list");
    command_add_path(&question, file->path);
    command_capture(&question, &answer);
    for (struct text rest = buffer_text(&answer), line; text_split(rest, '\n', &line, &rest);) {
        struct text count, id;
        uint64_t samples;

        if (!text_split(line, '\t', &count, &line) || !text_split(line, '\t', &id, &line) ||
            !text_to_decimal(count, &samples))
            fail("%s --list wrote an unexpected line", question.items[0]);
        unescape_path(&path, line);
        id = text_is(id, "-") ? buffer_text(&path) : id;
        note_sampled(inputs, file, id, samples);
        note_path(inputs, id, buffer_text(&path));
    }
    command_deinit(&question);
    buffer_deinit(&answer);
    buffer_deinit(&path);
}

static unsigned content_described(struct text description)
{
    if (text_take_prefix(&description, "branches"))
        return description.size ? CONTENT_BRANCHES_AND_STACKS : CONTENT_BRANCHES;
    if (text_is(description, "stacks"))
        return CONTENT_STACKS;
    return text_is(description, "ips") ? CONTENT_IPS : 0;
}

static void describe_recording(struct input_file *file, bool with_stacks)
{
    command question = command_for("perf2ranges");
    struct buffer answer = {0};

    if (!with_stacks)
        command_add(&question, "--no-stacks");
    command_add(&question, "--describe");
    command_add_path(&question, file->path);
    command_capture(&question, &answer);
    for (struct text rest = buffer_text(&answer), line; text_split(rest, '\n', &line, &rest);)
        file->content |= content_described(line);
    command_deinit(&question);
    buffer_deinit(&answer);
}

static unsigned content_of_record(const struct record *record)
{
    bool calls = false;

    if (record->type == RECORD_SAMPLE)
        return record->branches.count ? CONTENT_BRANCHES_AND_STACKS : CONTENT_STACKS;
    if (record->type == RECORD_IP)
        return CONTENT_IPS;
    if (record->type == RECORD_RANGE || record->type == RECORD_BRANCH)
        return CONTENT_BRANCHES | (record->context ? CONTENT_CONTEXTS : 0);
    if (!record_has_function_key(record->type))
        return 0;
    for (const struct context *context = record->context; context && !calls;
         context = context->parent)
        calls = context->frame.kind == FRAME_CALL;
    return CONTENT_PROFILE | (calls ? CONTENT_CONTEXTS : 0);
}

struct stream_survey {
    struct input_files *inputs;
    struct input_file *file;
    char *path; /* From which to read it. */
    const struct label *last_binary;
    unsigned address_content, profile_content, flagged_content;
};

static void survey_record(const struct record_sink *sink, const struct record *record)
{
    struct stream_survey *survey = sink->state;
    const struct label *binary = record->binary;

    if (record_is_instrumentation(record->type))
        fail("%s: this is an instrumentation profile; merge those with aggregate, or fill their "
             "gaps with supplement",
             survey->file->path);
    if (record->type == RECORD_BINARY)
        note_path(survey->inputs, label_text(binary), label_text(record->label));
    if (record->type == RECORD_SAMPLES)
        note_sampled(survey->inputs, survey->file, label_text(binary), record->count);
    if (record->type == RECORD_FLAG && profile_flag_of(record->label) == PROFILE_CONTEXTS)
        survey->flagged_content = CONTENT_CONTEXTS;
    if (!record_holds_addresses(record->type)) {
        survey->profile_content |= content_of_record(record);
        return;
    }
    survey->address_content |= content_of_record(record);
    if (record->type == RECORD_SAMPLE)
        binary = record->stack.count ? record->stack.items[0].binary : NULL;
    if (binary && binary != survey->last_binary)
        note_sampled(survey->inputs, survey->file, label_text(binary), 0);
    survey->last_binary = binary;
}

static void read_stream(void *state)
{
    struct stream_survey *survey = state;
    struct keys keys = {0};

    load_records(&survey->path, 1, false,
                 (struct record_sink){&keys, survey_record, .state = state});
    keys_deinit(&keys);
}

static void read_compressed_stream(struct stream_survey *survey)
{
    command unpack = {0};
    int output;

    command_add(&unpack, decompressor_of(survey->file->kind), "-dcf");
    command_add_path(&unpack, survey->file->path);
    pid_t child = command_start_piped(&unpack, &output);
    survey->path = xasprintf("/dev/fd/%d", output);
    char *problem = attempt(read_stream, survey);
    if (problem)
        fail("%s, once decompressed%s", survey->file->path,
             problem + (strstr(problem, survey->path) == problem ? strlen(survey->path) : 0));
    close(output);
    if (command_wait(child) != 0)
        fail("%s: cannot decompress it", survey->file->path);
    free(survey->path);
    command_deinit(&unpack);
}

static void survey_stream(struct input_files *inputs, struct input_file *file)
{
    struct stream_survey survey = {inputs, file, .path = file->path};

    if (decompressor_of(file->kind))
        read_compressed_stream(&survey);
    else
        read_stream(&survey);
    /* Addresses beside a profile are those that symbolize left to other binaries. */
    file->content = survey.profile_content ? survey.profile_content : survey.address_content;
    file->content |= survey.flagged_content;
}

static int most_sampled_first(const void *left, const void *right)
{
    const struct sampled_file *a = left, *b = right;

    return a->samples != b->samples ? COMPARE(b->samples, a->samples)
                                    : text_compare(label_text(a->key), label_text(b->key));
}

void input_files_survey(struct input_files *inputs, bool with_stacks, bool with_binaries)
{
    inputs->sampled = TABLE_OF(struct sampled_file);
    ARRAY_EACH(file, &inputs->files) {
        if (file->is_pipe)
            file->content = with_stacks ? CONTENT_ANY_SAMPLES : CONTENT_BRANCHES | CONTENT_IPS;
        else if (file->kind != INPUT_RECORDING)
            survey_stream(inputs, file);
        else
            describe_recording(file, with_stacks);
        if (with_binaries && file->kind == INPUT_RECORDING)
            list_binaries(inputs, file);
        ARRAY_EACH(key, &file->binaries) {
            struct sampled_file *sampled = table_find(&inputs->sampled, (const void *)key);

            sampled->has_addresses |= !(file->content & CONTENT_PROFILE);
        }
    }
    table_sort(&inputs->sampled, most_sampled_first);
}
