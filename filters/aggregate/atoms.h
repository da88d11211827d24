/* Key fields as small numbers, so that a key is short and compares quickly. */
#ifndef FILTERS_AGGREGATE_ATOMS_H
#define FILTERS_AGGREGATE_ATOMS_H

#include "common/base/buffer.h"
#include "common/base/table.h"
#include "common/stream/record.h"

/* Atoms are numbered separately in each class. */
enum atom_class {
    ATOM_NUMBER,
    ATOM_ADDRESS,
    ATOM_LOCATION,
    ATOM_NAME,
    ATOM_LABEL,
    ATOM_CONTEXT, /* 0 is the empty one; the others are ids plus one. */
    ATOM_SAMPLE,  /* The three key fields of a sample, as one text. */
    ATOM_CLASSES
};

struct atoms {
    struct keys *keys; /* Borrowed. */
    bool expand;
    struct table values[ATOM_LOCATION + 1]; /* Of the classes that are plain numbers. */
    struct {
        uint64_t value;
        uint32_t atom_plus_one;
    } recent[ATOM_LOCATION + 1][256]; /* A cache in front of those tables. */
    ARRAY(struct text) samples;
    struct index sample_index;
    struct arena arena;
    struct buffer scratch;
    uint32_t *ranks[ATOM_CLASSES]; /* By atom, after atoms_rank. */
};

void atoms_init(struct atoms *atoms, struct keys *keys, bool expand);
void atoms_deinit(struct atoms *atoms);

enum atom_class atom_class_of(const struct field_schema *field);
uint32_t atom_of(struct atoms *atoms, const struct record *record,
                 const struct field_schema *field);

/* Orders each class as sort(1) would in the C locale; spelled-out contexts go frame by frame.
 * No atom may be made afterwards. */
void atoms_rank(struct atoms *atoms);
void atom_spell(struct buffer *out, const struct atoms *atoms, enum atom_class class,
                uint32_t atom);

static inline uint32_t atom_of_context(const struct context *context)
{
    return context ? context->id + 1 : 0;
}

static inline const struct context *atom_context(const struct atoms *atoms, uint32_t atom)
{
    return atom ? atoms->keys->contexts.items[atom - 1] : NULL;
}

#endif
