/* Reads the old profile, and carries over what the stream says beside it. */
#ifndef FILTERS_MATCH_READ_INPUT_H
#define FILTERS_MATCH_READ_INPUT_H

#include "common/base/cli.h"
#include "common/profile/records.h"
#include "filters/match/function_map.h"

struct match_input {
    struct profile profile;
    ARRAY(struct record) sources; /* Held back, since functions move and change their names. */
};

/* Reads streams and compilers' files, and passes all other records on to the writer, which may be
 * NULL. Fails if they are all there is, and a stage is missing. `only_profile` leaves out the
 * records of binaries that were not symbolized. */
void read_input(struct match_input *input, struct keys *keys, const struct cli *cli,
                struct writer *writer, bool only_profile);
void match_input_deinit(struct match_input *input);

void write_sources(const struct match_input *input, struct function_map *map,
                   struct writer *writer);

#endif
