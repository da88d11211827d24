#include "filters/explain/source_map.h"

#include "common/code/source.h"
#include "common/probes/probes.h"

struct probe_position {
    struct {
        uint64_t guid, index;
    } key;
    struct source_position position;
};

/* A profile counts lines from their function's start even if they are in another file, as after
 * #include or #line, or where the compiler gave an instruction the line of one inlinee and the
 * scope of another. */
struct line_file {
    struct {
        const struct name *function;
        uint64_t line;
    } key;
    const struct label *file;
};

struct file_unit {
    const struct label *key, *unit;
};

/* Notes the file's unit too. NULL for a NULL path. */
static const struct label *file_label(struct source_map *map, struct function *function,
                                      const char *path)
{
    struct keys *keys = map->loaded->profile.keys;

    if (!path)
        return NULL;
    const struct label *file = label_of(keys, text_of(path));
    struct file_unit *entry = table_insert(&map->units, (const void *)&file);
    /* A unit's main file is number 0 since DWARF 5, and was mostly number 1 before. */
    for (uint32_t number = 0; !entry->unit && number < 2; number++) {
        const char *unit = function_file_name(function, number);

        entry->unit = unit ? label_of(keys, text_of(unit)) : NULL;
    }
    return file;
}

static void add_start(struct source_map *map, struct function *function,
                      const struct inline_scope *scope)
{
    const struct name *name = name_of(map->loaded->profile.keys, scope->name);
    const struct label *file = file_label(map, function, scope_file_name(function, scope));

    if (file && !table_find(&map->loaded->starts, (const void *)&name))
        *(struct function_start *)table_insert(&map->loaded->starts, (const void *)&name) =
            (struct function_start){name, file, scope->first_line};
}

static void add_line_file(struct source_map *map, struct function *function,
                          const struct source_line *line)
{
    if (!line->line || !line->scope->name.size)
        return;
    const struct name *name = name_of(map->loaded->profile.keys, line->scope->name);
    const struct function_start *start = table_find(&map->loaded->starts, (const void *)&name);
    const struct label *file = file_label(map, function, function_file_name(function, line->file));
    struct line_file *entry =
        table_insert(&map->line_files, &(struct line_file){.key = {name, line->line}});

    /* Where two files share the number, the function's own wins. */
    if (!entry->file || (start && file == start->file))
        entry->file = file;
}

static void add_lines(struct source_map *map, struct function *function,
                      const struct function_source *source)
{
    ARRAY_EACH(scope, &source->scopes)
        if (scope->name.size)
            add_start(map, function, scope);
    ARRAY_EACH(scope, &source->scopes)
        if (scope->call.scope)
            add_line_file(map, function, &scope->call);
    for (size_t i = 0; i < function_instructions(function).count; i++)
        if (source->lines[i].scope)
            add_line_file(map, function, &source->lines[i]);
}

/* A probe has no line. It takes that of the next instruction from its own function. */
static const struct source_line *line_of_probe(struct function *function, const struct probe *probe)
{
    enum { LOOK_AHEAD = 8 };
    struct instruction_list code = function_instructions(function);
    const struct instruction *first = function_instruction_at(function, probe->address);

    for (size_t i = 0; first && i < LOOK_AHEAD && first + i < code.items + code.count &&
                       (i == 0 || !instruction_is_branch(first + i - 1));
         i++)
        for (const struct source_line *line = function_line_of(function, first + i);
             line && line->scope; line = &line->scope->call)
            if (line->line && text_equal(probe->scope->name, line->scope->name))
                return line;
    return NULL;
}

static void add_probes(struct source_map *map, struct function *function)
{
    const struct function_probes *probes = function_probes(function);

    if (!probes)
        return;
    ARRAY_EACH(probe, &probes->probes) {
        struct probe_position wanted = {.key = {probe->scope->descriptor->guid, probe->index}};

        if (table_find(&map->probes, &wanted))
            continue;
        const struct source_line *line = line_of_probe(function, probe);
        const char *path = line ? function_file_name(function, line->file) : NULL;
        if (!path)
            continue;
        wanted.position = (struct source_position){file_label(map, function, path), line->line};
        *(struct probe_position *)table_insert(&map->probes, &wanted) = wanted;
    }
}

/* By name id: whether the profile has the function, other than in its symbol list. */
static bool *find_profiled(const struct profile *profile)
{
    bool *profiled = xcalloc(profile->keys->names.count, sizeof *profiled);

    ARRAY_EACH(samples, &profile->all_samples)
        profiled[(*samples)->name->id] = true;
    ARRAY_EACH(context, &profile->keys->contexts)
        if ((*context)->frame.kind != FRAME_ADDRESS)
            profiled[(*context)->frame.name->id] = true;
    return profiled;
}

static void add_binary(struct source_map *map, struct binary *binary)
{
    const struct profile *profile = &map->loaded->profile;
    struct function_list functions = binary_functions(binary);
    size_t name_count = profile->keys->names.count;
    bool *profiled = find_profiled(profile);

    ARRAY_EACH(function, &functions) {
        const struct name *name =
            name_find(profile->keys, guid_of(canonical_name(function->symbol)));
        bool wanted = name && name->id < name_count && profiled[name->id];
        const struct function_source *source = wanted ? function_source(function) : NULL;

        if (source && profile->flags & PROFILE_PROBES)
            add_probes(map, function);
        else if (source)
            add_lines(map, function, source);
    }
    free(profiled);
}

void source_map_init(struct source_map *map, struct loaded_profile *loaded)
{
    struct binary_set *binaries = loaded->binaries;

    *map = (struct source_map){loaded, TABLE_OF(struct probe_position), TABLE_OF(struct line_file),
                               TABLE_OF(struct file_unit)};
    if (loaded->instrumented)
        return;
    if (binaries->searches)
        ARRAY_EACH(key, &loaded->symbolized_binaries)
            binary_set_find(binaries, label_text(*key));
    ARRAY_EACH(binary, &binaries->binaries)
        add_binary(map, *binary);
}

void source_map_deinit(struct source_map *map)
{
    table_deinit(&map->probes);
    table_deinit(&map->line_files);
    table_deinit(&map->units);
}

static bool find_probe(const struct source_map *map, const struct name *function,
                       struct location location, struct source_position *position)
{
    const struct probe_position *probe = table_find(
        &map->probes, &(struct probe_position){.key = {function->guid, location.offset}});

    if (probe)
        *position = probe->position;
    return probe;
}

bool source_map_find(const struct source_map *map, const struct name *function,
                     struct location location, struct source_position *position)
{
    if (map->loaded->profile.flags & PROFILE_PROBES)
        return find_probe(map, function, location, position);

    const struct function_start *start = table_find(&map->loaded->starts, (const void *)&function);
    if (!start)
        return false;
    uint64_t forward = start->line + location.offset;
    bool wrapped = location.offset >= OFFSET_RANGE / 2 && forward >= OFFSET_RANGE;
    uint64_t line = wrapped ? forward - OFFSET_RANGE : forward;
    const struct line_file *known =
        table_find(&map->line_files, &(struct line_file){.key = {function, line}});

    *position = (struct source_position){known && known->file ? known->file : start->file, line};
    return line > 0;
}

const struct label *source_map_unit(const struct source_map *map, const struct label *file)
{
    const struct file_unit *entry = table_find(&map->units, (const void *)&file);

    return entry ? entry->unit : NULL;
}
