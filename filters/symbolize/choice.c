#include "filters/symbolize/choice.h"

#include "common/base/count.h"
#include "common/binary/probes.h"
#include "common/binary/source.h"
#include "common/profile/profile.h"
#include "filters/symbolize/trial.h"

enum { BINARIES_LISTED = 3 };

/* A binary with less of the recording than this is left out without a word of its own. */
static const double NOTABLE_SHARE = 0.1;

static int compare_heaviest_first(const void *left, const void *right)
{
    const struct recorded *a = left, *b = right;

    if (a->ranges != b->ranges)
        return COMPARE(b->ranges, a->ranges);
    return a->samples != b->samples ? COMPARE(b->samples, a->samples)
                                    : strcmp(a->key->text, b->key->text);
}

static const struct recorded_binary *file_of(struct intake *intake, const struct recorded *recorded)
{
    return binary_set_recorded(intake->files, label_text(recorded->key));
}

static const char *path_of(struct intake *intake, const struct recorded *recorded)
{
    const struct recorded_binary *file = file_of(intake, recorded);

    return file->path ? file->path : file->key;
}

/* The caller frees the result. */
static char *describe_samples(struct intake *intake)
{
    struct buffer text = {0};
    uint64_t samples = 0, ranges = intake->all_ranges;
    size_t listed = 0;

    TABLE_EACH(struct recorded, recorded, &intake->binaries)
        samples = count_add(samples, recorded->samples);
    TABLE_EACH(struct recorded, recorded, &intake->binaries) {
        double share = ranges ? count_share(recorded->ranges, ranges)
                              : count_share(recorded->samples, samples);

        if (share > 0 && listed++ < BINARIES_LISTED)
            buffer_printf(&text, "%s %s (%.0f%%)", listed == 1 ? "the samples are in" : ",",
                          path_of(intake, recorded), 100 * share);
    }
    buffer_add_string(&text, listed ? "; give the right file with -b"
                                    : "the input holds none at all; record for longer");
    buffer_add_char(&text, '\0');
    return text.data;
}

static bool is_sampled(const struct intake *intake, const struct binary *binary)
{
    TABLE_EACH(struct recorded, recorded, &intake->binaries)
        if (recorded->placement.binary == binary && recorded->ranges)
            return true;
    return false;
}

static void place_given(struct intake *intake)
{
    size_t sampled = 0;

    binary_set_check(intake->files);
    TABLE_EACH(struct recorded, recorded, &intake->binaries) {
        recorded->placement = file_of(intake, recorded)->placement;
        if (recorded->placement.binary) {
            binary_require_debug_info(recorded->placement.binary);
            refuse_unprocessed(recorded, recorded->placement.binary);
        }
    }
    ARRAY_EACH(binary, &intake->files->binaries)
        sampled += is_sampled(intake, *binary);
    if (!sampled)
        fail("%s: no samples in this binary%s; %s", intake->files->binaries.items[0]->path,
             intake->files->binaries.count > 1 ? " or the others given" : "",
             describe_samples(intake));
    ARRAY_EACH(binary, &intake->files->binaries)
        if (!is_sampled(intake, *binary))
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

static void leave_out(struct intake *intake, struct recorded *recorded)
{
    const struct recorded_binary *file = file_of(intake, recorded);
    double share = count_share(recorded->ranges, intake->all_ranges);
    const char *problem = file->placement.binary ? "no debug information; build with -g"
                          : file->problem        ? file->problem
                                                 : "the stream does not give its path";

    recorded->placement = (struct placement){0};
    recorded->unreadable = file->unreadable;
    if (file->unreadable && (recorded->ranges || recorded->samples))
        remark("%s is left out, as it cannot be read: %s", path_of(intake, recorded), problem);
    else if (share >= NOTABLE_SHARE)
        remark("%s is left out, with %.0f%% of the ranges: %s", path_of(intake, recorded),
               100 * share, problem);
}

static void place_found(struct intake *intake, bool probes_allowed)
{
    TABLE_EACH(struct recorded, recorded, &intake->binaries) {
        recorded->placement = file_of(intake, recorded)->placement;
        if (is_usable(intake->files, recorded->placement.binary, probes_allowed))
            refuse_unprocessed(recorded, recorded->placement.binary);
        else
            leave_out(intake, recorded);
    }
}

static void keep_readable(struct intake *intake, const struct keys *keys, struct needs needs)
{
    bool sampled = false;

    try_out_binaries(intake, keys, needs);
    TABLE_EACH(struct recorded, recorded, &intake->binaries) {
        if (recorded->placement.binary && file_of(intake, recorded)->unreadable)
            leave_out(intake, recorded);
        sampled |= recorded->placement.binary && recorded->ranges;
    }
    if (!sampled)
        fail("no sampled binary was found with its debug information; %s",
             describe_samples(intake));
}

static unsigned kind_of(struct binary *binary, bool probes_allowed)
{
    return (probes_allowed && binary_has_probes(binary) ? PROFILE_PROBES : 0) |
           (binary_is_flow_sensitive(binary) ? PROFILE_FLOW_SENSITIVE : 0);
}

/* One profile has one kind of location, and the heaviest binary decides which. One that was built
 * for a special kind goes first, as the others may be the system's libraries. */
static unsigned agree_on_kind(struct intake *intake, bool probes_allowed)
{
    const struct binary *heaviest = NULL;
    unsigned kind = 0;

    TABLE_EACH(struct recorded, recorded, &intake->binaries) {
        struct binary *binary = recorded->placement.binary;

        if (binary &&
            (!heaviest || (!kind && recorded->ranges && kind_of(binary, probes_allowed)))) {
            heaviest = binary;
            kind = kind_of(binary, probes_allowed);
        }
    }
    TABLE_EACH(struct recorded, recorded, &intake->binaries) {
        struct binary *binary = recorded->placement.binary;

        if (!binary || kind_of(binary, probes_allowed) == kind)
            continue;

        const char *option = (kind ^ kind_of(binary, probes_allowed)) & PROFILE_PROBES
                                 ? "-fpseudo-probe-for-profiling"
                                 : "-enable-fs-discriminator";

        if (!intake->files->searches)
            fail("only one of %s and %s was built with %s; make a profile for each", heaviest->path,
                 binary->path, option);
        if (count_share(recorded->ranges, intake->all_ranges) >= NOTABLE_SHARE)
            remark("%s is left out: it differs from %s in %s", binary->path, heaviest->path,
                   option);
        recorded->placement = (struct placement){0};
    }
    return kind;
}

unsigned choose_binaries(struct intake *intake, const struct keys *keys, bool probes_allowed,
                         bool lists_symbols)
{
    table_sort(&intake->binaries, compare_heaviest_first);
    if (!intake->files->searches) {
        place_given(intake);
        return agree_on_kind(intake, probes_allowed);
    }
    place_found(intake, probes_allowed);

    unsigned kind = agree_on_kind(intake, probes_allowed);

    keep_readable(intake, keys, (struct needs){kind & PROFILE_PROBES, lists_symbols});
    return kind;
}
