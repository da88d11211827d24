/* Ties the binaries that a stream names to files: by build-id; where the recording has none, by
 * path and then by unique base name.
 *
 *     binary_set_init(&set, paths.items, paths.count);
 *     binary_set_take(&set, record);                  for each record
 *     struct binary_mapping mapping = binary_set_map(&set, key);
 *     binary_set_check(&set);                         after the last record
 */
#ifndef COMMON_ADDRESSES_BINARY_SET_H
#define COMMON_ADDRESSES_BINARY_SET_H

#include "common/base/index.h"
#include "common/elf/binary.h"
#include "common/stream/record.h"

/* How the addresses that a stream gives for one key become link addresses. */
struct binary_mapping {
    struct binary *binary; /* NULL if it is none of ours. */
    bool linear;           /* They count from `base` rather than from the start of the file. */
    uint64_t base;
};

/* Both are false without a binary, and outside its executable segments. */
bool mapping_to_address(const struct binary_mapping *mapping, uint64_t recorded, uint64_t *address);
bool mapping_to_recorded(const struct binary_mapping *mapping, uint64_t address,
                         uint64_t *recorded);

struct recorded_binary {
    char *key;           /* Owned. */
    ARRAY(char *) paths; /* Owned. Hosts may keep one binary at different paths. */
    const char *path;    /* The least of them; NULL until one is declared. */
    bool resolved;
    struct binary_mapping mapping;
    char *problem;   /* Owned: why a search gave no file, or NULL. */
    bool unreadable; /* It found one, which is damaged or lacks a part. */
};

struct binary_set {
    ARRAY(struct binary *) binaries; /* Owned: those given, or those found so far. */
    bool searches;                   /* None were given. */
    ARRAY(struct recorded_binary) recorded;
    struct index index;
};

/* Opens the files given with -b. With none, each binary is sought at its recorded path, and then
 * by its build-id. */
void binary_set_init(struct binary_set *set, const char *const *paths, size_t count);
void binary_set_deinit(struct binary_set *set);

/* Indexes the given files' probes now. A filter has time for that while earlier stages work. */
void binary_set_index_probes(struct binary_set *set);

/* A key is a build-id in hexadecimal or, for a binary without one, its path. */
void binary_set_declare(struct binary_set *set, struct text key, struct text path);

/* Declares the binary of a `binary` record, and ignores other records. */
static inline void binary_set_take(struct binary_set *set, const struct record *record)
{
    if (record->type == RECORD_BINARY)
        binary_set_declare(set, label_text(record->binary), label_text(record->label));
}

/* False while the key's mapping depends on a path that has not been declared. */
bool binary_set_is_ready(struct binary_set *set, struct text key);

/* The file for a key, or NULL. One hash look-up after the first call. Two keys may share a file.
 * A file that was merely found counts only if its functions can be read. */
struct binary_mapping binary_set_map(struct binary_set *set, struct text key);

static inline struct binary *binary_set_find(struct binary_set *set, struct text key)
{
    return binary_set_map(set, key).binary;
}

/* Calls read(state), which reads from the binary. If that fails for a file that was merely found,
 * the program goes on: the result is false, and the binary's keys lose their mapping. */
bool binary_set_try(struct binary_set *set, struct binary *binary, void (*read)(void *state),
                    void *state);

/* As binary_set_map, but a file that was merely found counts only with debug information. Without
 * that, it is the system's rather than the user's. */
struct binary_mapping binary_set_map_own(struct binary_set *set, struct text key);

/* binary_has_debug_info, through binary_set_try. */
bool binary_set_has_debug_info(struct binary_set *set, struct binary *binary);

/* What is known of a key, for messages. Valid until the set meets a new key. */
const struct recorded_binary *binary_set_recorded(struct binary_set *set, struct text key);

/* Fails, naming both build-ids, if a given file matches nothing while a binary of its name was
 * recorded: it has been rebuilt. */
void binary_set_check(struct binary_set *set);

#endif
