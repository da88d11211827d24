#include "filters/match/catalogue.h"

#include "common/base/progress.h"
#include "common/binary/imports.h"
#include "common/binary/probes.h"
#include "filters/match/anchors.h"

static struct listing *find_listing(const struct catalogue *catalogue, const struct name *name)
{
    return name->id < catalogue->listings.count ? catalogue->listings.items[name->id] : NULL;
}

struct listing *catalogue_listing(struct catalogue *catalogue, const struct name *name)
{
    while (catalogue->listings.count <= name->id)
        array_push(&catalogue->listings, NULL);

    struct listing **slot = &catalogue->listings.items[name->id];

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
    if (!catalogue->read[function->number] &&
        (!listing->hosts.count || array_last(&listing->hosts) != function))
        array_push(&listing->hosts, function);
    return listing->outline.name;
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
    *catalogue = (struct catalogue){.binary = binary,
                                    .keys = keys,
                                    .notation = notation,
                                    .detailed = detailed,
                                    .read = xcalloc(binary_functions(binary).count, sizeof(bool)),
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
        }
    }
    array_deinit(&catalogue->listings);
    free(catalogue->read);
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
    find_anchors(catalogue, function);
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

void catalogue_add_debug_names(struct catalogue *catalogue)
{
    struct function_list functions = binary_functions(catalogue->binary);

    for (size_t i = 0; i < functions.count; i++)
        if (!catalogue->read[i])
            catalogue_list(catalogue, text_of(function_name(&functions.items[i])),
                           &functions.items[i]);
}

void catalogue_read_all(struct catalogue *catalogue)
{
    struct function_list functions = binary_functions(catalogue->binary);
    struct progress progress;

    progress_start(&progress, "functions", functions.count);
    for (size_t i = 0; i < functions.count; i++) {
        read_once(catalogue, &functions.items[i]);
        progress_update(&progress, i);
    }
    progress_finish(&progress);
}
