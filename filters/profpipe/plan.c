#include "filters/profpipe/plan.h"

#include <sys/stat.h>

bool conversion_uses_stacks(const struct conversion *conversion)
{
    return !conversion->no_stacks &&
           !(conversion->format && strcmp(conversion->format, "gcc") == 0);
}

static command reading_stage(const struct conversion *conversion)
{
    command stage = command_for("perf2ranges");

    if (!conversion_uses_stacks(conversion))
        command_add(&stage, "--no-stacks");
    return stage;
}

static bool is_pipe(const char *path)
{
    struct stat status;

    return strcmp(path, "-") == 0 ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

static unsigned content_of(struct text description)
{
    if (text_take_prefix(&description, "branches"))
        return description.size ? CONTENT_BRANCHES_AND_STACKS : CONTENT_BRANCHES;
    if (text_is(description, "stacks"))
        return CONTENT_STACKS;
    return text_is(description, "ips") ? CONTENT_IPS : 0;
}

unsigned find_content(const struct conversion *conversion)
{
    struct buffer answer = {0};
    unsigned content = 0;

    for (size_t i = 0; i < conversion->recording_count; i++)
        if (is_pipe(conversion->recordings[i]))
            return conversion_uses_stacks(conversion) ? CONTENT_ANY
                                                      : CONTENT_BRANCHES | CONTENT_IPS;
    command question = reading_stage(conversion);
    command_add(&question, "--describe");
    for (size_t i = 0; i < conversion->recording_count; i++)
        command_add_path(&question, conversion->recordings[i]);
    command_capture(&question, &answer);
    for (struct text rest = buffer_text(&answer), line; text_split(rest, '\n', &line, &rest);)
        content |= content_of(line);
    if (content & (CONTENT_BRANCHES | CONTENT_BRANCHES_AND_STACKS) &&
        content & (CONTENT_IPS | CONTENT_STACKS))
        remark("only some recordings have branches, so their counts differ in scale; to weigh "
               "them, convert each kind by itself and merge with aggregate --normalize");
    command_deinit(&question);
    buffer_deinit(&answer);
    return content;
}

static void add_binary_stage(stages *list, const char *program, const struct conversion *conversion)
{
    command stage = command_for(program);

    ARRAY_EACH(binary, &conversion->binaries)
        command_add(&stage, "-b", *binary);
    ARRAY_EACH(path, &conversion->debug_paths)
        command_add(&stage, "--debug-path", *path);
    array_push(list, stage);
}

/* Gives each recording to the reader that has the fewest bytes so far. */
static void share_recordings(struct pipeline *pipeline, const struct conversion *conversion)
{
    size_t readers = pipeline->feeders.count;
    uint64_t *loads = xcalloc(readers, sizeof *loads);

    for (size_t i = 0; i < conversion->recording_count; i++) {
        const char *path = conversion->recordings[i];
        struct stat status;
        size_t idlest = 0;

        for (size_t reader = 1; reader < readers; reader++)
            idlest = loads[reader] < loads[idlest] ? reader : idlest;
        loads[idlest] += 1 + (stat(path, &status) == 0 ? (uint64_t)status.st_size : 0);
        command_add_path(&pipeline->feeders.items[idlest].items[0], path);
    }
    free(loads);
}

/* These stages take each sample on its own, so any number can run side by side. */
static void plan_readers(struct pipeline *pipeline, const struct conversion *conversion,
                         unsigned content)
{
    do {
        stages feeder = {0};

        array_push(&feeder, reading_stage(conversion));
        if (content & CONTENT_BRANCHES_AND_STACKS)
            add_binary_stage(&feeder, "unwind", conversion);
        array_push(&pipeline->feeders, feeder);
    } while (pipeline->feeders.count < MIN(conversion->jobs, conversion->recording_count));
    share_recordings(pipeline, conversion);
    if (pipeline->feeders.count == 1)
        pipeline->main = pipeline->feeders.items[--pipeline->feeders.count];
    else
        array_push(&pipeline->main, command_for("aggregate"));
}

static command writing_stage(const struct conversion *conversion)
{
    command stage = command_for("emit");

    if (conversion->format)
        command_add(&stage, "-f", conversion->format);
    if (conversion->gcc_release) {
        command_add(&stage, "--gcc-version");
        array_push(&stage, xasprintf("%u", (unsigned)conversion->gcc_release));
    }
    if (conversion->md5)
        command_add(&stage, "--md5");
    if (conversion->compress)
        command_add(&stage, "--compress");
    command_add(&stage, "--advise");
    if (conversion->output)
        command_add(&stage, "-o", conversion->output);
    return stage;
}

struct pipeline plan_pipeline(const struct conversion *conversion, unsigned content)
{
    struct pipeline pipeline = {0};

    plan_readers(&pipeline, conversion, content);
    if (content & (CONTENT_IPS | CONTENT_STACKS))
        add_binary_stage(&pipeline.main, "ip2ranges", conversion);
    /* Contexts from timer samples are too thin to inline by. Their stacks still give targets. */
    if (content & CONTENT_STACKS)
        command_add(&array_last(&pipeline.main), "--max-depth", "0");
    add_binary_stage(&pipeline.main, "symbolize", conversion);
    if (content & CONTENT_BRANCHES_AND_STACKS)
        add_binary_stage(&pipeline.main, "preinline", conversion);
    array_push(&pipeline.main, writing_stage(conversion));
    return pipeline;
}
