/* Gathers lines into samples. A sample is one line, or a heading, a line for each frame and a line
 * of branches, any of which may be missing. A number on a line before it says how often it counts.
 */
#include "filters/perf2ranges/script.h"

#include "common/base/hash.h"
#include "filters/perf2ranges/script_branches.h"
#include "filters/perf2ranges/script_scan.h"

enum {
    MAX_COMPLAINTS = 3,
    MAX_JUNK_BEFORE_SAMPLES = 10000,
    BEARABLE_DAMAGE = 10,    /* In samples, and beyond that one in a hundred. */
    PID_WIDTH = 5,           /* A shorter process id is indented, unlike a repeat count. */
    EXPANDED_FRAME_END = 24, /* Where a frame's address ends once its tab has become spaces. */
};

#define RIGHT_FIELDS "perf script --show-mmap-events -F pid,ip,brstack"
#define CUT_SHORT "so the text was cut short; make it again, or give --fragment to use it as it is"

static void complain(struct script *script, uint64_t line, enum skip_reason reason,
                     const char *cause)
{
    struct recording *recording = script->recording;

    recording_skip(recording, BINARY_UNKNOWN, reason, 1);
    if (++script->malformed <= MAX_COMPLAINTS && recording->options->mode != MODE_DESCRIBE)
        remark("%s:%ju: %s", script->input->name, (uintmax_t)line, cause);
    if (script->malformed > MAX_JUNK_BEFORE_SAMPLES && !recording->added)
        input_fail(script->input, "this is neither perf.data nor the text of " RIGHT_FIELDS);
}

static void complain_of_line(struct script *script, uint64_t line)
{
    complain(script, line, SKIP_MALFORMED_LINE, "not a line of perf script; it is left out");
}

static struct script_heading heading_of(const struct script *script,
                                        const struct script_fields *fields)
{
    const struct perf2ranges_options *options = script->recording->options;
    struct script_heading heading = {
        script->input->line, fields->task.pid, .has_time = fields->has_time,
        .moment = fields->has_time ? hash_word(hash_bytes(fields->time.data, fields->time.size),
                                               fields->task.tid)
                                   : 0};
    const struct perf_task *task =
        fields->task.tid == NO_PID ? NULL
                                   : machine_task(&script->recording->machine, fields->task.tid);
    struct text command = fields->command.size || !task ? fields->command : text_of(task->command);

    if (heading.pid == NO_PID)
        heading.pid = task ? task->pid : fields->task.tid;
    /* Without process ids, --pid has chosen among the mappings. */
    heading.selected = (heading.pid == NO_PID || options_select_pid(options, heading.pid)) &&
                       options_select_command(options, command) &&
                       options_select_event(options, fields->event);
    return heading;
}

static void start_locator(struct script *script, struct locator *locator)
{
    const struct perf_machine *machine = &script->recording->machine;
    const struct perf_task *process =
        script->heading.pid == NO_PID ? NULL : machine_task(machine, script->heading.pid);
    const struct address_space *own = process ? process->space : NULL;

    *locator = (struct locator){.spaces = {own, script->any_process, machine->kernel}};
    script->collision_mattered |= script->processes_collide && !own && script->heading.pid;
}

static void add_branches(struct script *script, struct text text, struct locator *locator)
{
    struct sample *sample = script->recording->sample;
    struct text rest =
                    script_parse_branches(script->input, text, &script->scratch, locator, sample),
                word;

    if (!text_take_word(&rest, &word) || word.data[word.size - 1] == ':') /* Another field. */
        return;
    script->damaged += text_take_prefix(&word, "0x"); /* No other field of perf's starts so. */
    complain(script, script->input->line, SKIP_MALFORMED_ENTRY,
             "a branch entry is not 0xFROM/0xTO; the rest of the line is left out");
}

/* Ends the sample that the heading and the pending frames have begun. `ip` may be NULL. */
static void add_sample(struct script *script, const uint64_t *ip, struct text branches)
{
    struct recording *recording = script->recording;
    struct sample *sample = recording->sample;
    struct locator locator;

    if (!script->heading.line)
        script->heading = heading_of(script, &(struct script_fields){.task = {NO_PID, NO_PID}});
    sample->count = script->repeats_line ? script->repeats : 1;
    sample->moment = script->heading.moment;
    if (!script->heading.selected) {
        recording_skip(recording, BINARY_UNKNOWN, SKIP_NOT_SELECTED, sample->count);
    } else if (sample->count) {
        start_locator(script, &locator);
        sample->frame_count = 0;
        add_branches(script, branches, &locator);
        sample->branches_expected = branches.size || recording->has_branches;
        sample->ip = sample->branch_count ? sample->branches[0].to : (struct mapped_address){0};
        if (script->frames.pending.count)
            script_frames_place(&script->frames, &locator, sample);
        if (ip || sample->frame_count)
            sample->ip = ip ? locate(&locator, *ip) : sample->frames[0];
        recording_add(recording);
    }
    script->frames.pending.count = 0;
    script->frames_may_be_samples = false;
    script->heading.line = script->repeats_line = 0;
}

