/* Reads the old profile, and carries over what the stream says beside it. */
#ifndef FILTERS_MATCH_READ_INPUT_H
#define FILTERS_MATCH_READ_INPUT_H

#include "common/profile/records.h"
#include "filters/match/function_map.h"

struct match_input {
    struct profile profile;
    ARRAY(struct record) sources; /* Held back, since functions move and change their names. */
};

/* Passes on all other records. Fails if they are all there is, and a stage is missing. */
void read_input(struct match_input *input, struct keys *keys, struct reader *reader,
                struct writer *writer);
void match_input_deinit(struct match_input *input);

void write_sources(const struct match_input *input, struct function_map *map,
                   struct writer *writer);

#endif
