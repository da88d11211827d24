#include "common/addresses/binary_set.h"

#include "common/base/hash.h"
#include "common/base/input.h"
#include "common/code/source.h"
#include "common/elf/kernel.h"
#include "common/elf/search.h"
#include "common/intern/keys.h"
#include "common/probes/probes.h"

#include <unistd.h>

bool mapping_to_address(const struct binary_mapping *mapping, uint64_t recorded, uint64_t *address)
{
    if (!mapping->binary)
        return false;
    if (!mapping->linear)
        return binary_address_of_offset(mapping->binary, recorded, address);
    *address = mapping->base + recorded;
    return binary_code_at(mapping->binary, *address).size != 0;
}

bool mapping_to_recorded(const struct binary_mapping *mapping, uint64_t address, uint64_t *recorded)
{
    if (!mapping->binary || !binary_offset_of_address(mapping->binary, address, recorded))
        return false;
    if (mapping->linear)
        *recorded = address - mapping->base;
    return true;
}

static bool has_build_id(const struct binary *binary, const char *recorded)
{
    return build_id_matches(binary->build_id, recorded);
}

#define MEMFD_PREFIX "/memfd:"

static bool is_memfd(const char *path)
{
    return strncmp(path, MEMFD_PREFIX, strlen(MEMFD_PREFIX)) == 0;
}

/* A recording has the name of the file itself, never that of a symbolic link to it. */
static bool has_base_name(const struct binary *binary, const char *recorded_path)
{
    const char *path = recorded_path + (is_memfd(recorded_path) ? strlen(MEMFD_PREFIX) : 0);
    char *real = realpath(binary->path, NULL);
    bool same = strcmp(basename(binary->path), basename(path)) == 0 ||
                (real && strcmp(basename(real), basename(path)) == 0) ||
                kernel_has_name(binary, path);

    free(real);
    return same;
}

static bool has_id(const struct recorded_binary *recorded)
{
    return is_build_id(text_of(recorded->key));
}

static const char *path_of(const struct recorded_binary *recorded)
{
    return recorded->path && has_id(recorded) ? recorded->path : recorded->key;
}

static struct binary *opened_already(const struct binary_set *set, const struct binary *binary)
{
    ARRAY_EACH(other, &set->binaries)
        if (is_same_file((*other)->path, binary->path) ||
            (binary->build_id && has_build_id(*other, binary->build_id)))
            return *other;
    return NULL;
}

static struct binary *adopt(struct binary_set *set, struct binary *binary)
{
    struct binary *earlier = opened_already(set, binary);

    if (earlier) {
        binary_close(binary);
        return earlier;
    }
    array_push(&set->binaries, binary);
    return binary;
}

void binary_set_init(struct binary_set *set, const char *const *paths, size_t count)
{
    *set = (struct binary_set){.searches = count == 0};
    for (size_t i = 0; i < count; i++)
        adopt(set, binary_open(paths[i]));
}

void binary_set_index_probes(struct binary_set *set)
{
    ARRAY_EACH(binary, &set->binaries)
        binary_probe_descriptors(*binary);
}

void binary_set_deinit(struct binary_set *set)
{
    ARRAY_EACH(binary, &set->binaries)
        binary_close(*binary);
    ARRAY_EACH(recorded, &set->recorded) {
        free(recorded->key);
        ARRAY_EACH(path, &recorded->paths)
            free(*path);
        array_deinit(&recorded->paths);
        free(recorded->problem);
    }
    array_deinit(&set->binaries);
    array_deinit(&set->recorded);
    index_deinit(&set->index);
}

static struct recorded_binary *entry_for(struct binary_set *set, struct text key)
{
    uint64_t hash = hash_bytes(key.data, key.size);
    struct index_search search = index_search(&set->index, hash);

    while (index_next(&search))
        if (text_is(key, set->recorded.items[search.position].key))
            return &set->recorded.items[search.position];
    index_add(&set->index, hash, set->recorded.count);
    array_push(&set->recorded, (struct recorded_binary){.key = xstrndup(key.data, key.size)});
    return &array_last(&set->recorded);
}

/* Opens the file at a recorded path, if it is still the one that ran. */
static struct binary *open_recorded(struct binary_set *set, struct recorded_binary *recorded,
                                    const char *path)
{
    const char *problem = "not a file";
    struct binary *binary = path[0] == '[' ? NULL : binary_try_open(path, &problem);

    if (binary && (!has_id(recorded) || has_build_id(binary, recorded->key)))
        return adopt(set, binary);
    free(recorded->problem);
    if (!binary) {
        recorded->problem = xstrdup(problem);
        return NULL;
    }
    recorded->problem = xasprintf("it was rebuilt: its build-id is %s, but the recording's is %s",
                                  binary->build_id ? binary->build_id : "missing", recorded->key);
    binary_close(binary);
    return NULL;
}

