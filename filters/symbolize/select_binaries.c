#include "filters/symbolize/select_binaries.h"

#include "common/base/count.h"
#include "common/code/source.h"
#include "common/probes/probes.h"
#include "common/profile/profile.h"
#include "filters/symbolize/preflight.h"

/* A binary with less of the recording than this is left out without a word of its own. */
static const double NOTABLE_SHARE = 0.1;

static const struct recorded_binary *file_of(struct address_counts *input,
                                             const struct binary_counts *recorded)
{
    return binary_set_recorded(input->files, label_text(recorded->key));
}

static void read_probe_index(void *binary)
{
    binary_has_probes(binary);
}

static const char *problem_of(const struct recorded_binary *file)
{
    if (file->mapping.binary)
        return binary_is_go(file->mapping.binary) ? GO_ADVICE
                                                  : "no debug information; build with -g";
    return file->problem ?: "the stream does not give its path";
}

static void leave_out(struct address_counts *input, struct binary_counts *recorded)
{
    const struct recorded_binary *file = file_of(input, recorded);
    double share = count_share(recorded->ranges, input->all_ranges);
    const char *problem = problem_of(file);

    recorded->mapping = (struct binary_mapping){0};
    recorded->unreadable = file->unreadable;
    if (file->unreadable && (recorded->ranges || recorded->samples))
        remark("%s is left out, as it cannot be read: %s", address_counts_path(input, recorded),
               problem);
    else if (share >= NOTABLE_SHARE)
        remark("%s is left out, with %.0f%% of the ranges: %s",
               address_counts_path(input, recorded), 100 * share, problem);
}

static void select_found(struct address_counts *input, bool probes_allowed)
{
    TABLE_EACH(struct binary_counts, recorded, &input->binaries) {
        struct binary *binary = recorded->mapping.binary;

        if (!binary ||
            (probes_allowed && !binary_set_try(input->files, binary, read_probe_index, binary)))
            leave_out(input, recorded);
    }
}

static void keep_readable(struct address_counts *input, const struct keys *keys,
                          struct preflight_needs needs)
{
    bool sampled = false;

    preflight_binaries(input, keys, needs);
    TABLE_EACH(struct binary_counts, recorded, &input->binaries) {
        if (recorded->mapping.binary && file_of(input, recorded)->unreadable)
            leave_out(input, recorded);
        sampled |= recorded->mapping.binary && recorded->ranges;
    }
    if (!sampled)
        fail("no sampled binary was found with its debug information; %s",
             address_counts_describe(input));
}

static bool is_users_file(const char *path)
{
    return path[0] != '[' && strncmp(path, "/tmp/perf-", 10) != 0 &&
           strncmp(path, "bpf_", 4) != 0 && !strstr(path, ".ko");
}

/* The kernel, generated code and libraries without debug information are not the user's to build.
 * A file that has gone, changed or cannot be read may well be. */
static void refuse_mostly_missing(struct address_counts *input)
{
    const struct binary_counts *heaviest = NULL;
    uint64_t missing = 0, used = 0;
    bool by_samples = false;

    TABLE_EACH(struct binary_counts, recorded, &input->binaries)
        by_samples |= recorded->samples && is_users_file(address_counts_path(input, recorded));
    TABLE_EACH(struct binary_counts, recorded, &input->binaries) {
        const char *path = address_counts_path(input, recorded);
        uint64_t weight = by_samples ? recorded->samples : recorded->ranges;

        if (recorded->mapping.binary) {
            used = count_add(used, weight);
        } else if (!file_of(input, recorded)->mapping.binary && is_users_file(path)) {
            missing = count_add(missing, weight);
            heaviest = !heaviest || recorded->samples > heaviest->samples ? recorded : heaviest;
        }
    }
    if (missing > used)
        fail("%.0f%% of the samples would be lost for want of %s: %s; give the recorded file with "
             "-b or --debug-path, or accept the loss with --allow-missing",
             100 * count_share(missing, count_add(missing, used)),
             address_counts_path(input, heaviest), problem_of(file_of(input, heaviest)));
}

static unsigned kind_of(struct binary *binary, bool probes_allowed)
{
    return (probes_allowed && binary_has_probes(binary) ? PROFILE_PROBES : 0) |
           (binary_is_flow_sensitive(binary) ? PROFILE_FLOW_SENSITIVE : 0);
}

/* One profile has one kind of location, and the heaviest binary decides which. One that was built
 * for a special kind goes first, as the others may be the system's libraries. */
static unsigned agree_on_kind(struct address_counts *input, bool probes_allowed)
{
    const struct binary *heaviest = NULL;
    unsigned kind = 0;

    TABLE_EACH(struct binary_counts, recorded, &input->binaries) {
        struct binary *binary = recorded->mapping.binary;

        if (binary &&
            (!heaviest || (!kind && recorded->ranges && kind_of(binary, probes_allowed)))) {
            heaviest = binary;
            kind = kind_of(binary, probes_allowed);
        }
    }
    TABLE_EACH(struct binary_counts, recorded, &input->binaries) {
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

unsigned select_binaries(struct address_counts *input, const struct keys *keys,
                         struct selection selection)
{
    bool probes_allowed = selection.probes_allowed;

    address_counts_select(input);
    if (!input->files->searches) {
        TABLE_EACH(struct binary_counts, recorded, &input->binaries)
            if (recorded->mapping.binary)
                binary_require_debug_info(recorded->mapping.binary);
        return agree_on_kind(input, probes_allowed);
    }
    select_found(input, probes_allowed);

    unsigned kind = agree_on_kind(input, probes_allowed);

    keep_readable(input, keys,
                  (struct preflight_needs){kind & PROFILE_PROBES, selection.lists_symbols});
    if (!selection.allows_missing)
        refuse_mostly_missing(input);
    return kind;
}
