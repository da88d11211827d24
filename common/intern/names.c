#include "common/base/hash.h"
#include "common/intern/keys.h"

#include <endian.h>
#include <inttypes.h>
#include <md5.h>
#include <stdio.h>

void keys_deinit(struct keys *keys)
{
    array_deinit(&keys->names);
    array_deinit(&keys->labels);
    array_deinit(&keys->contexts);
    index_deinit(&keys->names_by_text);
    index_deinit(&keys->names_by_guid);
    index_deinit(&keys->labels_by_text);
    index_deinit(&keys->contexts_by_hash);
    arena_deinit(&keys->arena);
}

uint64_t guid_of(struct text text)
{
    uint8_t digest[MD5_DIGEST_LENGTH];
    MD5_CTX md5;
    uint64_t guid;

    MD5Init(&md5);
    MD5Update(&md5, (const uint8_t *)text.data, text.size);
    MD5Final(digest, &md5);
    memcpy(&guid, digest, sizeof guid);
    return le64toh(guid);
}

bool looks_like_syntax(struct text text)
{
    return !text.size || text.data[0] == '#' || text_is(text, "-") || looks_like_hash(text);
}

static bool is_tame(struct text text)
{
    static const bool is_wild[256] = {[0 ... ' '] = 1, ['\\'] = 1, [','] = 1, [0x7f ... 0xff] = 1};
    bool wild = looks_like_syntax(text);

    for (size_t i = 0; i < text.size; i++)
        wild |= is_wild[(unsigned char)text.data[i]];
    return !wild;
}

static struct name *find_guid(const struct keys *keys, uint64_t guid)
{
    struct index_search search = index_search(&keys->names_by_guid, hash_word(0, guid));

    while (index_next(&search))
        if (keys->names.items[search.position]->guid == guid)
            return keys->names.items[search.position];
    return NULL;
}

static struct name *intern_guid(struct keys *keys, uint64_t guid)
{
    struct name *name = find_guid(keys, guid);

    if (name)
        return name;
    name = arena_alloc(&keys->arena, sizeof *name);
    *name = (struct name){.guid = guid, .id = (uint32_t)keys->names.count};
    index_add(&keys->names_by_guid, hash_word(0, guid), name->id);
    array_push(&keys->names, name);
    return name;
}

const struct name *name_find(const struct keys *keys, uint64_t guid)
{
    return find_guid(keys, guid);
}

const struct name *name_of_guid(struct keys *keys, uint64_t guid)
{
    return intern_guid(keys, guid);
}

static void give_text(struct keys *keys, struct name *name, struct text text)
{
    if (name->text)
        return;
    name->text = arena_copy(&keys->arena, text.data, text.size);
    name->size = (uint32_t)text.size;
    name->is_plain = is_tame(text);
}

const struct name *name_of(struct keys *keys, struct text text)
{
    uint64_t hash = hash_bytes(text.data, text.size);
    struct index_search search = index_search(&keys->names_by_text, hash);

    while (index_next(&search)) {
        const struct name *known = keys->names.items[search.position];

        name_prefetch(known);
        if (text_equal(name_text(known), text))
            return known;
    }
    struct name *name = intern_guid(keys, guid_of(text));
    give_text(keys, name, text);
    if (text_equal(name_text(name), text))
        index_add(&keys->names_by_text, hash, name->id);
    return name;
}

const struct name *name_of_both(struct keys *keys, struct text text, uint64_t guid)
{
    struct index_search search = index_search(&keys->names_by_guid, hash_word(0, guid));

    /* The slot arrives while the MD5 is worked out. */
    if (keys->names_by_guid.slots)
        index_prefetch(&search);
    if (guid_of(text) != guid)
        return NULL;
    struct name *name = intern_guid(keys, guid);
    give_text(keys, name, text);
    return name;
}

void names_prefetch(const struct keys *keys, const struct text *texts, size_t count)
{
    enum { AT_ONCE = 32 };
    struct index_search searches[AT_ONCE];

    for (size_t first = 0; keys->names_by_text.slots && first < count; first += AT_ONCE) {
        size_t size = MIN(count - first, AT_ONCE), found = 0;

        for (size_t i = 0; i < size; i++) {
            struct text text = texts[first + i];

            searches[i] = index_search(&keys->names_by_text, hash_bytes(text.data, text.size));
            index_prefetch(&searches[i]);
        }
        for (size_t i = 0; i < size; i++)
            if (index_next(&searches[i])) {
                __builtin_prefetch(&keys->names.items[searches[i].position]);
                searches[found++] = searches[i];
            }
        for (size_t i = 0; i < found; i++)
            name_prefetch(keys->names.items[searches[i].position]);
    }
}

void name_learn(struct keys *keys, struct text text)
{
    const struct name *name = name_of(keys, text);

    (void)name;
}

int name_compare(const struct name *a, const struct name *b)
{
    if (a == b)
        return 0;
    if (a->text && b->text)
        return text_compare(name_text(a), name_text(b));
    if (a->text || b->text)
        return a->text ? -1 : 1;
    return COMPARE(a->guid, b->guid);
}

int name_pointer_compare(const void *a, const void *b)
{
    return name_compare(*(const struct name *const *)a, *(const struct name *const *)b);
}

const char *name_shown(struct keys *keys, const struct name *name)
{
    char hashed[sizeof "md5:0123456789abcdef"];

    if (name->text)
        return name->text;
    snprintf(hashed, sizeof hashed, "md5:%016" PRIx64, name->guid);
    return label_of(keys, text_of(hashed))->text;
}

const struct label *label_of(struct keys *keys, struct text text)
{
    uint64_t hash = hash_bytes(text.data, text.size);
    struct index_search search = index_search(&keys->labels_by_text, hash);

    while (index_next(&search))
        if (text_equal(label_text(keys->labels.items[search.position]), text))
            return keys->labels.items[search.position];
    struct label *label = arena_alloc(&keys->arena, sizeof *label);
    *label = (struct label){.guid = guid_of(text),
                            .text = arena_copy(&keys->arena, text.data, text.size),
                            .size = (uint32_t)text.size,
                            .id = (uint32_t)keys->labels.count,
                            .is_plain = is_tame(text)};
    index_add(&keys->labels_by_text, hash, label->id);
    array_push(&keys->labels, label);
    return label;
}

bool is_build_id(struct text key)
{
    for (size_t i = 0; i < key.size; i++)
        if (hex_digit_value(key.data[i]) < 0)
            return false;
    return key.size >= 8 && key.size % 2 == 0;
}