static struct binary *open_by_build_id(struct binary_set *set,
                                       const struct recorded_binary *recorded)
{
    struct search search = {SEEK_CODE, recorded->key, .name = recorded->path};
    struct binary *binary = NULL;
    const char *problem;

    if (search_run(&search))
        binary = binary_try_open(search.found.path, &problem);
    elf_file_close(&search.found);
    free(search.mismatch);
    return binary ? adopt(set, binary) : NULL;
}

void binary_set_declare(struct binary_set *set, struct text key, struct text path)
{
    struct recorded_binary *recorded = entry_for(set, key);
    enum { MOST_PATHS = 64 }; /* Of those that do not exist here, which only serve messages. */

    ARRAY_EACH(known, &recorded->paths)
        if (text_is(path, *known))
            return;

    char *copy = xstrndup(path.data, path.size);

    if (!path.size || (recorded->paths.count >= MOST_PATHS && access(copy, R_OK) != 0)) {
        free(copy);
        return;
    }
    array_push(&recorded->paths, copy);
    if (!recorded->path || strcmp(copy, recorded->path) < 0)
        recorded->path = copy;
    recorded->resolved = false;
}

static struct binary *find_by_build_id(const struct binary_set *set, const char *key)
{
    ARRAY_EACH(binary, &set->binaries)
        if (has_build_id(*binary, key))
            return *binary;
    return NULL;
}

/* Whether the base name of `recorded` leads to the binary without doubt. */
static bool is_only_namesake(const struct binary_set *set, const struct recorded_binary *recorded,
                             const struct binary *binary)
{
    const struct recorded_binary *rival = NULL;

    ARRAY_EACH(other, &set->recorded) {
        if (other == recorded || has_id(other) || !has_base_name(binary, other->key))
            continue;
        if (is_same_file(other->key, binary->path))
            return false;
        rival = other;
    }
    if (rival)
        fail("%s: the recording has no build-ids, and this could be %s or %s; give the file at its "
             "recorded path, or keep one process with perf2ranges --pid",
             binary->path, rival->key, recorded->key);
    return true;
}

/* A memfd has whatever name its maker chose. It is taken for the one file given if nothing else can
 * be that file, and its samples must then fit the instructions. */
static struct binary *find_for_memfd(const struct binary_set *set,
                                     const struct recorded_binary *recorded)
{
    if (!is_memfd(recorded->key) || set->binaries.count != 1)
        return NULL;

    struct binary *given = set->binaries.items[0];

    ARRAY_EACH(other, &set->recorded)
        if (other != recorded &&
            (has_id(other) ? has_build_id(given, other->key)
                           : is_memfd(other->key) || has_base_name(given, other->key)))
            return NULL;
    return given;
}

static struct binary *find_by_path(const struct binary_set *set,
                                   const struct recorded_binary *recorded)
{
    struct binary *namesake = NULL;

    ARRAY_EACH(binary, &set->binaries)
        if (is_same_file((*binary)->path, recorded->key))
            return *binary;
    ARRAY_EACH(binary, &set->binaries) {
        if (!has_base_name(*binary, recorded->key) || !is_only_namesake(set, recorded, *binary))
            continue;
        if (namesake)
            fail("%s was recorded without a build-id, and could be %s or %s; give only one of them",
                 recorded->key, namesake->path, (*binary)->path);
        namesake = *binary;
    }
    return namesake ?: find_for_memfd(set, recorded);
}

/* Text without mappings holds run-time addresses, which only a non-PIE program shares. */
static struct binary_mapping map_absolute(const struct binary_set *set)
{
    if (set->searches || set->binaries.count != 1)
        fail("the recording does not say which files were mapped where; give exactly one -b, or "
             "print it again with perf script --show-mmap-events");
    return (struct binary_mapping){.binary = set->binaries.items[0], .linear = true};
}

static struct binary *find_unnamed(const struct binary_set *set)
{
    if (set->searches || set->binaries.count != 1)
        fail("the input does not name the binary that its addresses are in; give exactly one -b");
    return set->binaries.items[0];
}

static struct binary_mapping map_to(struct binary *binary, const struct recorded_binary *recorded)
{
    if (!binary || binary->kind == BINARY_PROGRAM)
        return (struct binary_mapping){.binary = binary};

    uint64_t base = kernel_base(binary, path_of(recorded));

    ARRAY_EACH(path, &recorded->paths)
        if (kernel_base(binary, *path) != base)
            fail("%s: its addresses count from different bases, as %s and as %s; convert those "
                 "recordings one by one",
                 binary->path, path_of(recorded), *path);
    return (struct binary_mapping){binary, .linear = true, base};
}