static void add_frames_as_samples(struct script *script)
{
    size_t count = script->frames.pending.count;

    script->frames.pending.count = 0;
    for (size_t i = 0; i < count; i++)
        add_sample(script, &script->frames.pending.items[i].number, text_of(""));
}

/* Whatever is pending gets no more lines. */
static void end_sample(struct script *script)
{
    if (script->frames_may_be_samples)
        add_frames_as_samples(script);
    else if (script->frames.pending.count || (script->heading.line && script->heading.has_time))
        add_sample(script, NULL, text_of(""));
    else if (script->heading.line && script->heading.pid == NO_PID)
        complain_of_line(script, script->heading.line);
    script->frames_may_be_samples = false;
    script->heading.line = 0;
}

static void add_frame(struct script *script, uint64_t number, struct text file)
{
    struct script_frame frame = {number, BINARY_UNKNOWN};

    if (text_is(file, "inlined")) /* The frame follows again, under its outer function. */
        return;
    if (script->frames.pending.count == SAMPLE_MAX_FRAMES)
        input_fail(script->input, "more than the limit of %d frames", SAMPLE_MAX_FRAMES);
    if (file.size)
        frame.file = binaries_add(&script->recording->machine.binaries, file, NULL);
    array_push(&script->frames.pending, frame);
}

/* A line that starts with a tab and an address. */
static bool take_frame(struct script *script, struct text line)
{
    struct text rest = line, word;
    uint64_t number;

    if (line.data[0] != '\t' && line.size < EXPANDED_FRAME_END)
        return false;
    if (!text_take_word(&rest, &word) || !text_to_hex(word, &number))
        return false;
    if (line.data[0] != '\t' &&
        (line.data[0] != ' ' || rest.data - line.data != EXPANDED_FRAME_END))
        return false;
    script->frames_may_be_samples = false;
    add_frame(script, number, script_file_at_end(rest));
    return true;
}

/* Whether a number alone on its line is a heading of only a process id. perf ends it with a space.
 */
static bool is_pid(const struct script *script, struct text line, struct text word, uint64_t number)
{
    if (word.data + word.size - line.data != (ptrdiff_t)MAX(word.size, PID_WIDTH) ||
        number > INT32_MAX)
        return false;
    return line.data[line.size - 1] == ' ' ||
           machine_task(&script->recording->machine, (uint32_t)number);
}

/* A line of one word: a repeat count, a frame, or a sample of only an address. */
static bool take_lone_number(struct script *script, struct text line)
{
    struct text rest = line, word;
    uint64_t number;

    if (!text_take_word(&rest, &word) || text_trim(rest).size)
        return false;
    bool decimal = text_to_decimal(word, &number);
    if (decimal && is_pid(script, line, word, number)) {
        end_sample(script);
        script->heading =
            heading_of(script, &(struct script_fields){.task = {NO_PID, (uint32_t)number}});
    } else if (decimal && line.size == PERIOD_WIDTH + 1 && line.data[PERIOD_WIDTH] == ' ') {
        end_sample(script); /* A heading of only the period. */
    } else if (decimal && word.data == line.data) {
        end_sample(script);
        if (script->repeats_line)
            complain_of_line(script, script->repeats_line);
        script->repeats = number;
        script->repeats_line = script->input->line;
    } else if (text_to_hex(word, &number)) {
        if (script->frames_may_be_samples && script->frames.pending.count == SAMPLE_MAX_FRAMES)
            end_sample(script);
        if (!script->frames.pending.count)
            script->frames_may_be_samples = !script->heading.line;
        add_frame(script, number, text_of(""));
    } else {
        return false;
    }
    return true;
}

/* What -F +srcline prints under an address: FILE:LINE, or FILE[ADDRESS]. */
static bool is_source_line(struct text line)
{
    struct text file, number;
    uint64_t ignored;

    text_take_suffix(&line, " (inlined)");
    if (!text_take_prefix(&line, "  ") || !line.size || line.data[0] == ' ')
        return false;
    if (text_take_suffix(&line, "]"))
        return text_split_last(line, '[', &file, &number) && file.size &&
               file.data[file.size - 1] != ' ' && text_to_hex(number, &ignored);
    return text_split_last(line, ':', &file, &number) && text_to_decimal(number, &ignored);
}

static void take_fields(struct script *script, struct text head, struct text branches)
{
    struct script_fields fields;

    if (!branches.size && memmem(head.data, head.size, "/-/-/", 5))
        input_fail(script->input, "the branches are not given as addresses; use " RIGHT_FIELDS);
    end_sample(script);
    script_fields_parse(head, branches.size, &fields);
    script->heading = heading_of(script, &fields);
    if (fields.has_ip || branches.size)
        add_sample(script, fields.has_ip ? &fields.ip : NULL, branches);
}

/* perf puts blank lines only between samples, but editors and mail put them anywhere. A heading or
 * a line of branches shows where a sample starts or ends; without them, only wider gaps can. */
