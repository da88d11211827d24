#include "filters/profpipe/plan.h"

#include "common/elf/search.h"

#include <sys/stat.h>

const char *const output_format_names[] = {"extbinary", "text", "gcc",     "stream",
                                           "addresses", "bolt", "symbols", "sections",
                                           "clusters",  NULL};

/* Some of the inputs, with the binaries to convert them by. */
struct input_group {
    const struct plan_options *options;
    ARRAY(const struct input_file *) files;
    unsigned content;
    cli_strings binaries; /* Borrowed. */
    bool keeps_stacks;    /* They are left for a later unwind. */
};

bool plan_uses_stacks(const struct plan_options *options)
{
    return !options->no_stacks && options->format != OUTPUT_GCC && options->format < OUTPUT_BOLT;
}

static void add_to_group(struct input_group *group, const struct input_file *file)
{
    array_push(&group->files, file);
    group->content |= file->content;
}

static command *add_stage(struct pipeline *pipeline, const char *program)
{
    array_push(&pipeline->stages, command_for(program));
    return &array_last(&pipeline->stages);
}

static command *add_binary_stage(struct pipeline *pipeline, const char *program,
                                 cli_strings binaries)
{
    command *stage = add_stage(pipeline, program);

    ARRAY_EACH(binary, &binaries)
        command_add(stage, "-b", *binary);
    ARRAY_EACH(path, &debug_paths)
        command_add(stage, "--debug-path", *path);
    return stage;
}

static cli_strings only(const char *const *path)
{
    return (cli_strings){(const char **)path, 1, 1};
}

static struct pipeline start_reader(const struct plan_options *options, enum input_kind kind)
{
    struct pipeline reader = {0};

    if (decompressor_of(kind)) {
        array_push(&reader.stages, (command){0});
        command_add(&reader.stages.items[0], decompressor_of(kind), "-dcf");
    } else if (kind != INPUT_RECORDING) {
        add_stage(&reader, kind == INPUT_STREAM ? "aggregate" : "ingest");
    } else {
        command_add(add_stage(&reader, "perf2ranges"),
                    plan_uses_stacks(options) ? "--merge" : "--no-stacks");
    }
    return reader;
}

struct reader_load {
    uint64_t bytes;
    unsigned content;
};

/* Gives each file of one kind to the reader that has the fewest bytes so far. These stages take
 * each sample on its own, so any number can run side by side. */
static void add_readers(struct pipeline *into, const struct input_group *group,
                        enum input_kind kind)
{
    size_t first = into->feeders.count;
    ARRAY(struct reader_load) loads = {0};

    ARRAY_EACH(each, &group->files) {
        const struct input_file *file = *each;
        struct stat status;
        size_t idlest = 0;

        if (file->kind != kind)
            continue;
        if (!loads.count || loads.count < group->options->jobs) {
            array_push(&loads, (struct reader_load){0});
            array_push(&into->feeders, start_reader(group->options, kind));
        }
        for (size_t i = 1; i < loads.count; i++)
            idlest = loads.items[i].bytes < loads.items[idlest].bytes ? i : idlest;
        loads.items[idlest].bytes += 1 + (stat(file->path, &status) ? 0 : (uint64_t)status.st_size);
        loads.items[idlest].content |= file->content;
        command_add_path(&into->feeders.items[first + idlest].stages.items[0], file->path);
    }
    for (size_t i = 0; i < loads.count; i++) {
        if (!(loads.items[i].content & CONTENT_BRANCHES_AND_STACKS) || group->keeps_stacks)
            continue;
        command *unwind =
            add_binary_stage(&into->feeders.items[first + i], "unwind", group->binaries);
        if (!plan_uses_stacks(group->options))
            command_add(unwind, "--max-depth", "0");
        else if (group->options->format != OUTPUT_STREAM) /* preinline has no use for the rest. */
            command_add(unwind, "--max-recursion", "2");
    }
    array_deinit(&loads);
}

/* Makes one stream of the feeders' outputs. */
static struct pipeline merged(struct pipeline pipeline)
{
    if (pipeline.feeders.count != 1) {
        add_stage(&pipeline, "aggregate");
        return pipeline;
    }
    struct pipeline single = pipeline.feeders.items[0];
    array_deinit(&pipeline.feeders);
    return single;
}

static struct pipeline plan_reading(const struct input_group *group)
{
    struct pipeline pipeline = {0};

    for (enum input_kind kind = 0; kind < INPUT_KINDS; kind++)
        add_readers(&pipeline, group, kind);
    return merged(pipeline);
}

static struct pipeline plan_ranges(const struct input_group *group)
{
    struct pipeline pipeline = plan_reading(group);

    if (group->content & (CONTENT_IPS | CONTENT_STACKS))
        add_binary_stage(&pipeline, "ip2ranges", group->binaries);
    /* Contexts from timer samples are too thin to inline by. Their stacks still give targets. */
    if (group->content & CONTENT_STACKS)
        command_add(&array_last(&pipeline.stages), "--max-depth", "0");
    return pipeline;
}

static struct pipeline plan_profile(const struct input_group *group)
{
    struct pipeline pipeline = plan_ranges(group);

    /* With no content at all, symbolize says what is wrong. */
    if (group->content & CONTENT_ANY_SAMPLES || !group->content)
        add_binary_stage(&pipeline, "symbolize", group->binaries);
    return pipeline;
}

static bool has_samples_of(const struct input_file *file, const struct build *build)
{
    ARRAY_EACH(key, &build->keys)
        ARRAY_EACH(binary, &file->binaries)
            if (*binary == *key)
                return !(file->content & CONTENT_PROFILE);
    return false;
}

