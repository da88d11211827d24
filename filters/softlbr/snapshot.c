#include "filters/softlbr/snapshot.h"

#include "filters/softlbr/remote.h"

/* This bounds how long a thread stays stopped. */
enum { MAX_LOADS = 512 };

#define NO_PAGE (UINT64_MAX / 2)

static void forget_writes(struct snapshot *snapshot)
{
    for (size_t slot = 0; slot < PAGE_SLOTS; slot++)
        snapshot->machine->readable[slot] = snapshot->machine->writable[slot] = NO_PAGE;
    snapshot->loads = 0;
    snapshot->displaced.count = 0;
}

void snapshot_reset(struct snapshot *snapshot, struct memory_source source)
{
    forget_writes(snapshot);
    snapshot->source = source;
    snapshot->exposed.count = 0;
}

static uint8_t *copy_of(const struct snapshot *snapshot, uint64_t address)
{
    return snapshot->machine->pages + address % ((uint64_t)PAGE_SLOTS * PAGE_BYTES);
}

static struct saved_page *find_saved(const saved_pages *pages, uint64_t number)
{
    ARRAY_EACH(page, pages)
        if (page->number == number)
            return page;
    return NULL;
}

static void save(const struct snapshot *snapshot, saved_pages *pages, uint64_t number)
{
    struct saved_page *page = find_saved(pages, number);

    if (!page) {
        array_reserve(pages, pages->count + 1);
        page = &pages->items[pages->count++];
    }
    page->number = number;
    memcpy(page->words, copy_of(snapshot, number << PAGE_BITS), PAGE_BYTES);
}

static void vacate(struct snapshot *snapshot, size_t slot)
{
    struct machine *machine = snapshot->machine;

    if (machine->writable[slot] != NO_PAGE)
        save(snapshot, &snapshot->displaced, machine->writable[slot]);
    machine->readable[slot] = machine->writable[slot] = NO_PAGE;
}

static bool fetch(struct snapshot *snapshot, uint64_t number)
{
    const struct saved_page *saved = find_saved(&snapshot->displaced, number);
    uint64_t address = number << PAGE_BITS;

    if (!saved)
        saved = find_saved(&snapshot->exposed, number);
    if (saved) {
        memcpy(copy_of(snapshot, address), saved->words, PAGE_BYTES);
        return true;
    }
    /* Reading just below a stack would make older kernels grow it. */
    const struct mapping *mapping = maps_find(snapshot->source.maps, address);
    if (!mapping ||
        !remote_read(snapshot->source.tid, address, copy_of(snapshot, address), PAGE_BYTES))
        return false;
    if (mapping->shared || (mapping->writable && snapshot->source.has_other_threads))
        save(snapshot, &snapshot->exposed, number);
    return true;
}

static bool load_page(struct snapshot *snapshot, uint64_t number, bool to_write)
{
    struct machine *machine = snapshot->machine;
    size_t slot = number % PAGE_SLOTS;

    if (machine->readable[slot] != number) {
        if (++snapshot->loads > MAX_LOADS)
            return false;
        vacate(snapshot, slot);
        if (!fetch(snapshot, number))
            return false;
        machine->readable[slot] = number;
    }
    if (to_write && machine->writable[slot] != number) {
        const struct mapping *mapping = maps_find(snapshot->source.maps, number << PAGE_BITS);

        if (!mapping || !mapping->writable)
            return false;
        machine->writable[slot] = number;
    }
    return true;
}

bool snapshot_load(struct snapshot *snapshot, uint64_t address, uint64_t last_byte, bool to_write)
{
    uint64_t first = address >> PAGE_BITS, last = last_byte >> PAGE_BITS;

    /* The last slot has no neighbour. */
    if (first != last && (last % PAGE_SLOTS == 0 || !load_page(snapshot, last, to_write)))
        return false;
    return load_page(snapshot, first, to_write);
}

static bool transfer(struct snapshot *snapshot, uint64_t address, uint8_t *bytes, size_t size,
                     bool to_write)
{
    while (size) {
        size_t part = MIN(size, PAGE_BYTES - address % PAGE_BYTES);
        uint8_t *copy = copy_of(snapshot, address);

        if (!load_page(snapshot, address >> PAGE_BITS, to_write))
            return false;
        memcpy(to_write ? copy : bytes, to_write ? bytes : copy, part);
        address += part;
        bytes += part;
        size -= part;
    }
    return true;
}

bool snapshot_read(struct snapshot *snapshot, uint64_t address, void *into, size_t size)
{
    return transfer(snapshot, address, into, size, false);
}

bool snapshot_write(struct snapshot *snapshot, uint64_t address, const void *from, size_t size)
{
    return transfer(snapshot, address, (uint8_t *)from, size, true);
}

bool snapshot_blank_races(struct snapshot *snapshot)
{
    struct saved_page current;

    snapshot->later.count = 0;
    ARRAY_EACH(page, &snapshot->exposed) {
        current.number = page->number;
        if (!remote_read(snapshot->source.tid, page->number << PAGE_BITS, current.words,
                         PAGE_BYTES))
            memset(current.words, 0, PAGE_BYTES);
        if (memcmp(page->words, current.words, PAGE_BYTES) == 0)
            continue;
        array_push(&snapshot->later, current);
        for (size_t i = 0; i < COUNT_OF(current.words); i++)
            page->words[i] = page->words[i] == current.words[i] ? current.words[i] : 0;
    }
    if (snapshot->later.count)
        forget_writes(snapshot);
    return snapshot->later.count;
}

void snapshot_adopt_races(struct snapshot *snapshot)
{
    ARRAY_EACH(page, &snapshot->later)
        *find_saved(&snapshot->exposed, page->number) = *page;
    forget_writes(snapshot);
}

void snapshot_deinit(struct snapshot *snapshot)
{
    array_deinit(&snapshot->later);
    array_deinit(&snapshot->displaced);
    array_deinit(&snapshot->exposed);
}
