/* The functions of a binary by name, with their outlines. Code is read only when it is asked for,
 * so a function that exists only inlined is unknown until one of its hosts has been read. */
#ifndef FILTERS_MATCH_CATALOGUE_H
#define FILTERS_MATCH_CATALOGUE_H

#include "common/code/cfg.h"
#include "common/code/source.h"
#include "common/probes/probes.h"
#include "filters/match/outline.h"

/* How the profile spells locations. */
struct notation {
    bool probes;
    bool has_discriminators;     /* GCC 12's profiles lack those of its binaries. */
    uint32_t discriminator_mask; /* The bits that come from the source, not from later passes. */
};

struct listing {
    struct outline outline;
    ARRAY(struct function *) hosts; /* Those whose symbol is this name, and are still unread. */
    struct function *function;      /* One of them, read or not; NULL if it is only inlined. */
    ARRAY(struct function *) lacking_flow; /* Those that added to it without their control flow. */
    bool defined, imported;
    struct function *source_host; /* With source_scope, tells the file. NULL if unknown. */
    const struct inline_scope *source_scope;
};

struct catalogue {
    struct binary *binary; /* Owned. */
    struct keys *keys;     /* Borrowed. */
    struct notation notation;
    bool detailed; /* Outlines need their opcodes, columns and control flow. */

    ARRAY(struct listing *) listings; /* By name id; NULL for unknown names. */
    bool *read, *has_flow;            /* By function number. */
    struct cfg_builder cfg_builder;
    struct block_id last_id;
    size_t lacking_first_lines; /* Functions read whose offsets are unknown. */
    size_t conditions;          /* Conditional branches, in what has been read. */
    bool has_discriminators;    /* Likewise. */
    struct arena arena;
};

/* Fails if the binary lacks the probes or the debug information that the notation needs. */
void catalogue_open(struct catalogue *catalogue, const char *path, struct keys *keys,
                    struct notation notation, bool detailed);
void catalogue_close(struct catalogue *catalogue);

/* Makes an empty one for a new name. It never moves. */
NEVER_NULL struct listing *catalogue_listing(struct catalogue *catalogue, const struct name *name);

/* Notes that the function has this name, which must not be empty. */
const struct name *catalogue_list(struct catalogue *catalogue, struct text name,
                                  struct function *function);

/* Lists the function as defined, with its checksum. */
struct listing *catalogue_listing_of_descriptor(struct catalogue *catalogue,
                                                const struct probe_descriptor *descriptor);

/* These read no code. */
bool catalogue_defines(const struct catalogue *catalogue, const struct name *name);
bool catalogue_imports(const struct catalogue *catalogue, const struct name *name);

/* The outline as far as it has been read, finalized; or NULL. */
struct outline *catalogue_outline_so_far(struct catalogue *catalogue, const struct name *name);

/* Reads the functions of that name. NULL if no code of it is known. The outline is finalized, but
 * reading other functions may add to it. */
struct outline *catalogue_outline(struct catalogue *catalogue, const struct name *name);

/* The same with its control flow, which is costly and which only an alignment needs. */
struct outline *catalogue_outline_with_flow(struct catalogue *catalogue, const struct name *name);

/* Adds the names from debug information, which for a few functions are not their symbols. */
void catalogue_add_debug_names(struct catalogue *catalogue);

/* Reads a further share of all code, and at least that many bytes, starting next to what has been
 * read: functions of one source file lie together. */
void catalogue_read_more(struct catalogue *catalogue, double share, uint64_t least);

#endif
