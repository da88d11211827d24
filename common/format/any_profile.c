#include "common/format/any_profile.h"

#include "common/format/load.h"
#include "common/instrprof/records.h"
#include "common/profile/records.h"

struct loader {
    struct any_profile *profile;
    struct writer *others;
    bool has_addresses;
};

static void take(const struct record_sink *sink, const struct record *record)
{
    struct loader *loader = sink->state;

    if (profile_take(&loader->profile->samples, sink->reader, record) ||
        instrprof_take(&loader->profile->instrprof, sink->reader, record))
        return;
    sampling_take(&loader->profile->sampling, record);
    loader->has_addresses |= record_holds_addresses(record->type);
    if (loader->others)
        writer_put(loader->others, record);
}

static bool is_standard_input(char *path)
{
    return strcmp(path, "-") == 0;
}

static void load(struct any_profile *profile, struct keys *keys, char *path, bool fragment,
                 struct writer *others)
{
    struct loader loader = {.profile = profile, .others = others};

    profile->name = is_standard_input(path) ? "stdin" : path;
    profile->sampling = (struct sampling){0};
    instrprof_init(&profile->instrprof, keys);
    profile_init(&profile->samples, keys);
    load_records(&path, 1, fragment, (struct record_sink){keys, take, .state = &loader});
    instrprof_finalize(&profile->instrprof);
    profile->is_instrumented = profile->instrprof.functions.count;
    if (profile->is_instrumented && profile->samples.functions.count)
        fail("%s: this holds both a sample profile and an instrumentation profile; give each in a "
             "file of its own",
             profile->name);
    if (!profile->is_instrumented && !profile->samples.functions.count)
        fail("%s: %s", profile->name,
             loader.has_addresses
                 ? "this holds addresses and no profile; run symbolize -b BINARY on it first"
                 : "the profile holds no function; check the run or the stage that made it");
}

void any_profile_load_pair(struct any_profile pair[2], struct keys *keys, char *const paths[2],
                           bool fragment, struct writer *others)
{
    if (is_standard_input(paths[0]) && is_standard_input(paths[1]))
        fail_usage("only one of the two profiles can be standard input");
    load(&pair[0], keys, paths[0], fragment, others);
    load(&pair[1], keys, paths[1], fragment, NULL);
    /* Only now, since the order of names depends on which have text. */
    profile_finalize(&pair[0].samples);
    profile_finalize(&pair[1].samples);
}

void any_profile_deinit(struct any_profile *profile)
{
    instrprof_deinit(&profile->instrprof);
    profile_deinit(&profile->samples);
    sampling_deinit(&profile->sampling);
}
