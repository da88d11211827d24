/* The files that samples fall in, numbered in order of appearance. */
#ifndef FILTERS_PERF2RANGES_BINARIES_H
#define FILTERS_PERF2RANGES_BINARIES_H

#include "common/base/buffer.h"
#include "common/base/index.h"
#include "common/perf_data/format.h"

enum {
    BINARY_UNKNOWN,  /* No mapping covers the address. */
    BINARY_ABSOLUTE, /* Text without mappings: addresses stay as they are. */
};

struct mapped_file {
    const char *path;
    const char *base_symbol;        /* For a kernel, what offsets count from; otherwise "". */
    struct perf_build_id mapped_id; /* From the mapping; part of the identity. */
    struct perf_build_id listed_id; /* From the recording's table, by path. */
    uint64_t samples;
};

struct binaries {
    ARRAY(struct mapped_file) all;
    struct index by_identity;
    struct arena names;
};

void binaries_init(struct binaries *binaries);
void binaries_deinit(struct binaries *binaries);

/* The binary's number. `id` may be NULL. */
uint32_t binaries_add(struct binaries *binaries, struct text path, const struct perf_build_id *id);
uint32_t binaries_add_kernel(struct binaries *binaries, struct text base_symbol,
                             const struct perf_build_id *id);

/* Gives a build-id to the mappings of `path`, past and future, that have none of their own. */
void binaries_list_id(struct binaries *binaries, struct text path, const struct perf_build_id *id);

const struct perf_build_id *binaries_id(const struct binaries *binaries, uint32_t number);

/* The size of the id in the ELF file. */
size_t build_id_true_size(const struct perf_build_id *id);

#endif