static command *add_matching(struct pipeline *pipeline, const struct plan_options *options)
{
    command *match = add_binary_stage(pipeline, "match", only(&options->new_binary));

    command_add(match, "--only-profile");
    return match;
}

static struct pipeline plan_build(const struct plan_options *options,
                                  const struct input_files *inputs, const struct build *build,
                                  bool by_lines)
{
    const char *path = build->path;
    struct input_group group = {options, .binaries = only(&path)};

    ARRAY_EACH(file, &inputs->files)
        if (has_samples_of(file, build))
            add_to_group(&group, file);
    struct pipeline pipeline = plan_profile(&group);
    if (by_lines)
        command_add(&array_last(&pipeline.stages), "--no-probes");
    command *match = add_matching(&pipeline, options);
    if (!build->is_new)
        command_add(match, "--old", build->path);
    array_deinit(&group.files);
    return pipeline;
}

/* Each build, and each input that is a profile already, is matched on its own. */
static struct pipeline plan_matched(const struct plan_options *options,
                                    const struct input_files *inputs, const struct build_list *list)
{
    struct pipeline pipeline = {0};

    ARRAY_EACH(build, &list->builds)
        array_push(&pipeline.feeders, plan_build(options, inputs, build, list->by_lines));
    ARRAY_EACH(file, &inputs->files) {
        struct input_group group = {.options = options};

        if (!(file->content & CONTENT_PROFILE))
            continue;
        add_to_group(&group, file);
        array_push(&pipeline.feeders, plan_reading(&group));
        add_matching(&array_last(&pipeline.feeders), options);
        array_deinit(&group.files);
    }
    return merged(pipeline);
}

static void add_emit(struct pipeline *pipeline, const struct plan_options *options)
{
    command *stage = add_stage(pipeline, "emit");

    if (options->format != OUTPUT_DEFAULT)
        command_add(stage, "-f", output_format_names[options->format]);
    if (options->gcc_release) {
        command_add(stage, "--gcc-version");
        array_push(stage, xasprintf("%u", (unsigned)options->gcc_release));
    }
    if (options->md5)
        command_add(stage, "--md5");
    if (options->compress)
        command_add(stage, "--compress");
    command_add(stage, "--advise");
}

static struct pipeline plan_layout(const struct input_group *all)
{
    struct pipeline pipeline = plan_ranges(all);
    command *stage = add_binary_stage(&pipeline, "layout", all->binaries);

    command_add(stage, "-f", output_format_names[all->options->format]);
    if (all->options->symbol_order)
        command_add(stage, "--symbol-order", all->options->symbol_order);
    return pipeline;
}

static struct pipeline plan_addresses(struct input_group all, const struct build_list *list)
{
    cli_strings builds = {0};

    if (all.content & CONTENT_PROFILE)
        fail("-f addresses takes recordings and their streams, but an input is a profile already");
    if (all.options->new_binary) {
        ARRAY_EACH(build, &list->builds)
            array_push(&builds, build->path);
        all.binaries = builds;
    }
    /* unwind drops the stacks of a binary that it lacks, as a host may. */
    all.keeps_stacks = !all.binaries.count;
    struct pipeline pipeline = plan_reading(&all);
    if (!pipeline.feeders.count)
        add_stage(&pipeline, "aggregate");
    array_deinit(&builds);
    return pipeline;
}

static struct pipeline plan_compiler_profile(const struct input_group *all,
                                             const struct input_files *inputs,
                                             const struct build_list *list)
{
    const struct plan_options *options = all->options;
    struct pipeline pipeline =
        options->new_binary ? plan_matched(options, inputs, list) : plan_profile(all);

    if (options->no_stacks && all->content & CONTENT_CONTEXTS)
        add_stage(&pipeline, "flatten");
    else if (!plan_uses_stacks(options) && all->content & CONTENT_BRANCHES_AND_STACKS)
        command_add(add_stage(&pipeline, "flatten"), "--nest"); /* Only inlining is left to nest. */
    if (options->format == OUTPUT_STREAM) {
        add_stage(&pipeline, "aggregate");
        return pipeline;
    }
    if (plan_uses_stacks(options) &&
        all->content & (CONTENT_BRANCHES_AND_STACKS | CONTENT_CONTEXTS))
        add_binary_stage(&pipeline, "preinline",
                         options->new_binary ? only(&options->new_binary) : all->binaries);
    add_emit(&pipeline, options);
    return pipeline;
}

static void warn_of_mixed_scales(const struct input_files *inputs)
{
    bool branches = false, timer = false;

    ARRAY_EACH(file, &inputs->files) {
        bool has_branches = file->content & (CONTENT_BRANCHES | CONTENT_BRANCHES_AND_STACKS);

        branches |= !file->is_pipe && has_branches;
        timer |= !has_branches && file->content & (CONTENT_IPS | CONTENT_STACKS);
    }
    if (branches && timer)
        remark("only some recordings have branches, so their counts differ in scale; to weigh "
               "them, convert each kind with -f stream and merge with aggregate --normalize");
}

struct pipeline plan_pipeline(const struct plan_options *options, const struct input_files *inputs,
                              const struct build_list *builds)
{
    struct input_group all = {options, .binaries = options->binaries};
    struct pipeline pipeline;

    ARRAY_EACH(file, &inputs->files)
        add_to_group(&all, file);
    warn_of_mixed_scales(inputs);
    if (options->format >= OUTPUT_BOLT)
        pipeline = plan_layout(&all);
    else if (options->format == OUTPUT_ADDRESSES)
        pipeline = plan_addresses(all, builds);
    else
        pipeline = plan_compiler_profile(&all, inputs, builds);
    if (options->output)
        command_add(&array_last(&pipeline.stages), "-o", options->output);
    array_deinit(&all.files);
    return pipeline;
}
