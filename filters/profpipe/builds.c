#include "filters/profpipe/builds.h"

#include "common/addresses/binary_set.h"
#include "common/base/buffer.h"
#include "common/base/count.h"
#include "common/base/hash.h"
#include "common/base/input.h"
#include "common/code/functions.h"
#include "common/code/source.h"
#include "common/elf/search.h"
#include "common/probes/probes.h"

#include <ctype.h>
#include <glob.h>

/* Of the code in each of two binaries, this much must be in functions that both have. */
static const double LEAST_COMMON_CODE = 0.5;

struct build_finder {
    struct build_list *list;
    struct binary *new;
    struct binary_set given, found;
};

/* Digits tell versions apart: in file names, C++ namespaces and the suffixes of static functions.
 */
static uint64_t hash_of_letters(const char *name, size_t size)
{
    uint64_t hash = 0;

    for (size_t i = 0; i < size; i++)
        if (isalpha((unsigned char)name[i]))
            hash = hash_word(hash, (unsigned char)name[i]);
    return hash;
}

static uint64_t name_hash(const char *path)
{
    return hash_of_letters(basename(path), strlen(basename(path)));
}

/* "app" of app-new, or of app.debug. */
static uint64_t first_word_hash(const char *path)
{
    return hash_of_letters(basename(path), strcspn(basename(path), "-._"));
}

static bool has_name_of(const struct sampled_file *sampled, const char *new_path)
{
    ARRAY_EACH(path, &sampled->paths) {
        uint64_t hash = name_hash((*path)->text);

        if ((*path)->text[0] != '[' &&
            (hash == name_hash(new_path) || hash == first_word_hash(new_path)))
            return true;
    }
    return false;
}

static uint64_t symbol_hash(const struct symbol *symbol)
{
    struct text stem = symbol_stem(symbol->name);
    const char *unique = memmem(stem.data, stem.size, ".__uniq", 7);

    return hash_of_letters(stem.data, unique ? (size_t)(unique - stem.data) : stem.size);
}

/* The share of the first binary's code that is in functions which the second has too. */
static double common_share(struct binary *binary, struct binary *other, bool with_main)
{
    struct symbol_list own = binary_symbols(binary), others = binary_symbols(other);
    struct index hashes = {0};
    uint64_t all = 0, common = 0;

    for (size_t i = 0; i < others.count; i++) {
        struct index_search search = index_search(&hashes, symbol_hash(&others.items[i]));

        if (!index_next(&search))
            index_add(&hashes, symbol_hash(&others.items[i]), i);
    }
    for (size_t i = 0; i < own.count; i++) {
        const char *name = own.items[i].name;
        struct index_search search = index_search(&hashes, symbol_hash(&own.items[i]));

        if (strcmp(name, "_start") == 0 || (!with_main && strcmp(name, "main") == 0))
            continue;
        all += own.items[i].size;
        common += index_next(&search) ? own.items[i].size : 0;
    }
    index_deinit(&hashes);
    return count_share(common, MAX(all, 1));
}

static bool has_code_of(struct binary *binary, struct binary *new)
{
    bool with_main = first_word_hash(binary->path) == first_word_hash(new->path);

    return common_share(binary, new, with_main) >= LEAST_COMMON_CODE &&
           common_share(new, binary, with_main) >= LEAST_COMMON_CODE;
}

static struct binary *open_among(const char *directory, const char *pattern, const char *id)
{
    char *wanted = xasprintf("%s/%s", directory, pattern);
    struct binary *binary = NULL;
    const char *problem;
    glob_t files = {0};

    glob(wanted, 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc && !binary; i++) {
        /* Only a regular file is its own same file. Opening a pipe could block. */
        if (is_same_file(files.gl_pathv[i], files.gl_pathv[i]))
            binary = binary_try_open(files.gl_pathv[i], &problem);
        if (binary && !(build_id_matches(binary->build_id, id) && binary_has_debug_info(binary))) {
            binary_close(binary);
            binary = NULL;
        }
    }
    globfree(&files);
    free(wanted);
    return binary;
}

/* Old builds are often kept under other names, as app-v1 or v1/bin/app. */
static struct binary *open_renamed(const struct binary *new, const char *id)
{
    static const char *const patterns[] = {"*", "*/*", "*/*/*"};
    const char *slash = strrchr(new->path, '/');
    char *home = slash ? xstrndup(new->path, (size_t)(slash - new->path)) : xstrdup(".");
    struct binary *binary = open_among(home, "*", id);

    ARRAY_EACH(directory, &debug_paths)
        for (size_t i = 0; i < COUNT_OF(patterns) && !binary; i++)
            binary = open_among(*directory, patterns[i], id);
    free(home);
    return binary;
}

static void add_build(struct build_finder *finder, const struct sampled_file *sampled,
                      struct binary *binary)
{
    struct build_list *list = finder->list;
    size_t i = 0;

    while (i < list->builds.count && !is_same_file(list->builds.items[i].path, binary->path))
        i++;
    if (i == list->builds.count)
        array_push(&list->builds,
                   (struct build){xstrdup(binary->path),
                                  .is_new = is_same_file(binary->path, finder->new->path),
                                  .has_probes = binary_has_probes(binary)});
    array_push(&list->builds.items[i].keys, sampled->key);
    list->builds.items[i].samples = count_add(list->builds.items[i].samples, sampled->samples);
}

static const char *path_shown(const struct sampled_file *sampled)
{
    return sampled->paths.count ? sampled->paths.items[0]->text : sampled->key->text;
}

