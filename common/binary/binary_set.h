/* Ties the binaries that a stream names to files: by build-id; where the recording has none, by
 * path and then by unique base name.
 *
 *     binary_set_init(&set, paths.items, paths.count);
 *     binary_set_declare(&set, key, path);            for each "binary" record
 *     struct binary *binary = binary_set_find(&set, key);
 *     binary_set_check(&set);                         after the last record
 */
#ifndef COMMON_BINARY_BINARY_SET_H
#define COMMON_BINARY_BINARY_SET_H

#include "common/base/index.h"
#include "common/binary/binary.h"

struct recorded_binary {
    char *key, *path; /* Owned. The path is NULL until declared. */
    bool resolved;
    struct binary *binary; /* NULL if it is none of ours. */
    char *problem;         /* Owned: why a search found no file, or NULL. */
};

struct binary_set {
    ARRAY(struct binary *) binaries; /* Owned: those given, or those found so far. */
    bool searches;                   /* None were given. */
    ARRAY(struct recorded_binary) recorded;
    struct index index;
};

/* Opens the files given with -b. With none, each binary is sought at its recorded path. */
void binary_set_init(struct binary_set *set, const char *const *paths, size_t count);
void binary_set_deinit(struct binary_set *set);

/* A key is a build-id in hexadecimal or, for a binary without one, its path. */
void binary_set_declare(struct binary_set *set, struct text key, struct text path);

/* The file for a key, or NULL. One hash look-up after the first call, whose answer is final. Two
 * keys may share a file. */
struct binary *binary_set_find(struct binary_set *set, struct text key);

/* What is known of a key, for messages. Valid until the set meets a new key. */
const struct recorded_binary *binary_set_recorded(struct binary_set *set, struct text key);

/* Fails, naming both build-ids, if a given file matches nothing while a binary of its name was
 * recorded: it has been rebuilt. */
void binary_set_check(struct binary_set *set);

#endif
