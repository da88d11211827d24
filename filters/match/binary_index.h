/* The functions of a binary by name, with their anchors. Code is read only when it is asked for,
 * so a function that exists only inlined is unknown until one of its hosts has been read. */
#ifndef FILTERS_MATCH_BINARY_INDEX_H
#define FILTERS_MATCH_BINARY_INDEX_H

#include "common/code/cfg.h"
#include "common/code/source.h"
#include "common/probes/probes.h"
#include "filters/match/anchors.h"

/* How the profile spells locations. */
struct location_kind {
    bool probes;
    bool has_discriminators;     /* GCC 12's profiles lack those of its binaries. */
    uint32_t discriminator_mask; /* The bits that come from the source, not from later passes. */
};

struct indexed_function {
    struct anchors anchors;
    ARRAY(struct function *) hosts; /* Those whose symbol is this name, and are still unread. */
    struct function *function;      /* One of them, read or not; NULL if it is only inlined. */
    ARRAY(struct function *) lacking_flow; /* Those that added to it without their control flow. */
    bool defined, imported;
    struct function *source_host; /* With source_scope, tells the file. NULL if unknown. */
    const struct inline_scope *source_scope;
};

/* A function that was read with its control flow, and where its scopes and blocks are numbered. */
struct flow_host {
    struct function *function;
    struct block_id base;
};

struct binary_index {
    struct binary *binary; /* Owned. */
    struct keys *keys;     /* Borrowed. */
    struct location_kind location_kind;
    bool detailed; /* Anchors need their opcodes, columns and control flow. */

    ARRAY(struct indexed_function *) functions; /* By name id; NULL for unknown names. */
    bool *read, *has_flow;                      /* By function number. */
    struct cfg_builder cfg_builder;
    struct block_id last_id;
    ARRAY(struct flow_host) flow_hosts; /* Ascending. */
    struct cfg loaded_cfg;
    uint32_t *loaded_classes;   /* Its equivalent blocks. */
    size_t lacking_first_lines; /* Functions read whose offsets are unknown. */
    size_t conditions;          /* Conditional branches, in what has been read. */
    bool has_discriminators;    /* Likewise. */
    struct arena arena;
};

/* Fails if the binary lacks the probes or the debug information that the kind of location needs. */
void binary_index_open(struct binary_index *index, const char *path, struct keys *keys,
                       struct location_kind location_kind, bool detailed);
void binary_index_close(struct binary_index *index);

/* Makes an empty one for a new name. It never moves. */
NEVER_NULL struct indexed_function *binary_index_function(struct binary_index *index,
                                                          const struct name *name);

/* Notes that the function has this name, which must not be empty. */
const struct name *binary_index_add(struct binary_index *index, struct text name,
                                    struct function *function);

/* Lists the function as defined, with its checksum. */
struct indexed_function *binary_index_add_descriptor(struct binary_index *index,
                                                     const struct probe_descriptor *descriptor);

/* These read no code. */
bool binary_index_defines(const struct binary_index *index, const struct name *name);
bool binary_index_imports(const struct binary_index *index, const struct name *name);

/* The anchors that have been read so far, finalized; or NULL. */
struct anchors *binary_index_anchors_so_far(struct binary_index *index, const struct name *name);

/* Reads the functions of that name. NULL if no code of it is known. The anchors are finalized, but
 * reading other functions may add to them. */
struct anchors *binary_index_anchors(struct binary_index *index, const struct name *name);

/* The same with its control flow, which is costly and which only an alignment needs. */
struct anchors *binary_index_anchors_with_flow(struct binary_index *index, const struct name *name);

/* For a block of any anchor. */
NEVER_NULL const struct flow_host *binary_index_host_of(const struct binary_index *index,
                                                        struct block_id block);

/* Makes loaded_cfg and loaded_classes this function's. */
void binary_index_load_flow(struct binary_index *index, struct function *function);

/* Adds the names from debug information, which for a few functions are not their symbols. */
void binary_index_add_debug_names(struct binary_index *index);

/* Reads a further share of all code, and at least that many bytes, starting next to what has been
 * read: functions of one source file lie together. */
void binary_index_read_more(struct binary_index *index, double share, uint64_t least);

#endif
