#include "filters/match/catalogue.h"

#include "common/base/progress.h"
#include "common/elf/binary.h"
#include "filters/match/anchors.h"

static struct listing *find_listing(const struct catalogue *catalogue, const struct name *name)
{
    return name->id < catalogue->listings.count ? catalogue->listings.items[name->id] : NULL;
}

struct listing *catalogue_listing(struct catalogue *catalogue, const struct name *name)
{
    struct listing **slot = array_slot(&catalogue->listings, name->id);

    if (!*slot) {
        *slot = arena_alloc(&catalogue->arena, sizeof **slot);
        (*slot)->outline.name = name;
    }
    return *slot;
}

const struct name *catalogue_list(struct catalogue *catalogue, struct text name,
                                  struct function *function)
{
    struct listing *listing = catalogue_listing(catalogue, name_of(catalogue->keys, name));

    listing->defined = true;
    listing->function = function;
    if (!catalogue->read[function->number] &&
        (!listing->hosts.count || array_last(&listing->hosts) != function))
        array_push(&listing->hosts, function);
    return listing->outline.name;
}

struct listing *catalogue_listing_of_descriptor(struct catalogue *catalogue,
                                                const struct probe_descriptor *descriptor)
{
    const struct name *name = descriptor->name.size
                                  ? name_of(catalogue->keys, descriptor->name)
                                  : name_of_guid(catalogue->keys, descriptor->guid);
    struct listing *listing = catalogue_listing(catalogue, name);

    listing->defined = true;
    listing->outline.checksum = descriptor->checksum;
    return listing;
}

static void list_symbols(struct catalogue *catalogue)
{
    struct symbol_list symbols = binary_symbols(catalogue->binary);

    for (size_t i = 0; i < symbols.count; i++) {
        const struct symbol *symbol = &symbols.items[i];
        struct function *function = binary_function_entered_at(catalogue->binary, symbol->address);
        struct text name = canonical_name(symbol->name);

        if (!function || !name.size)
            continue;
        catalogue_list(catalogue, name, function);
        /* Clones such as f.isra.0 are part of f. */
        if (symbol_stem(symbol->name).size < name.size)
            catalogue_list(catalogue, symbol_stem(symbol->name), function);
    }
}

static void list_descriptors(struct catalogue *catalogue)
{
    struct probe_descriptor_list descriptors = binary_probe_descriptors(catalogue->binary);

    for (size_t i = 0; i < descriptors.count; i++)
        catalogue_listing_of_descriptor(catalogue, &descriptors.items[i]);
}

static void list_imports(struct catalogue *catalogue)
{
    import_array names = {0};

    binary_imports(catalogue->binary, &names);
    ARRAY_EACH(name, &names) {
        struct listing *listing =
            catalogue_listing(catalogue, name_of(catalogue->keys, text_of(*name)));

        listing->imported = true;
    }
    array_deinit(&names);
}

void catalogue_open(struct catalogue *catalogue, const char *path, struct keys *keys,
                    struct notation notation, bool detailed)
{
    struct binary *binary = binary_open(path);

    if (!notation.probes)
        binary_require_debug_info(binary);
    else if (!binary_has_probes(binary))
        fail("%s: no pseudo-probes, but the profile counts probes; build with "
             "-fpseudo-probe-for-profiling",
             path);
    *catalogue =
        (struct catalogue){.binary = binary,
                           .keys = keys,
                           .notation = notation,
                           .detailed = detailed,
                           .read = xcalloc(binary_functions(binary).count, sizeof(bool)),
                           .has_flow = xcalloc(binary_functions(binary).count, sizeof(bool)),
                           .cfg_builder.binary = binary};
    list_symbols(catalogue);
    list_imports(catalogue);
    if (notation.probes)
        list_descriptors(catalogue);
}