static void add_by_name(struct build_finder *finder, const struct sampled_file *sampled)
{
    struct binary *renamed = open_renamed(finder->new, sampled->key->text);

    if (renamed) {
        add_build(finder, sampled, renamed);
        binary_close(renamed);
        return;
    }
    finder->list->lost_samples = count_add(finder->list->lost_samples, sampled->samples);
    array_push(&finder->list->problems,
               xasprintf("the build %s of %s was not found with its debug information; give it "
                         "with -b, or its directory with --debug-path",
                         sampled->key->text, path_shown(sampled)));
}

static void consider(struct build_finder *finder, const struct sampled_file *sampled)
{
    struct text key = label_text(sampled->key);
    struct binary *binary = NULL;
    bool named = has_name_of(sampled, finder->new->path);

    if (build_id_matches(finder->new->build_id, sampled->key->text))
        binary = finder->new;
    else if (!finder->given.searches)
        binary = binary_set_find(&finder->given, key);
    if (!binary && !text_is(key, ABSOLUTE_BINARY)) {
        binary = binary_set_map_own(&finder->found, key).binary;
        if (binary && !named && !has_code_of(binary, finder->new))
            binary = NULL;
    }
    if (binary)
        add_build(finder, sampled, binary);
    else if (named)
        add_by_name(finder, sampled);
    else if (sampled->samples)
        array_push(&finder->list->others, sampled);
}

/* A profile counts either probes or lines. Probes give lines too, but not the other way round. */
static void agree_on_locations(struct build_list *list, struct binary *new)
{
    size_t with_probes = 0, kept = 0;

    ARRAY_EACH(build, &list->builds)
        with_probes += build->has_probes;
    list->by_lines = with_probes && !binary_has_probes(new);
    if (list->by_lines || !binary_has_probes(new))
        return;
    if (!with_probes && list->builds.count)
        remark(
            "%s has pseudo-probes but no recorded build has, so the profile counts lines; use it "
            "without -fpseudo-probe-for-profiling",
            new->path);
    ARRAY_EACH(build, &list->builds) {
        if (build->has_probes || !with_probes) {
            list->builds.items[kept++] = *build;
            continue;
        }
        list->lost_samples = count_add(list->lost_samples, build->samples);
        array_push(&list->problems, xasprintf("%s was built without -fpseudo-probe-for-profiling, "
                                              "unlike %s",
                                              build->path, new->path));
        free(build->path);
        array_deinit(&build->keys);
    }
    list->builds.count = kept;
}

void build_list_init(struct build_list *list, const struct input_files *inputs,
                     const char *new_path, const cli_strings *given)
{
    struct build_finder finder = {list, .new = binary_open(new_path)};

    *list = (struct build_list){0};
    binary_set_init(&finder.given, given->items, given->count);
    binary_set_init(&finder.found, NULL, 0);
    TABLE_EACH(struct sampled_file, sampled, &inputs->sampled)
        ARRAY_EACH(path, &sampled->paths) {
            binary_set_declare(&finder.given, label_text(sampled->key), label_text(*path));
            binary_set_declare(&finder.found, label_text(sampled->key), label_text(*path));
        }
    TABLE_EACH(struct sampled_file, sampled, &inputs->sampled) {
        list->all_samples = count_add(list->all_samples, sampled->samples);
        if (sampled->has_addresses)
            consider(&finder, sampled);
    }
    agree_on_locations(list, finder.new);
    binary_set_deinit(&finder.given);
    binary_set_deinit(&finder.found);
    binary_close(finder.new);
}

void build_list_deinit(struct build_list *list)
{
    ARRAY_EACH(build, &list->builds) {
        free(build->path);
        array_deinit(&build->keys);
    }
    array_deinit(&list->builds);
    ARRAY_EACH(problem, &list->problems)
        free(*problem);
    array_deinit(&list->problems);
    array_deinit(&list->others);
}

static void report_others(const struct build_list *list)
{
    enum { MOST_SHOWN = 5 };
    struct buffer names = {0};
    uint64_t samples = 0;

    ARRAY_EACH(other, &list->others) {
        samples = count_add(samples, (*other)->samples);
        if (other - list->others.items < MOST_SHOWN)
            buffer_printf(&names, "%s%s (%.1f%%)", names.size ? ", " : "", path_shown(*other),
                          100 * count_share((*other)->samples, list->all_samples));
    }
    if (samples)
        remark(
            "left out %.1f%% of the samples, which belong to other programs and libraries: %.*s%s",
            100 * count_share(samples, list->all_samples), (int)names.size, names.data,
            list->others.count > MOST_SHOWN ? " and more" : "");
    buffer_deinit(&names);
}

void build_list_report(const struct build_list *list, const char *new_path, bool may_be_empty)
{
    uint64_t used = 0;

    ARRAY_EACH(build, &list->builds) {
        used = count_add(used, build->samples);
        remark("using %ju samples of %s", (uintmax_t)build->samples, build->path);
    }
    ARRAY_EACH(problem, &list->problems)
        remark("left out: %s", *problem);
    report_others(list);
    if (list->lost_samples > used)
        fail("%.0f%% of the program's samples are in builds that were left out, so no profile was "
             "written; supply those builds, or leave their recordings out",
             100 * count_share(list->lost_samples, count_add(list->lost_samples, used)));
    if (!list->builds.count && !may_be_empty)
        fail("no sampled binary looks like a build of %s; give the recorded builds with -b",
             new_path);
}