/* A kernel's path says where its addresses count from. */
bool binary_set_is_ready(struct binary_set *set, struct text key)
{
    const struct recorded_binary *recorded = entry_for(set, key);

    if (recorded->path || !has_id(recorded))
        return true;

    const struct binary *given = set->searches ? NULL : find_by_build_id(set, recorded->key);

    return !set->searches && (!given || given->kind != BINARY_KERNEL);
}

bool binary_set_try(struct binary_set *set, struct binary *binary, void (*read)(void *state),
                    void *state)
{
    if (!set->searches)
        read(state);
    else if (!binary->damage)
        binary->damage = attempt(read, state);
    return !binary->damage;
}

static void read_functions(void *binary)
{
    binary_functions(binary);
}

static void read_units(void *binary)
{
    binary_has_debug_info(binary);
}

bool binary_set_has_debug_info(struct binary_set *set, struct binary *binary)
{
    return binary_set_try(set, binary, read_units, binary) && binary_has_debug_info(binary);
}

struct binary_request {
    struct binary_set *set;
    struct recorded_binary *recorded;
};

static void seek(void *state)
{
    struct binary_set *set = ((struct binary_request *)state)->set;
    struct recorded_binary *recorded = ((struct binary_request *)state)->recorded;
    struct binary *binary = has_id(recorded) ? find_by_build_id(set, recorded->key) : NULL;

    if (!has_id(recorded))
        binary = open_recorded(set, recorded, recorded->key);
    for (size_t i = 0; !binary && has_id(recorded) && i < recorded->paths.count; i++)
        binary = open_recorded(set, recorded, recorded->paths.items[i]);
    if (!binary && has_id(recorded) && strcmp(path_of(recorded), "[vdso]") != 0)
        binary = open_by_build_id(set, recorded);
    recorded->mapping = map_to(binary, recorded);
    if (binary)
        binary_set_try(set, binary, read_functions, binary);
}

/* Takes over the message. */
static void mark_unreadable(struct recorded_binary *recorded, char *problem)
{
    free(recorded->problem);
    recorded->problem = problem;
    recorded->unreadable = true;
    recorded->mapping = (struct binary_mapping){0};
}

static void resolve(struct binary_set *set, struct recorded_binary *recorded)
{
    char *problem;

    recorded->resolved = true;
    recorded->unreadable = false;
    if (strcmp(recorded->key, ABSOLUTE_BINARY) == 0)
        recorded->mapping = map_absolute(set);
    else if (strcmp(recorded->key, UNNAMED_BINARY) == 0)
        recorded->mapping = map_to(find_unnamed(set), recorded);
    else if (!set->searches)
        recorded->mapping = map_to(has_id(recorded) ? find_by_build_id(set, recorded->key)
                                                    : find_by_path(set, recorded),
                                   recorded);
    else if ((problem = attempt(seek, &(struct binary_request){set, recorded})))
        mark_unreadable(recorded, problem);
}

const struct recorded_binary *binary_set_recorded(struct binary_set *set, struct text key)
{
    struct recorded_binary *recorded = entry_for(set, key);

    if (!recorded->resolved)
        resolve(set, recorded);
    if (recorded->mapping.binary && recorded->mapping.binary->damage)
        mark_unreadable(recorded, xstrdup(recorded->mapping.binary->damage));
    return recorded;
}

struct binary_mapping binary_set_map(struct binary_set *set, struct text key)
{
    return binary_set_recorded(set, key)->mapping;
}

struct binary_mapping binary_set_map_own(struct binary_set *set, struct text key)
{
    struct binary_mapping mapping = binary_set_map(set, key);

    if (mapping.binary && set->searches && !binary_set_has_debug_info(set, mapping.binary))
        mapping.binary = NULL;
    return mapping;
}

static void check_not_rebuilt(struct binary_set *set, const struct binary *binary)
{
    const struct recorded_binary *older = NULL;

    ARRAY_EACH(recorded, &set->recorded) {
        if (binary_set_find(set, text_of(recorded->key)) == binary)
            return;
        ARRAY_EACH(path, &recorded->paths)
            if (!recorded->mapping.binary && has_id(recorded) && has_base_name(binary, *path))
                older = recorded;
    }
    if (older)
        fail("%s: its build-id is %s, but the recording's %s has %s; give the very build that was "
             "recorded, or record this one",
             binary->path, binary->build_id ? binary->build_id : "missing", older->path,
             older->key);
}

void binary_set_check(struct binary_set *set)
{
    for (size_t i = 0; !set->searches && i < set->binaries.count; i++)
        check_not_rebuilt(set, set->binaries.items[i]);
}
