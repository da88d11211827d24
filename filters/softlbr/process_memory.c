#include "filters/softlbr/process_memory.h"

#include "common/base/hash.h"
#include "filters/softlbr/arch.h"
#include "filters/softlbr/clock.h"
#include "filters/softlbr/procfs.h"

#include <stdio.h>
#include <sys/stat.h>

#define TRUSTED_FOR (250 * MILLISECOND)
#define CHEAP_READ (400 * MICROSECOND)

/* How much of the budget may go to mappings that have changed, and to ones that show no sign. */
#define SHARE_IF_CHANGED 0.25
#define SHARE_OTHERWISE 0.05

static uint64_t hash_sizes(const struct buffer *status)
{
    static const char *const names[] = {"VmSize", "VmData", "VmStk", "VmExe", "VmLib"};
    uint64_t hash = 0;

    for (size_t i = 0; i < COUNT_OF(names); i++)
        hash = hash_word(hash, procfs_decimal_field(status, names[i]));
    return hash;
}

static bool is_due(const struct process_memory *memory, double budget)
{
    int64_t age = now() - memory->read_at;
    double earned = (double)age * budget, cost = (double)memory->read_cost;

    if (memory->is_outdated)
        return memory->read_cost < CHEAP_READ || cost < SHARE_IF_CHANGED * earned;
    return age > TRUSTED_FOR && cost < SHARE_OTHERWISE * earned;
}

static uint64_t hash_mapping(const struct process_mapping *mapping)
{
    const uint64_t parts[] = {mapping->start,
                              mapping->end,
                              mapping->offset,
                              mapping->major << 32 | mapping->minor,
                              mapping->inode,
                              mapping->writable << 1 | mapping->shared,
                              hash_bytes(mapping->path.data, mapping->path.size)};

    return hash_bytes(parts, sizeof parts) | 1;
}

/* What is known of a mapping stays for as long as that does. */
static void list_code(struct process_memory *memory, pid_t tid)
{
    __typeof__(memory->code) old = memory->code;
    size_t next_old = 0;

    memory->code = (__typeof__(old)){0};
    memory->code_hash = 0;
    ARRAY_EACH(mapping, &memory->maps.mappings) {
        if (!mapping->executable)
            continue;
        struct code_mapping code = {.start = mapping->start, .hash = hash_mapping(mapping)};
        while (next_old < old.count && old.items[next_old].start < code.start)
            next_old++;
        if (next_old < old.count && old.items[next_old].hash == code.hash)
            code = old.items[next_old];
        else
            code.build_id = build_id_read(tid, &memory->maps, mapping);
        code.mapping = mapping;
        array_push(&memory->code, code);
        memory->code_hash = hash_word(memory->code_hash, code.hash);
    }
    array_deinit(&old);
}

static bool contains(struct text text, const char *part)
{
    return memmem(text.data, text.size, part, strlen(part));
}

static bool has_library(const struct process_memory *memory, const char *name)
{
    ARRAY_EACH(code, &memory->code)
        if (contains(code->mapping->path, name))
            return true;
    return false;
}

/* A runtime that is linked statically shows only by the memory that it reserves. */
static bool has_leak_checker(const struct process_memory *memory)
{
    static const uint64_t reserved[] = LEAK_CHECKER_ADDRESSES;

    ARRAY_EACH(mapping, &memory->maps.mappings)
        for (size_t i = 0; i < COUNT_OF(reserved); i++)
            if (mapping->start == reserved[i] && !mapping->inode)
                return true;
    return has_library(memory, "/libasan.so") || has_library(memory, "/liblsan.so") ||
           has_library(memory, "/libclang_rt.asan");
}

static bool checks_leaks(const struct process_memory *memory, pid_t tid)
{
    struct buffer environment = {0};

    if (!has_leak_checker(memory))
        return false;
    procfs_read(&environment, "%d/environ", tid);
    bool is_off = contains(buffer_text(&environment), "detect_leaks=0") ||
                  contains(buffer_text(&environment), "detect_leaks=false");
    buffer_deinit(&environment);
    return !is_off;
}

static bool shares_clock(pid_t tid)
{
    struct stat ours, theirs;
    char path[64];

    snprintf(path, sizeof path, "/proc/%d/ns/time", tid);
    return stat("/proc/self/ns/time", &ours) != 0 ||
           (stat(path, &theirs) == 0 && ours.st_ino == theirs.st_ino);
}

static void study(struct process_memory *memory, pid_t tid)
{
    static uint64_t last_version;
    uint64_t old_hash = memory->code_hash;

    memory->version = ++last_version;
    list_code(memory, tid);
    memory->checks_leaks = checks_leaks(memory, tid);
    if (memory->code_hash == old_hash)
        return;
    memory->announced_in = 0;
    memory->is_foreign = false;
    memory->uses_glibc = has_library(memory, "/libc.so.6") || has_library(memory, "/libc-2.");
    memory->shares_clock = shares_clock(tid);
}

bool process_memory_update(struct process_memory *memory, pid_t tid, const struct buffer *status,
                           double budget)
{
    uint64_t sizes_hash = hash_sizes(status);

    memory->is_outdated |= sizes_hash != memory->sizes_hash;
    if (!is_due(memory, budget))
        return true;
    int64_t start = read_clock(CLOCK_THREAD_CPUTIME_ID);
    enum maps_change change = maps_refresh(&memory->maps, tid);
    if (change == MAPS_GONE)
        return false;
    memory->read_cost = read_clock(CLOCK_THREAD_CPUTIME_ID) - start;
    memory->read_at = now();
    memory->sizes_hash = sizes_hash;
    memory->is_outdated = false;
    if (change == MAPS_CHANGED)
        study(memory, tid);
    return true;
}

static int compare_with_code(const void *address, const void *code)
{
    const struct process_mapping *mapping = ((const struct code_mapping *)code)->mapping;

    return (*(const uint64_t *)address >= mapping->end) -
           (*(const uint64_t *)address < mapping->start);
}

struct code_mapping *process_memory_find_code(const struct process_memory *memory, uint64_t address)
{
    return memory->code.count ? bsearch(&address, memory->code.items, memory->code.count,
                                        sizeof *memory->code.items, compare_with_code)
                              : NULL;
}

void process_memory_deinit(struct process_memory *memory)
{
    maps_deinit(&memory->maps);
    array_deinit(&memory->code);
}
