#include "filters/match/binary_index.h"

#include "common/base/progress.h"
#include "common/elf/binary.h"
#include "filters/match/binary_anchors.h"
#include "filters/match/equivalent_blocks.h"

static struct indexed_function *find_indexed(const struct binary_index *index,
                                             const struct name *name)
{
    return name->id < index->functions.count ? index->functions.items[name->id] : NULL;
}

struct indexed_function *binary_index_function(struct binary_index *index, const struct name *name)
{
    struct indexed_function **slot = array_slot(&index->functions, name->id);

    if (!*slot) {
        *slot = arena_alloc(&index->arena, sizeof **slot);
        (*slot)->anchors.name = name;
    }
    return *slot;
}

const struct name *binary_index_add(struct binary_index *index, struct text name,
                                    struct function *function)
{
    struct indexed_function *indexed = binary_index_function(index, name_of(index->keys, name));

    indexed->defined = true;
    indexed->function = function;
    if (!index->read[function->number] &&
        (!indexed->hosts.count || array_last(&indexed->hosts) != function))
        array_push(&indexed->hosts, function);
    return indexed->anchors.name;
}

struct indexed_function *binary_index_add_descriptor(struct binary_index *index,
                                                     const struct probe_descriptor *descriptor)
{
    const struct name *name = descriptor->name.size ? name_of(index->keys, descriptor->name)
                                                    : name_of_guid(index->keys, descriptor->guid);
    struct indexed_function *indexed = binary_index_function(index, name);

    indexed->defined = true;
    indexed->anchors.checksum = descriptor->checksum;
    return indexed;
}

static void list_symbols(struct binary_index *index)
{
    struct symbol_list symbols = binary_symbols(index->binary);

    for (size_t i = 0; i < symbols.count; i++) {
        const struct symbol *symbol = &symbols.items[i];
        struct function *function = binary_function_entered_at(index->binary, symbol->address);
        struct text name = canonical_name(symbol->name);

        if (!function || !name.size)
            continue;
        binary_index_add(index, name, function);
        /* Clones such as f.isra.0 are part of f. */
        if (symbol_stem(symbol->name).size < name.size)
            binary_index_add(index, symbol_stem(symbol->name), function);
    }
}

static void list_descriptors(struct binary_index *index)
{
    struct probe_descriptor_list descriptors = binary_probe_descriptors(index->binary);

    for (size_t i = 0; i < descriptors.count; i++)
        binary_index_add_descriptor(index, &descriptors.items[i]);
}

static void list_imports(struct binary_index *index)
{
    import_array names = {0};

    binary_imports(index->binary, &names);
    ARRAY_EACH(name, &names) {
        struct indexed_function *indexed =
            binary_index_function(index, name_of(index->keys, text_of(*name)));

        indexed->imported = true;
    }
    array_deinit(&names);
}

void binary_index_open(struct binary_index *index, const char *path, struct keys *keys,
                       struct location_kind location_kind, bool detailed)
{
    struct binary *binary = binary_open(path);

    if (!location_kind.probes)
        binary_require_debug_info(binary);
    else if (!binary_has_probes(binary))
        fail("%s: no pseudo-probes, but the profile counts probes; build with "
             "-fpseudo-probe-for-profiling",
             path);
    *index =
        (struct binary_index){.binary = binary,
                              .keys = keys,
                              .location_kind = location_kind,
                              .detailed = detailed,
                              .read = xcalloc(binary_functions(binary).count, sizeof(bool)),
                              .has_flow = xcalloc(binary_functions(binary).count, sizeof(bool)),
                              .cfg_builder.binary = binary};
    list_symbols(index);
    list_imports(index);
    if (location_kind.probes)
        list_descriptors(index);
}

static void unload_flow(struct binary_index *index)
{
    cfg_deinit(&index->loaded_cfg);
    free(index->loaded_classes);
}

void binary_index_load_flow(struct binary_index *index, struct function *function)
{
    if (index->loaded_classes && index->loaded_cfg.function == function)
        return;
    unload_flow(index);
    cfg_build(&index->loaded_cfg, &index->cfg_builder, function);
    index->loaded_classes = find_equivalent_blocks(&index->loaded_cfg);
}

const struct flow_host *binary_index_host_of(const struct binary_index *index,
                                             struct block_id block)
{
    size_t low = 0, high = index->flow_hosts.count;

    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;

        if (index->flow_hosts.items[middle].base.instance <= block.instance)
            low = middle;
        else
            high = middle;
    }
    return &index->flow_hosts.items[low];
}

