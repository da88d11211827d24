#include "common/elf/search.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <zlib.h>

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

cli_strings debug_paths;

/* perf keeps 20 bytes of a build-id, and before version 5.10 padded shorter ones with zeros. */
bool build_id_matches(const char *own, const char *recorded)
{
    enum { RECORDED_DIGITS = 40 };

    if (!own)
        return false;
    size_t own_size = strlen(own), given = strlen(recorded), common = MIN(own_size, given);
    return (own_size == given || given == RECORDED_DIGITS) && strncmp(own, recorded, common) == 0 &&
           strspn(recorded + common, "0") == given - common;
}

static bool is_same_build(const struct search *search, const struct elf_file *file)
{
    if (search->build_id)
        return build_id_matches(file->build_id, search->build_id);
    if (search->has_crc)
        return crc32_z(0, (const Bytef *)file->bytes.data, file->bytes.size) == search->crc;
    /* Packages and DWARF 5's supplementary files have nothing but their name. */
    return search->goal == SEEK_SHARED_DEBUG_INFO &&
           strcmp(basename(file->path), basename(search->name)) == 0;
}

static bool serves_goal(const struct search *search, const struct elf_file *file)
{
    if (search->goal == SEEK_CODE)
        return elf_file_has_code(file);
    return search->goal == SEEK_SHARED_DEBUG_INFO || elf_file_has_dwarf(file);
}

static bool try_path(struct search *search, const char *format, ...) PRINTF_LIKE(2);
static bool try_path(struct search *search, const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;

    va_start(arguments, format);
    int size = vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    if (size < 0 || size >= PATH_MAX || elf_file_open(&search->found, path) != NULL)
        return false;
    if (serves_goal(search, &search->found)) {
        if (is_same_build(search, &search->found))
            return true;
        if (!search->mismatch)
            search->mismatch = xstrdup(path);
    }
    elf_file_close(&search->found);
    return false;
}

/* GDB's layout, and that of perf's cache. */
static bool try_build_id(struct search *search, const char *directory)
{
    static const char *const endings[] = {".debug", "", "/debug", "/elf"};
    const char *id = search->build_id;

    for (size_t i = 0; id && strlen(id) > 2 && i < COUNT_OF(endings); i++)
        if (try_path(search, "%s/.build-id/%.2s/%s%s", directory, id, id + 2, endings[i]))
            return true;
    return false;
}

/* `home` is the directory of the file that refers to the wanted one. */
static bool try_directory(struct search *search, const char *directory, const char *home)
{
    const char *name = search->name;

    if (try_build_id(search, directory))
        return true;
    return name && (try_path(search, "%s/%s/%s", directory, name[0] == '/' ? "" : home, name) ||
                    try_path(search, "%s/%s", directory, basename(name)));
}

static bool try_nearby(struct search *search, const char *home)
{
    if (!search->name || !search->beside)
        return false;
    if (search->name[0] == '/')
        return try_path(search, "%s", search->name);
    return try_path(search, "%s/%s", home, search->name) ||
           try_path(search, "%s/.debug/%s", home, search->name);
}

static bool try_perf_cache(struct search *search)
{
    const char *chosen = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
    char *usual = xasprintf("%s/.debug", home ? home : "");
    bool found = try_build_id(search, chosen ? chosen : usual);

    free(usual);
    return found;
}

static bool try_running_kernel(struct search *search)
{
    struct utsname system;

    if (search->goal != SEEK_CODE || !search->name || search->name[0] != '[' || uname(&system) != 0)
        return false;
    return try_path(search, SYSTEM_DEBUG_DIRECTORY "/boot/vmlinux-%s", system.release) ||
           try_path(search, SYSTEM_DEBUG_DIRECTORY "/lib/modules/%s/vmlinux", system.release) ||
           try_path(search, "/lib/modules/%s/build/vmlinux", system.release);
}

#define FUNCTION_IN(library, name) ((__typeof__(name) *)dlsym(library, #name))

/* Loaded on demand, as its dozens of dependencies would slow down every start. */
static bool try_debuginfod(struct search *search)
{
    const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);
    char *path = NULL;

    if (!search->build_id || !servers || !*servers)
        return false;
    void *library = dlopen(DEBUGINFOD_SONAME, RTLD_LAZY);
    debuginfod_client *client = library ? FUNCTION_IN(library, debuginfod_begin)() : NULL;
    if (!client) {
        remark("%s is set, but %s cannot be loaded", DEBUGINFOD_URLS_ENV_VAR, DEBUGINFOD_SONAME);
        return false;
    }
    int fd = (search->goal == SEEK_CODE ? FUNCTION_IN(library, debuginfod_find_executable)
                                        : FUNCTION_IN(library, debuginfod_find_debuginfo))(
        client, (const unsigned char *)search->build_id, 0, &path);
    FUNCTION_IN(library, debuginfod_end)(client);
    if (fd < 0)
        return false;
    close(fd);
    bool found = try_path(search, "%s", path);
    free(path);
    return found;
}

static bool try_everywhere(struct search *search, const char *home)
{
    ARRAY_EACH(path, &debug_paths) {
        if (access(*path, R_OK) != 0)
            fail_errno("--debug-path %s", *path);
        if (try_path(search, "%s", *path) || try_directory(search, *path, home))
            return true;
    }
    return try_nearby(search, home) || try_directory(search, SYSTEM_DEBUG_DIRECTORY, home) ||
           try_perf_cache(search) || try_running_kernel(search) || try_debuginfod(search);
}

bool search_run(struct search *search)
{
    char *home = search->beside ? realpath(search->beside, NULL) : NULL;

    if (home)
        *strrchr(home, '/') = '\0';
    bool found = try_everywhere(search, home ? home : ".");
    free(home);
    return found;
}
