/* Reads the old profile, and carries over what the stream says beside it. */
#ifndef FILTERS_MATCH_INTAKE_H
#define FILTERS_MATCH_INTAKE_H

#include "common/profile/records.h"
#include "filters/match/roster.h"

struct intake {
    struct profile profile;
    ARRAY(struct record) sources; /* Held back, since functions move and change their names. */
};

/* Passes on all other records. Fails if they are all there is, and a stage is missing. */
void intake_init(struct intake *intake, struct keys *keys, struct reader *reader,
                 struct writer *writer);
void intake_deinit(struct intake *intake);

void intake_write_sources(const struct intake *intake, struct roster *roster,
                          struct writer *writer);

#endif