void binary_index_close(struct binary_index *index)
{
    ARRAY_EACH(indexed, &index->functions) {
        if (*indexed) {
            anchors_deinit(&(*indexed)->anchors);
            array_deinit(&(*indexed)->hosts);
            array_deinit(&(*indexed)->lacking_flow);
        }
    }
    array_deinit(&index->functions);
    array_deinit(&index->flow_hosts);
    unload_flow(index);
    free(index->read);
    free(index->has_flow);
    cfg_builder_deinit(&index->cfg_builder);
    arena_deinit(&index->arena);
    binary_close(index->binary);
}

bool binary_index_defines(const struct binary_index *index, const struct name *name)
{
    const struct indexed_function *indexed = find_indexed(index, name);

    return indexed && indexed->defined;
}

bool binary_index_imports(const struct binary_index *index, const struct name *name)
{
    const struct indexed_function *indexed = find_indexed(index, name);

    return indexed && indexed->imported;
}

static void read_once(struct binary_index *index, struct function *function)
{
    if (index->read[function->number])
        return;
    index->read[function->number] = true;
    find_anchors(index, function, index->detailed);
}

struct anchors *binary_index_anchors_so_far(struct binary_index *index, const struct name *name)
{
    struct indexed_function *indexed = find_indexed(index, name);

    if (!indexed || !indexed->anchors.items.count)
        return NULL;
    anchors_finalize(&indexed->anchors);
    return &indexed->anchors;
}

struct anchors *binary_index_anchors(struct binary_index *index, const struct name *name)
{
    struct indexed_function *indexed = find_indexed(index, name);

    if (!indexed)
        return NULL;
    while (indexed->hosts.count)
        read_once(index, indexed->hosts.items[--indexed->hosts.count]);
    return binary_index_anchors_so_far(index, name);
}

struct anchors *binary_index_anchors_with_flow(struct binary_index *index, const struct name *name)
{
    if (!binary_index_anchors(index, name))
        return NULL;

    struct indexed_function *indexed = find_indexed(index, name);

    ARRAY_EACH(host, &indexed->lacking_flow) {
        if (!index->has_flow[(*host)->number])
            find_anchors(index, *host, true);
        index->has_flow[(*host)->number] = true;
    }
    array_deinit(&indexed->lacking_flow);
    return binary_index_anchors_so_far(index, name);
}

void binary_index_add_debug_names(struct binary_index *index)
{
    struct function_list functions = binary_functions(index->binary);

    for (size_t i = 0; i < functions.count; i++)
        if (!index->read[i])
            binary_index_add(index, text_of(function_name(&functions.items[i])),
                             &functions.items[i]);
}

struct unread_function {
    size_t distance; /* In functions, from the nearest that was read. */
    struct function *function;
};

static int compare_unread(const void *left, const void *right)
{
    const struct unread_function *a = left, *b = right;

    return a->distance != b->distance ? COMPARE(a->distance, b->distance)
                                      : COMPARE(a->function->number, b->function->number);
}

static struct unread_function *list_by_distance(const struct binary_index *index,
                                                struct function_list functions)
{
    struct unread_function *list = xcalloc(functions.count, sizeof *list);

    for (size_t i = 0, distance = functions.count; i < functions.count; i++) {
        distance = index->read[i] ? 0 : distance + 1;
        list[i] = (struct unread_function){distance, &functions.items[i]};
    }
    for (size_t i = functions.count; i-- > 1;)
        list[i - 1].distance = MIN(list[i - 1].distance, list[i].distance + 1);
    qsort(list, functions.count, sizeof *list, compare_unread);
    return list;
}

static uint64_t size_of(const struct function *function)
{
    uint64_t size = 0;

    for (size_t i = 0; i < function->range_count; i++)
        size += function->ranges[i].end - function->ranges[i].start;
    return size;
}

void binary_index_read_more(struct binary_index *index, double share, uint64_t least)
{
    struct function_list functions = binary_functions(index->binary);
    struct unread_function *list = list_by_distance(index, functions);
    uint64_t all = 0, done = 0;
    struct progress progress;

    for (size_t i = 0; i < functions.count; i++)
        all += size_of(&functions.items[i]);

    uint64_t budget = MIN(MAX((uint64_t)(share * (double)all), least), all);

    progress_start(&progress, "bytes of code", budget);
    for (size_t i = 0; i < functions.count && done < budget; i++) {
        done += list[i].distance ? size_of(list[i].function) : 0;
        read_once(index, list[i].function);
        progress_update(&progress, done);
    }
    progress_finish(&progress);
    free(list);
}
