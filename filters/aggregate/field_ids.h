/* Key fields as small numbers, so that a key is short and compares quickly. */
#ifndef FILTERS_AGGREGATE_FIELD_IDS_H
#define FILTERS_AGGREGATE_FIELD_IDS_H

#include "common/base/buffer.h"
#include "common/base/table.h"
#include "common/stream/record.h"

/* Field ids are numbered separately in each class. */
enum id_class {
    ID_NUMBER,
    ID_ADDRESS,
    ID_LOCATION,
    ID_NAME,
    ID_LABEL,
    ID_CONTEXT, /* 0 is the empty one; the others are ids plus one. */
    ID_SAMPLE,  /* The three key fields of a sample, as one text. */
    ID_CLASSES
};

struct field_ids {
    struct keys *keys; /* Borrowed. */
    bool expand;
    struct table values[ID_LOCATION + 1]; /* Of the classes that are plain numbers. */
    struct {
        uint64_t value;
        uint32_t id_plus_one;
    } recent[ID_LOCATION + 1][256]; /* A cache in front of those tables. */
    ARRAY(struct text) samples;
    struct index sample_index;
    struct arena arena;
    struct buffer scratch;
    uint32_t *ranks[ID_CLASSES]; /* By field id, after field_ids_rank. */
};

void field_ids_init(struct field_ids *ids, struct keys *keys, bool expand);
void field_ids_deinit(struct field_ids *ids);

enum id_class id_class_of(const struct field_schema *field);
uint32_t field_id_of(struct field_ids *ids, const struct record *record,
                     const struct field_schema *field);

/* Orders each class as sort(1) would in the C locale; spelled-out contexts go frame by frame.
 * No field id may be made afterwards. */
void field_ids_rank(struct field_ids *ids);
void field_id_print(struct buffer *out, const struct field_ids *ids, enum id_class class,
                    uint32_t id);

static inline uint32_t field_id_of_context(const struct context *context)
{
    return context ? context->id + 1 : 0;
}

static inline const struct context *field_id_context(const struct field_ids *ids, uint32_t id)
{
    return id ? ids->keys->contexts.items[id - 1] : NULL;
}

#endif
