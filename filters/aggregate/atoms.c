#include "filters/aggregate/atoms.h"

#include "common/base/hash.h"
#include "common/stream/spell.h"
#include "filters/aggregate/text_sort.h"

struct value {
    uint64_t key;
};

void atoms_init(struct atoms *atoms, struct keys *keys, bool expand)
{
    *atoms = (struct atoms){.keys = keys, .expand = expand};
    for (size_t class = 0; class < COUNT_OF(atoms->values); class++)
        atoms->values[class] = TABLE_OF(struct value);
}

void atoms_deinit(struct atoms *atoms)
{
    for (size_t class = 0; class < COUNT_OF(atoms->values); class++)
        table_deinit(&atoms->values[class]);
    for (size_t class = 0; class < ATOM_CLASSES; class++)
        free(atoms->ranks[class]);
    array_deinit(&atoms->samples);
    index_deinit(&atoms->sample_index);
    arena_deinit(&atoms->arena);
    buffer_deinit(&atoms->scratch);
}

enum atom_class atom_class_of(const struct field_schema *field)
{
    switch (field->kind) {
    case FIELD_NUMBER:
        return ATOM_NUMBER;
    case FIELD_ADDRESS:
        return ATOM_ADDRESS;
    case FIELD_LOCATION:
        return ATOM_LOCATION;
    case FIELD_NAME:
        return ATOM_NAME;
    case FIELD_CONTEXT:
        return ATOM_CONTEXT;
    case FIELD_BINARIES:
        return ATOM_SAMPLE;
    default:
        return ATOM_LABEL;
    }
}

static uint32_t atom_of_value(struct atoms *atoms, enum atom_class class, uint64_t value)
{
    struct table *values = &atoms->values[class];
    __auto_type recent = &atoms->recent[class][(value ^ value >> 32) & 255];

    if (!recent->atom_plus_one || recent->value != value) {
        struct value *entry = table_insert(values, &value);

        recent->value = value;
        recent->atom_plus_one = (uint32_t)(entry - (struct value *)values->entries) + 1;
    }
    return recent->atom_plus_one - 1;
}

static uint32_t atom_of_sample(struct atoms *atoms, const struct record *record)
{
    atoms->scratch.size = 0;
    spell_sample(&atoms->scratch, record);
    struct text text = buffer_text(&atoms->scratch);
    uint64_t hash = hash_bytes(text.data, text.size);
    struct index_search search = index_search(&atoms->sample_index, hash);

    while (index_next(&search))
        if (text_equal(atoms->samples.items[search.position], text))
            return search.position;
    index_add(&atoms->sample_index, hash, atoms->samples.count);
    text.data = arena_copy(&atoms->arena, text.data, text.size);
    array_push(&atoms->samples, text);
    return (uint32_t)atoms->samples.count - 1;
}

uint32_t atom_of(struct atoms *atoms, const struct record *record, const struct field_schema *field)
{
    const void *member = (const char *)record + field->offset;
    enum atom_class class = atom_class_of(field);

    switch (class) {
    case ATOM_LOCATION:
        return atom_of_value(atoms, class, location_word(record->location));
    case ATOM_NAME:
        return (*(const struct name *const *)member)->id;
    case ATOM_CONTEXT:
        return atom_of_context(record->context);
    case ATOM_SAMPLE:
        return atom_of_sample(atoms, record);
    case ATOM_LABEL:
        /* The empty label is spelled "-", as is the same binary. */
        if (field->kind == FIELD_OTHER_BINARY && record->to_binary == record->binary)
            return label_of(atoms->keys, text_of(""))->id;
        return (*(const struct label *const *)member)->id;
    default:
        return atom_of_value(atoms, class, *(const uint64_t *)member);
    }
}

void atom_spell(struct buffer *out, const struct atoms *atoms, enum atom_class class, uint32_t atom)
{
    uint64_t value =
        class <= ATOM_LOCATION ? ((const struct value *)atoms->values[class].entries)[atom].key : 0;

    switch (class) {
    case ATOM_NUMBER:
        buffer_add_decimal(out, value);
        break;
    case ATOM_ADDRESS:
        buffer_add_hex(out, value, 1);
        break;
    case ATOM_LOCATION:
        spell_location(out, (struct location){(uint32_t)(value >> 32), (uint32_t)value});
        break;
    case ATOM_NAME:
        spell_name(out, atoms->keys->names.items[atom]);
        break;
    case ATOM_LABEL:
        spell_label(out, atoms->keys->labels.items[atom]);
        break;
    case ATOM_CONTEXT:
        spell_context(out, atom_context(atoms, atom), atoms->expand);
        break;
    default:
        buffer_add_text(out, atoms->samples.items[atom]);
    }
}

static size_t class_size(const struct atoms *atoms, enum atom_class class)
{
    switch (class) {
    case ATOM_NAME:
        return atoms->keys->names.count;
    case ATOM_LABEL:
        return atoms->keys->labels.count;
    case ATOM_CONTEXT:
        return atoms->keys->contexts.count + 1;
    case ATOM_SAMPLE:
        return atoms->samples.count;
    default:
        return atoms->values[class].count;
    }
}

/* Copies only what is not in memory as it is spelled. */
static struct text spelling_of(struct atoms *atoms, enum atom_class class, uint32_t atom,
                               struct arena *arena)
{
    if (class == ATOM_SAMPLE)
        return atoms->samples.items[atom];
    if (class == ATOM_NAME && atoms->keys->names.items[atom]->tame)
        return name_text(atoms->keys->names.items[atom]);
    atoms->scratch.size = 0;
    atom_spell(&atoms->scratch, atoms, class, atom);
    return (struct text){arena_copy(arena, atoms->scratch.data, atoms->scratch.size),
                         atoms->scratch.size};
}

static uint32_t *rank_by_spelling(struct atoms *atoms, enum atom_class class)
{
    size_t count = class_size(atoms, class);
    struct text *spellings = xcalloc(count, sizeof *spellings);
    struct arena arena = {0};

    for (uint32_t atom = 0; atom < count; atom++)
        spellings[atom] = spelling_of(atoms, class, atom, &arena);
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

void atoms_rank(struct atoms *atoms)
{
    for (size_t class = 0; class < COUNT_OF(atoms->values); class++)
        index_deinit(&atoms->values[class].index);
    for (size_t class = 0; class < ATOM_CLASSES; class++)
        atoms->ranks[class] = class == ATOM_CONTEXT && atoms->expand
                                  ? rank_by_frames(atoms->keys)
                                  : rank_by_spelling(atoms, class);
}
