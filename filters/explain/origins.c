#include "filters/explain/origins.h"

#include "common/code/source.h"
#include "common/probes/probes.h"

struct probe_origin {
    struct {
        uint64_t guid, index;
    } key;
    const struct label *file;
    uint64_t line;
};

static void add_scopes(struct subject *subject, struct function *function)
{
    const struct function_source *source = function_source(function);
    struct keys *keys = subject->profile.keys;

    for (size_t i = 0; source && i < source->scopes.count; i++) {
        const struct inline_scope *scope = &source->scopes.items[i];
        const struct name *name = scope->name.size ? name_of(keys, scope->name) : NULL;

        if (!name || table_find(&subject->origins, (const void *)&name))
            continue;
        const char *file = scope_file_name(function, scope);
        if (file)
            *(struct origin *)table_insert(&subject->origins, (const void *)&name) =
                (struct origin){name, label_of(keys, text_of(file)), scope->first_line};
    }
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

static void add_probes(struct origins *origins, struct function *function)
{
    const struct function_probes *probes = function_probes(function);

    if (!probes)
        return;
    ARRAY_EACH(probe, &probes->probes) {
        struct probe_origin wanted = {.key = {probe->scope->descriptor->guid, probe->index}};

        if (table_find(&origins->probes, &wanted))
            continue;
        const struct source_line *line = line_of_probe(function, probe);
        const char *file = line ? function_file_name(function, line->file) : NULL;
        if (!file)
            continue;
        wanted.file = label_of(origins->subject->profile.keys, text_of(file));
        wanted.line = line->line;
        *(struct probe_origin *)table_insert(&origins->probes, &wanted) = wanted;
    }
}

static void consult(struct origins *origins, struct binary *binary)
{
    const struct profile *profile = &origins->subject->profile;
    struct function_list functions = binary_functions(binary);

    ARRAY_EACH(function, &functions) {
        if (!name_find(profile->keys, guid_of(canonical_name(function->symbol))))
            continue;
        add_scopes(origins->subject, function);
        if (profile->flags & PROFILE_PROBES)
            add_probes(origins, function);
    }
}

void origins_init(struct origins *origins, struct subject *subject)
{
    struct binary_set *binaries = subject->binaries;

    *origins = (struct origins){subject, TABLE_OF(struct probe_origin)};
    if (subject->instrumented)
        return;
    if (binaries->searches && (subject->profile.flags & PROFILE_PROBES || !subject->origins.count))
        ARRAY_EACH(key, &subject->symbolized_binaries)
            binary_set_find(binaries, label_text(*key));
    ARRAY_EACH(binary, &binaries->binaries)
        consult(origins, *binary);
}

void origins_deinit(struct origins *origins)
{
    table_deinit(&origins->probes);
}

bool origins_find(const struct origins *origins, const struct name *function,
                  struct location location, const struct label **file, uint64_t *line)
{
    if (origins->subject->profile.flags & PROFILE_PROBES) {
        const struct probe_origin *probe = table_find(
            &origins->probes, &(struct probe_origin){.key = {function->guid, location.offset}});

        if (!probe)
            return false;
        *file = probe->file;
        *line = probe->line;
        return true;
    }
    const struct origin *origin = table_find(&origins->subject->origins, (const void *)&function);
    if (!origin)
        return false;
    uint64_t forward = origin->line + location.offset;
    bool wrapped = location.offset >= OFFSET_RANGE / 2 && forward >= OFFSET_RANGE;

    *file = origin->file;
    *line = wrapped ? forward - OFFSET_RANGE : forward;
    return *line > 0;
}
