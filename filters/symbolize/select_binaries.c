#include "filters/symbolize/select_binaries.h"

#include "common/base/count.h"
#include "common/code/source.h"
#include "common/probes/probes.h"
#include "common/profile/profile.h"
#include "filters/symbolize/preflight.h"

enum { BINARIES_LISTED = 3 };

/* A binary with less of the recording than this is left out without a word of its own. */
static const double NOTABLE_SHARE = 0.1;

static int compare_heaviest_first(const void *left, const void *right)
{
    const struct input_binary *a = left, *b = right;

    if (a->ranges != b->ranges)
        return COMPARE(b->ranges, a->ranges);
    return a->samples != b->samples ? COMPARE(b->samples, a->samples)
                                    : strcmp(a->key->text, b->key->text);
}

static const struct recorded_binary *file_of(struct address_input *input,
                                             const struct input_binary *recorded)
{
    return binary_set_recorded(input->files, label_text(recorded->key));
}

static const char *path_of(struct address_input *input, const struct input_binary *recorded)
{
    const struct recorded_binary *file = file_of(input, recorded);

    return file->path ? file->path : file->key;
}

/* The caller frees the result. */
static char *describe_samples(struct address_input *input)
{
    struct buffer text = {0};
    uint64_t samples = 0, ranges = input->all_ranges;
    size_t listed = 0;

    TABLE_EACH(struct input_binary, recorded, &input->binaries)
        samples = count_add(samples, recorded->samples);
    TABLE_EACH(struct input_binary, recorded, &input->binaries) {
        double share = ranges ? count_share(recorded->ranges, ranges)
                              : count_share(recorded->samples, samples);

        if (share > 0 && listed++ < BINARIES_LISTED)
            buffer_printf(&text, "%s %s (%.0f%%)", listed == 1 ? "the samples are in" : ",",
                          path_of(input, recorded), 100 * share);
    }
    buffer_add_string(&text, listed ? "; give the right file with -b"
                                    : "the input holds none at all; record for longer");
    buffer_add_char(&text, '\0');
    return text.data;
}

static bool is_sampled(const struct address_input *input, const struct binary *binary)
{
    TABLE_EACH(struct input_binary, recorded, &input->binaries)
        if (recorded->mapping.binary == binary && recorded->ranges)
            return true;
    return false;
}

static void select_given(struct address_input *input)
{
    size_t sampled = 0;

    binary_set_check(input->files);
    TABLE_EACH(struct input_binary, recorded, &input->binaries) {
        recorded->mapping = file_of(input, recorded)->mapping;
        if (recorded->mapping.binary) {
            binary_require_debug_info(recorded->mapping.binary);
            refuse_unprocessed(recorded, recorded->mapping.binary);
        }
    }
    ARRAY_EACH(binary, &input->files->binaries)
        sampled += is_sampled(input, *binary);
    if (!sampled)
        fail("%s: no samples in this binary%s; %s", input->files->binaries.items[0]->path,
             input->files->binaries.count > 1 ? " or the others given" : "",
             describe_samples(input));
    ARRAY_EACH(binary, &input->files->binaries)
        if (!is_sampled(input, *binary))
            remark("%s: no samples in this binary", (*binary)->path);
}

static void read_probe_index(void *binary)
{
    binary_has_probes(binary);
}

static bool is_usable(struct binary_set *files, struct binary *binary, bool probes_allowed)
{
    return binary && binary_set_has_debug_info(files, binary) &&
           (!probes_allowed || binary_set_try(files, binary, read_probe_index, binary));
}

static void leave_out(struct address_input *input, struct input_binary *recorded)
{
    const struct recorded_binary *file = file_of(input, recorded);
    double share = count_share(recorded->ranges, input->all_ranges);
    const char *problem = file->mapping.binary ? "no debug information; build with -g"
                          : file->problem      ? file->problem
                                               : "the stream does not give its path";

    recorded->mapping = (struct binary_mapping){0};
    recorded->unreadable = file->unreadable;
    if (file->unreadable && (recorded->ranges || recorded->samples))
        remark("%s is left out, as it cannot be read: %s", path_of(input, recorded), problem);
    else if (share >= NOTABLE_SHARE)
        remark("%s is left out, with %.0f%% of the ranges: %s", path_of(input, recorded),
               100 * share, problem);
}

static void select_found(struct address_input *input, bool probes_allowed)
{
    TABLE_EACH(struct input_binary, recorded, &input->binaries) {
        recorded->mapping = file_of(input, recorded)->mapping;
        if (is_usable(input->files, recorded->mapping.binary, probes_allowed))
            refuse_unprocessed(recorded, recorded->mapping.binary);
        else
            leave_out(input, recorded);
    }
}

static void keep_readable(struct address_input *input, const struct keys *keys,
                          struct preflight_needs needs)
{
    bool sampled = false;

    preflight_binaries(input, keys, needs);
    TABLE_EACH(struct input_binary, recorded, &input->binaries) {
        if (recorded->mapping.binary && file_of(input, recorded)->unreadable)
            leave_out(input, recorded);
        sampled |= recorded->mapping.binary && recorded->ranges;
    }
    if (!sampled)
        fail("no sampled binary was found with its debug information; %s", describe_samples(input));
}

static unsigned kind_of(struct binary *binary, bool probes_allowed)
{
    return (probes_allowed && binary_has_probes(binary) ? PROFILE_PROBES : 0) |
           (binary_is_flow_sensitive(binary) ? PROFILE_FLOW_SENSITIVE : 0);
}

/* One profile has one kind of location, and the heaviest binary decides which. One that was built
 * for a special kind goes first, as the others may be the system's libraries. */
static unsigned agree_on_kind(struct address_input *input, bool probes_allowed)
{
    const struct binary *heaviest = NULL;
    unsigned kind = 0;

    TABLE_EACH(struct input_binary, recorded, &input->binaries) {
        struct binary *binary = recorded->mapping.binary;

        if (binary &&
            (!heaviest || (!kind && recorded->ranges && kind_of(binary, probes_allowed)))) {
            heaviest = binary;
            kind = kind_of(binary, probes_allowed);
        }
    }
    TABLE_EACH(struct input_binary, recorded, &input->binaries) {
        struct binary *binary = recorded->mapping.binary;

        if (!binary || kind_of(binary, probes_allowed) == kind)
            continue;

        const char *option = (kind ^ kind_of(binary, probes_allowed)) & PROFILE_PROBES
                                 ? "-fpseudo-probe-for-profiling"
                                 : "-enable-fs-discriminator";

        if (!input->files->searches)
            fail("only one of %s and %s was built with %s; make a profile for each", heaviest->path,
                 binary->path, option);
        if (count_share(recorded->ranges, input->all_ranges) >= NOTABLE_SHARE)
            remark("%s is left out: it differs from %s in %s", binary->path, heaviest->path,
                   option);
        recorded->mapping = (struct binary_mapping){0};
    }
    return kind;
}

unsigned select_binaries(struct address_input *input, const struct keys *keys, bool probes_allowed,
                         bool lists_symbols)
{
    table_sort(&input->binaries, compare_heaviest_first);
    if (!input->files->searches) {
        select_given(input);
        return agree_on_kind(input, probes_allowed);
    }
    select_found(input, probes_allowed);

    unsigned kind = agree_on_kind(input, probes_allowed);

    keep_readable(input, keys, (struct preflight_needs){kind & PROFILE_PROBES, lists_symbols});
    return kind;
}
