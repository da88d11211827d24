#include "filters/symbolize/preflight.h"

#include "common/code/source.h"
#include "common/probes/probes.h"

struct sampled_function {
    struct function *key;
};

static void note_address(struct table *sampled, const struct address_counts *input,
                         const struct label *key, uint64_t offset)
{
    const struct binary_counts *recorded = address_counts_of(input, key);
    uint64_t address;

    if (!recorded || !mapping_to_address(&recorded->mapping, offset, &address))
        return;

    struct function *function = binary_function_at(recorded->mapping.binary, address);

    if (function)
        table_insert(sampled, (const void *)&function);
}

static struct table find_sampled(const struct address_counts *input, const struct keys *keys)
{
    struct table sampled = TABLE_OF(struct sampled_function);

    TABLE_EACH(struct address_count, range, &input->ranges)
        note_address(&sampled, input, range->key.binary, range->key.from);
    TABLE_EACH(struct address_count, branch, &input->branches) {
        note_address(&sampled, input, branch->key.binary, branch->key.from);
        note_address(&sampled, input, branch->key.to_binary, branch->key.to);
    }
    ARRAY_EACH(context, &keys->contexts)
        if ((*context)->frame.kind == FRAME_ADDRESS)
            note_address(&sampled, input, (*context)->frame.binary, (*context)->frame.address);
    return sampled;
}

static void read_lines(void *function)
{
    const struct function_source *source = function_source(function);

    for (size_t i = 0; source && i < source->scopes.count; i++)
        scope_file_name(function, &source->scopes.items[i]);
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

void preflight_binaries(const struct address_counts *input, const struct keys *keys,
                        struct preflight_needs needs)
{
    struct table sampled = find_sampled(input, keys);

    TABLE_EACH(struct sampled_function, each, &sampled)
        try_with_clones(input->files, each->key, needs.probes ? read_probes : read_lines);
    table_deinit(&sampled);
    TABLE_EACH(struct binary_counts, recorded, &input->binaries) {
        struct binary *binary = recorded->mapping.binary;

        if (binary && needs.all_names)
            binary_set_try(input->files, binary, read_names, binary);
    }
}
