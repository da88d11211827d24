/* GCC's AutoFDO files, for -fauto-profile. Errors fail the program. */
#ifndef COMMON_FORMAT_GCC_H
#define COMMON_FORMAT_GCC_H

#include "common/base/output.h"
#include "common/profile/profile.h"
#include "common/stream/sink.h"

/* Each release of GCC accepts one version of the file, and reads it in its own way. */
enum gcc_release {
    GCC_OLDEST = 9,
    GCC_UNPADDED_STRINGS = 12, /* File version 2. */
    GCC_DISCRIMINATORS = 13,
    GCC_SUMMARY = 16, /* File version 3. Names may hold dots, and discriminators have fields. */
    GCC_DEFAULT = 12,
    GCC_NEWEST_POSSIBLE = 99,
};

/* The flag gcc-N says which release built the profiled code. */
#define GCC_RELEASE_FLAG "gcc-"
/* That N, or 0 for any other record. */
unsigned gcc_release_of(const struct record *record);

bool gcc_recognizes(struct input *input);
/* A clone gets the name of its function. */
void gcc_read(struct input *input, const struct record_sink *sink);

/* The profile must come from gcc_fit, for the same release. */
void gcc_write(const struct profile *profile, unsigned release, struct output *output);

/* By a top-level function profile's id: a number from 1, in the order in which the functions are
 * likely to run first. The caller frees them. */
NEVER_NULL uint64_t *gcc_first_runs(const struct profile *profile);

/* What gcc_fit had to change. */
struct gcc_losses {
    size_t locations;  /* Left out, as their discriminators are too large. */
    unsigned halvings; /* Of all counts. */
};

/* Fills the empty profile `out` with the samples of `in` as that release would look them up, and
 * finalizes it. `in` must be finalized and line-based, with plain names and offsets below 65536. */
struct gcc_losses gcc_fit(struct profile *out, const struct profile *in, unsigned release);

/* Without the suffixes of clones and parts, which are made after the profile is applied. */
struct text gcc_original_name(struct text name);

#endif
