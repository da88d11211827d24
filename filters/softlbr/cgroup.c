#include "filters/softlbr/cgroup.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

#define USUAL_MOUNT "/sys/fs/cgroup"

static bool is_group(const char *directory)
{
    char *list = xasprintf("%s/cgroup.procs", directory);
    bool exists = access(list, R_OK) == 0;

    free(list);
    return exists;
}

static bool parent_is_group(const char *directory)
{
    char *copy = xstrdup(directory);
    bool found = is_group(dirname(copy));

    free(copy);
    return found;
}

char *cgroup_resolve(const char *name)
{
    char *mounted = xasprintf(USUAL_MOUNT "/%s", name + strspn(name, "/"));
    const char *candidates[] = {name, mounted}, *found = NULL;

    for (size_t i = 0; i < COUNT_OF(candidates) && !found; i++)
        if (is_group(candidates[i]))
            found = candidates[i];
    for (size_t i = 0; i < COUNT_OF(candidates) && !found; i++) {
        if (parent_is_group(candidates[i])) {
            found = candidates[i];
            remark("%s does not exist yet; waiting for it", found);
        }
    }
    if (!found)
        fail("%s is not a control group; give a directory with a file cgroup.procs, such "
             "as " USUAL_MOUNT "/system.slice/NAME.service",
             name);
    char *directory = xstrdup(found);
    free(mounted);
    return directory;
}

static void add_members(const char *directory, struct thread_set *threads)
{
    char *path = xasprintf("%s/cgroup.procs", directory), line[32];
    FILE *list = fopen(path, "re");

    free(path);
    if (!list)
        return;
    while (fgets(line, sizeof line, list))
        threads_add_process(threads, (pid_t)strtol(line, NULL, 10));
    fclose(list);
}

void cgroup_add_processes(const char *directory, struct thread_set *threads)
{
    DIR *entries = opendir(directory);

    if (!entries)
        return;
    add_members(directory, threads);
    for (const struct dirent *entry; (entry = readdir(entries));) {
        if (entry->d_type != DT_DIR || strcmp(entry->d_name, ".") == 0 ||
            strcmp(entry->d_name, "..") == 0)
            continue;
        char *below = xasprintf("%s/%s", directory, entry->d_name);
        cgroup_add_processes(below, threads);
        free(below);
    }
    closedir(entries);
}