void catalogue_close(struct catalogue *catalogue)
{
    ARRAY_EACH(listing, &catalogue->listings) {
        if (*listing) {
            outline_deinit(&(*listing)->outline);
            array_deinit(&(*listing)->hosts);
            array_deinit(&(*listing)->lacking_flow);
        }
    }
    array_deinit(&catalogue->listings);
    free(catalogue->read);
    free(catalogue->has_flow);
    cfg_builder_deinit(&catalogue->cfg_builder);
    arena_deinit(&catalogue->arena);
    binary_close(catalogue->binary);
}

bool catalogue_defines(const struct catalogue *catalogue, const struct name *name)
{
    const struct listing *listing = find_listing(catalogue, name);

    return listing && listing->defined;
}

bool catalogue_imports(const struct catalogue *catalogue, const struct name *name)
{
    const struct listing *listing = find_listing(catalogue, name);

    return listing && listing->imported;
}

static void read_once(struct catalogue *catalogue, struct function *function)
{
    if (catalogue->read[function->number])
        return;
    catalogue->read[function->number] = true;
    find_anchors(catalogue, function, catalogue->detailed);
}

struct outline *catalogue_outline_so_far(struct catalogue *catalogue, const struct name *name)
{
    struct listing *listing = find_listing(catalogue, name);

    if (!listing || !listing->outline.sites.count)
        return NULL;
    outline_settle(&listing->outline);
    return &listing->outline;
}

struct outline *catalogue_outline(struct catalogue *catalogue, const struct name *name)
{
    struct listing *listing = find_listing(catalogue, name);

    if (!listing)
        return NULL;
    while (listing->hosts.count)
        read_once(catalogue, listing->hosts.items[--listing->hosts.count]);
    return catalogue_outline_so_far(catalogue, name);
}

struct outline *catalogue_outline_with_flow(struct catalogue *catalogue, const struct name *name)
{
    if (!catalogue_outline(catalogue, name))
        return NULL;

    struct listing *listing = find_listing(catalogue, name);

    ARRAY_EACH(host, &listing->lacking_flow) {
        if (!catalogue->has_flow[(*host)->number])
            find_anchors(catalogue, *host, true);
        catalogue->has_flow[(*host)->number] = true;
    }
    array_deinit(&listing->lacking_flow);
    return catalogue_outline_so_far(catalogue, name);
}

void catalogue_add_debug_names(struct catalogue *catalogue)
{
    struct function_list functions = binary_functions(catalogue->binary);

    for (size_t i = 0; i < functions.count; i++)
        if (!catalogue->read[i])
            catalogue_list(catalogue, text_of(function_name(&functions.items[i])),
                           &functions.items[i]);
}

struct unread {
    size_t distance; /* In functions, from the nearest that was read. */
    struct function *function;
};

static int compare_unread(const void *left, const void *right)
{
    const struct unread *a = left, *b = right;

    return a->distance != b->distance ? COMPARE(a->distance, b->distance)
                                      : COMPARE(a->function->number, b->function->number);
}

static struct unread *list_by_distance(const struct catalogue *catalogue,
                                       struct function_list functions)
{
    struct unread *list = xcalloc(functions.count, sizeof *list);

    for (size_t i = 0, distance = functions.count; i < functions.count; i++) {
        distance = catalogue->read[i] ? 0 : distance + 1;
        list[i] = (struct unread){distance, &functions.items[i]};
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

void catalogue_read_more(struct catalogue *catalogue, double share, uint64_t least)
{
    struct function_list functions = binary_functions(catalogue->binary);
    struct unread *list = list_by_distance(catalogue, functions);
    uint64_t all = 0, done = 0;
    struct progress progress;

    for (size_t i = 0; i < functions.count; i++)
        all += size_of(&functions.items[i]);

    uint64_t budget = MIN(MAX((uint64_t)(share * (double)all), least), all);

    progress_start(&progress, "bytes of code", budget);
    for (size_t i = 0; i < functions.count && done < budget; i++) {
        done += list[i].distance ? size_of(list[i].function) : 0;
        read_once(catalogue, list[i].function);
        progress_update(&progress, done);
    }
    progress_finish(&progress);
    free(list);
}
