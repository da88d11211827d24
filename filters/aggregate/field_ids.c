#include "filters/aggregate/field_ids.h"

#include "common/base/hash.h"
#include "common/stream/print.h"
#include "filters/aggregate/text_sort.h"

struct numbered_value {
    uint64_t key;
};

void field_ids_init(struct field_ids *ids, struct keys *keys, bool expand)
{
    *ids = (struct field_ids){.keys = keys, .expand = expand};
    for (size_t class = 0; class < COUNT_OF(ids->values); class++)
        ids->values[class] = TABLE_OF(struct numbered_value);
}

void field_ids_deinit(struct field_ids *ids)
{
    for (size_t class = 0; class < COUNT_OF(ids->values); class++)
        table_deinit(&ids->values[class]);
    for (size_t class = 0; class < ID_CLASSES; class++)
        free(ids->ranks[class]);
    array_deinit(&ids->samples);
    index_deinit(&ids->sample_index);
    arena_deinit(&ids->arena);
    buffer_deinit(&ids->scratch);
}

enum id_class id_class_of(const struct field_schema *field)
{
    switch (field->kind) {
    case FIELD_NUMBER:
        return ID_NUMBER;
    case FIELD_ADDRESS:
        return ID_ADDRESS;
    case FIELD_LOCATION:
        return ID_LOCATION;
    case FIELD_NAME:
        return ID_NAME;
    case FIELD_CONTEXT:
        return ID_CONTEXT;
    case FIELD_BINARIES:
        return ID_SAMPLE;
    default:
        return ID_LABEL;
    }
}

static uint32_t atom_of_value(struct field_ids *ids, enum id_class class, uint64_t value)
{
    struct table *values = &ids->values[class];
    __auto_type recent = &ids->recent[class][(value ^ value >> 32) & 255];

    if (!recent->id_plus_one || recent->value != value) {
        struct numbered_value *entry = table_insert(values, &value);

        recent->value = value;
        recent->id_plus_one = (uint32_t)(entry - (struct numbered_value *)values->entries) + 1;
    }
    return recent->id_plus_one - 1;
}

static uint32_t atom_of_sample(struct field_ids *ids, const struct record *record)
{
    ids->scratch.size = 0;
    print_sample(&ids->scratch, record);
    struct text text = buffer_text(&ids->scratch);
    uint64_t hash = hash_bytes(text.data, text.size);
    struct index_search search = index_search(&ids->sample_index, hash);

    while (index_next(&search))
        if (text_equal(ids->samples.items[search.position], text))
            return search.position;
    index_add(&ids->sample_index, hash, ids->samples.count);
    text.data = arena_copy(&ids->arena, text.data, text.size);
    array_push(&ids->samples, text);
    return (uint32_t)ids->samples.count - 1;
}

uint32_t field_id_of(struct field_ids *ids, const struct record *record,
                     const struct field_schema *field)
{
    const void *member = (const char *)record + field->offset;
    enum id_class class = id_class_of(field);

    switch (class) {
    case ID_LOCATION:
        return atom_of_value(ids, class, location_word(record->location));
    case ID_NAME:
        return (*(const struct name *const *)member)->id;
    case ID_CONTEXT:
        return field_id_of_context(record->context);
    case ID_SAMPLE:
        return atom_of_sample(ids, record);
    case ID_LABEL:
        /* The empty label is spelled "-", as is the same binary. */
        if (field->kind == FIELD_OTHER_BINARY && record->to_binary == record->binary)
            return label_of(ids->keys, text_of(""))->id;
        return (*(const struct label *const *)member)->id;
    default:
        return atom_of_value(ids, class, *(const uint64_t *)member);
    }
}

void field_id_print(struct buffer *out, const struct field_ids *ids, enum id_class class,
                    uint32_t id)
{
    uint64_t value = class <= ID_LOCATION
                         ? ((const struct numbered_value *)ids->values[class].entries)[id].key
                         : 0;

    switch (class) {
    case ID_NUMBER:
        buffer_add_decimal(out, value);
        break;
    case ID_ADDRESS:
        buffer_add_hex(out, value, 1);
        break;
    case ID_LOCATION:
        print_location(out, (struct location){(uint32_t)(value >> 32), (uint32_t)value});
        break;
    case ID_NAME:
        print_name(out, ids->keys->names.items[id]);
        break;
    case ID_LABEL:
        print_label(out, ids->keys->labels.items[id]);
        break;
    case ID_CONTEXT:
        print_context(out, field_id_context(ids, id), ids->expand);
        break;
    default:
        buffer_add_text(out, ids->samples.items[id]);
    }
}

static size_t class_size(const struct field_ids *ids, enum id_class class)
{
    switch (class) {
    case ID_NAME:
        return ids->keys->names.count;
    case ID_LABEL:
        return ids->keys->labels.count;
    case ID_CONTEXT:
        return ids->keys->contexts.count + 1;
    case ID_SAMPLE:
        return ids->samples.count;
    default:
        return ids->values[class].count;
    }
}

/* Copies only what is not in memory as it is spelled. */
static struct text spelling_of(struct field_ids *ids, enum id_class class, uint32_t id,
                               struct arena *arena)
{
    if (class == ID_SAMPLE)
        return ids->samples.items[id];
    if (class == ID_NAME && ids->keys->names.items[id]->is_plain)
        return name_text(ids->keys->names.items[id]);
    ids->scratch.size = 0;
    field_id_print(&ids->scratch, ids, class, id);
    return (struct text){arena_copy(arena, ids->scratch.data, ids->scratch.size),
                         ids->scratch.size};
}

static uint32_t *rank_by_spelling(struct field_ids *ids, enum id_class class)
{
    size_t count = class_size(ids, class);
    struct text *spellings = xcalloc(count, sizeof *spellings);
    struct arena arena = {0};

    for (uint32_t id = 0; id < count; id++)
        spellings[id] = spelling_of(ids, class, id, &arena);
    uint32_t *ranks = rank_texts(spellings, count);
    arena_deinit(&arena);
    free(spellings);
    return ranks;
}

static uint32_t *rank_by_frames(const struct keys *keys)
{
    uint32_t *by_id = context_ranks(keys);
    uint32_t *ranks = xcalloc(keys->contexts.count + 1, sizeof *ranks);

    memcpy(ranks + 1, by_id, keys->contexts.count * sizeof *ranks);
    free(by_id);
    return ranks;
}

void field_ids_rank(struct field_ids *ids)
{
    for (size_t class = 0; class < COUNT_OF(ids->values); class++)
        index_deinit(&ids->values[class].index);
    for (size_t class = 0; class < ID_CLASSES; class++)
        ids->ranks[class] = class == ID_CONTEXT && ids->expand ? rank_by_frames(ids->keys)
                                                               : rank_by_spelling(ids, class);
}
