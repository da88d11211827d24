/* Reads the stream: keeps the samples without branches that fell in our binaries, and passes on
 * everything else. */
#ifndef FILTERS_IP2RANGES_INTAKE_H
#define FILTERS_IP2RANGES_INTAKE_H

#include "common/binary/binary_set.h"
#include "common/stream/reader.h"
#include "common/stream/writer.h"

/* Stacks are merged into a tree from their outermost frames. A node follows its parent. */
struct stack_node {
    struct {
        struct place place;
        uint32_t parent;  /* Its position plus one, or 0. */
        uint32_t is_leaf; /* The place is where the sample fell, and not a return address. */
    } key;
    uint64_t samples; /* Of all the stacks that pass through it. */
};

struct intake {
    struct binary_set *files; /* Borrowed. */
    struct table nodes;       /* Of struct stack_node. */

    /* Without -b, a sample must wait until a `binary` record has told where its file is. */
    struct table declared;
    ARRAY(struct record) waiting;
    struct arena waiting_stacks;
};

void intake_read(struct intake *intake, struct binary_set *files, struct reader *reader,
                 struct writer *writer);
void intake_deinit(struct intake *intake);

/* Its binary is NULL unless the key's samples are ours to use. */
struct placement intake_placement(const struct intake *intake, const struct label *key);

#endif
