#include "filters/symbolize/trial.h"

#include "common/binary/probes.h"
#include "common/binary/source.h"

struct sampled {
    struct function *key;
};

static void note_address(struct table *sampled, const struct intake *intake,
                         const struct label *key, uint64_t offset)
{
    const struct recorded *recorded = intake_binary(intake, key);
    uint64_t address;

    if (!recorded || !placement_to_address(&recorded->placement, offset, &address))
        return;

    struct function *function = binary_function_at(recorded->placement.binary, address);

    if (function)
        table_insert(sampled, (const void *)&function);
}

static struct table find_sampled(const struct intake *intake, const struct keys *keys)
{
    struct table sampled = TABLE_OF(struct sampled);

    TABLE_EACH(struct counted_pair, range, &intake->ranges)
        note_address(&sampled, intake, range->key.binary, range->key.from);
    TABLE_EACH(struct counted_pair, branch, &intake->branches) {
        note_address(&sampled, intake, branch->key.binary, branch->key.from);
        note_address(&sampled, intake, branch->key.to_binary, branch->key.to);
    }
    ARRAY_EACH(context, &keys->contexts)
        if ((*context)->frame.kind == FRAME_ADDRESS)
            note_address(&sampled, intake, (*context)->frame.binary, (*context)->frame.address);
    return sampled;
}

static void read_lines(void *function)
{
    const struct function_source *source = function_source(function);

    for (size_t i = 0; source && i < source->scope_count; i++)
        scope_file_name(function, &source->scopes[i]);
}

/* The name comes from DWARF, and is needed only without probes or to tell clones apart. */
static void read_probes(void *function)
{
    if (!function_probes(function) || function_next_namesake(function) != function)
        function_name(function);
}

static void read_names(void *binary)
{
    struct function_list list = binary_functions(binary);

    for (size_t i = 0; i < list.count; i++)
        function_name(&list.items[i]);
}

static void try_with_clones(struct binary_set *files, struct function *function,
                            void (*read)(void *function))
{
    struct function *clone = function;

    do {
        if (functions_share_unit(clone, function) &&
            !binary_set_try(files, clone->binary, read, clone))
            return;
        clone = function_next_namesake(clone);
    } while (clone != function);
}

void try_out_binaries(const struct intake *intake, const struct keys *keys, struct needs needs)
{
    struct table sampled = find_sampled(intake, keys);

    TABLE_EACH(struct sampled, each, &sampled)
        try_with_clones(intake->files, each->key, needs.probes ? read_probes : read_lines);
    table_deinit(&sampled);
    TABLE_EACH(struct recorded, recorded, &intake->binaries) {
        struct binary *binary = recorded->placement.binary;

        if (binary && needs.all_names)
            binary_set_try(intake->files, binary, read_names, binary);
    }
}