static bool has_spaced_frames(struct input *input)
{
    enum { HEAD_SIZE = 64 * 1024 };
    struct text head = input_peek(input, HEAD_SIZE), line;
    bool adjacent = false, wide_gaps = false, started = false;
    size_t gap = 0;

    head.size = MIN(head.size, HEAD_SIZE);
    while (text_split(head, '\n', &line, &head)) {
        text_take_suffix(&line, "\r");
        if (!text_trim(line).size) {
            gap++;
            continue;
        }
        if (script_find_branches(line) < line.size)
            return true;
        adjacent |= started && !gap;
        wide_gaps |= started && gap > 1;
        started = true;
        gap = 0;
    }
    return wide_gaps && !adjacent;
}

/* Blank lines end a sample, unless a frame or the branches of that same sample follow them. */
static void take_gap(struct script *script, struct text head)
{
    struct text word;
    uint64_t number;
    bool indented = head.size && is_blank(head.data[0]);
    bool continues = !text_take_word(&head, &word) || (indented && text_to_hex(word, &number));

    if (!continues || script->frames_may_be_samples ||
        !(script->heading.line || (script->spaced_frames && script->blank_lines == 1)))
        end_sample(script);
    script->blank_lines = 0;
}

static void take_line(struct script *script, struct text line)
{
    static const char event_mark[] = "PERF_RECORD_";
    struct text head = {line.data, script_find_branches(line)};
    struct text branches = text_after(line, head.size);
    const char *event = memchr(head.data, '_', head.size)
                            ? memmem(head.data, head.size, event_mark, sizeof event_mark - 1)
                            : NULL;

    if (!branches.size && !text_trim(head).size) {
        script->blank_lines++;
        return;
    }
    if (script->blank_lines)
        take_gap(script, head);
    if (event) {
        end_sample(script);
        if (!script_take_event(script, text_after(line, (size_t)(event - line.data))))
            input_fail(script->input, "a malformed event; it should be as " RIGHT_FIELDS " prints");
    } else if (!branches.size && line.data[0] == '#') {
        end_sample(script);
    } else if (!text_trim(head).size || take_frame(script, head)) {
        if (branches.size)
            add_sample(script, NULL, branches);
    } else if (branches.size || !(take_lone_number(script, head) || is_source_line(head))) {
        take_fields(script, head, branches);
    }
}

static void report(const struct script *script)
{
    const struct recording *recording = script->recording;
    const char *name = script->input->name;

    if (recording->options->mode == MODE_DESCRIBE)
        return;
    if (script->malformed > MAX_COMPLAINTS)
        remark("%s: and %ju more such lines", name, (uintmax_t)script->malformed - MAX_COMPLAINTS);
    if (recording->machine.binaries.all.items[BINARY_ABSOLUTE].samples && !script->has_mappings)
        remark("%s: there are no mappings, so addresses are taken as link addresses; unless the "
               "program is linked at a fixed address, use perf script --show-mmap-events",
               name);
    if (script->collision_mattered)
        remark("%s: processes map different code at one address, and some samples do not name "
               "their process; use perf script --show-task-events -F +pid, or choose with --pid",
               name);
    if (script->frames.guessed_leaves)
        remark("%s: the stacks hold file offsets without file names, so the binary of %ju samples "
               "is a guess; use perf script -F +sym,+dso, or give perf.data itself",
               name, (uintmax_t)script->frames.guessed_leaves);
}

/* A warning of perf's that lands in the text spoils a line or two. More is no accident. */
static void refuse_much_damage(const struct script *script)
{
    const struct recording *recording = script->recording;

    if (script->damaged > MAX(BEARABLE_DAMAGE, recording->added / 100) &&
        !recording->options->fragment && recording->options->mode != MODE_DESCRIBE)
        fail("%s: %ju of %ju samples have a damaged branch entry; make the text again, or give "
             "--fragment to use what there is",
             script->input->name, (uintmax_t)script->damaged, (uintmax_t)recording->added);
}

void script_read(struct recording *recording, struct input *input)
{
    struct script script = {recording, input, .spaced_frames = has_spaced_frames(input)};

    script_frames_init(&script.frames, &recording->machine.binaries);
    space_map(&script.any_process,
              (struct perf_mapping){.size = UINT64_MAX, .binary = BINARY_ABSOLUTE});
    for (struct text line; !recording->enough && input_line(input, &line);) {
        if (input->line_unfinished && !recording->options->fragment &&
            !script_line_looks_whole(&script, line))
            input_fail(input, "the last line is unfinished, " CUT_SHORT);
        take_line(&script, line);
        script.last_line_size = line.size;
    }
    if (script.blank_lines)
        end_sample(&script);
    if (script.frames.pending.count && !script.frames_may_be_samples && recording->has_branches &&
        !recording->enough && !recording->options->fragment)
        input_fail(input, "the last stack has no branches, " CUT_SHORT);
    end_sample(&script);
    if (script.repeats_line && !recording->enough)
        complain_of_line(&script, script.repeats_line);
    report(&script);
    refuse_much_damage(&script);
    script_frames_deinit(&script.frames);
    space_release(script.any_process);
    buffer_deinit(&script.scratch);
}
