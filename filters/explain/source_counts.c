#include "filters/explain/source_counts.h"

#include "common/base/count.h"
#include "common/profile/flatten.h"

void source_counts_init(struct source_counts *counts)
{
    *counts = (struct source_counts){.lines = TABLE_OF(struct counted_line)};
}

void source_counts_deinit(struct source_counts *counts)
{
    table_deinit(&counts->lines);
    array_deinit(&counts->files);
}

/* A line ran as often as the hottest of its blocks. */
static void add_function(struct source_counts *counts, const struct function_samples *samples,
                         const struct source_map *map, size_t side)
{
    ARRAY_EACH(line, &samples->lines) {
        struct counted_line wanted = {.key.function = samples->name};

        counts->totals[side] = count_add(counts->totals[side], line->count);
        if (!source_map_find(map, samples->name, line->location, &wanted.key.position)) {
            counts->without_line[side] = count_add(counts->without_line[side], line->count);
            continue;
        }
        struct counted_line *counted = table_insert(&counts->lines, &wanted);
        counted->counts[side] = MAX(counted->counts[side], line->count);
        counted->unit = source_map_unit(map, wanted.key.position.file);
    }
}

void source_counts_add(struct source_counts *counts, struct loaded_profile *loaded, size_t side)
{
    struct source_map map;
    struct profile flat;

    source_map_init(&map, loaded);
    profile_init(&flat, loaded->profile.keys);
    profile_flatten(&flat, &loaded->profile);
    ARRAY_EACH(function, &flat.functions)
        add_function(counts, *function, &map, side);
    profile_deinit(&flat);
    source_map_deinit(&map);
}

static int compare_lines(const void *left, const void *right)
{
    const struct counted_line *a = left, *b = right;

    if (a->key.position.file != b->key.position.file)
        return strcmp(a->key.position.file->text, b->key.position.file->text);
    if (a->key.position.line != b->key.position.line)
        return COMPARE(a->key.position.line, b->key.position.line);
    if (a->counts[0] != b->counts[0])
        return COMPARE(b->counts[0], a->counts[0]);
    return name_compare(a->key.function, b->key.function);
}

static int hottest_first(const void *left, const void *right)
{
    const struct counted_file *a = left, *b = right;

    return a->share != b->share ? COMPARE(b->share, a->share)
                                : strcmp(a->path->text, b->path->text);
}

void source_counts_finish(struct source_counts *counts)
{
    table_sort(&counts->lines, compare_lines);
    TABLE_EACH(struct counted_line, line, &counts->lines) {
        const struct label *path = line->key.position.file;

        if (!counts->files.count || array_last(&counts->files).path != path)
            array_push(&counts->files, (struct counted_file){path, line->unit, .lines = line});
        array_last(&counts->files).line_count++;
        for (size_t side = 0; side < MOST_SIDES; side++)
            array_last(&counts->files).share +=
                count_share(line->counts[side], counts->totals[side]);
    }
    array_sort(&counts->files, hottest_first);
    while (counts->files.count && array_last(&counts->files).share == 0)
        counts->files.count--;
}
