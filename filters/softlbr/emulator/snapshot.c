#include "filters/softlbr/emulator/snapshot.h"

#include <string.h>
#include <unistd.h>

/* This bounds the time of a single instruction that moves much memory. */
enum { MAX_LOADS = 160 };

#define NO_PAGE (UINT64_MAX / 2)

static void forget_writes(struct snapshot *snapshot)
{
    ARRAY_EACH(slot, &snapshot->variable)
        snapshot->machine->readable[*slot] = snapshot->machine->writable[*slot] = NO_PAGE;
    snapshot->variable.count = 0;
    snapshot->loads = 0;
    snapshot->displaced.count = 0;
}

void snapshot_set_source(struct snapshot *snapshot, int memory, struct memory_regions regions)
{
    for (size_t slot = 0; slot < PAGE_SLOTS; slot++)
        snapshot->machine->readable[slot] = snapshot->machine->writable[slot] = NO_PAGE;
    snapshot->memory = memory;
    snapshot->regions = regions;
}

void snapshot_reset(struct snapshot *snapshot, bool has_other_threads)
{
    forget_writes(snapshot);
    snapshot->has_other_threads = has_other_threads;
    snapshot->met_unmapped = false;
    snapshot->exposed.count = 0;
}

static bool read_page(const struct snapshot *snapshot, uint64_t number, void *into)
{
    return pread(snapshot->memory, into, PAGE_BYTES, (off_t)(number << PAGE_BITS)) == PAGE_BYTES;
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

static bool fetch(struct snapshot *snapshot, const struct memory_region *region, uint64_t number)
{
    const struct saved_page *saved = find_saved(&snapshot->displaced, number);
    uint64_t address = number << PAGE_BITS;
    uint8_t *copy = copy_of(snapshot, address);

    if (!saved)
        saved = find_saved(&snapshot->exposed, number);
    if (saved)
        memcpy(copy, saved->words, PAGE_BYTES);
    else if (region->own_copy)
        memcpy(copy, (const char *)region->own_copy + (address - region->start), PAGE_BYTES);
    else if (!read_page(snapshot, number, copy))
        return false;
    else if (region->shared || (region->writable && snapshot->has_other_threads))
        save(snapshot, &snapshot->exposed, number);
    return true;
}

static bool load_page(struct snapshot *snapshot, uint64_t number, bool to_write)
{
    struct machine *machine = snapshot->machine;
    size_t slot = number % PAGE_SLOTS;

    if ((to_write ? machine->writable : machine->readable)[slot] == number)
        return true;
    const struct memory_region *region = regions_find(snapshot->regions, number << PAGE_BITS);
    snapshot->met_unmapped |= !region;
    if (!region || !region->readable || (to_write && !region->writable))
        return false;
    if (machine->readable[slot] != number) {
        if (++snapshot->loads > MAX_LOADS)
            return false;
        vacate(snapshot, slot);
        if (!fetch(snapshot, region, number))
            return false;
        machine->readable[slot] = number;
        if (!region->is_constant)
            array_push(&snapshot->variable, (uint16_t)slot);
    }
    if (to_write)
        machine->writable[slot] = number;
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

bool snapshot_find_races(struct snapshot *snapshot)
{
    struct saved_page current;

    snapshot->later.count = 0;
    ARRAY_EACH(page, &snapshot->exposed) {
        current.number = page->number;
        if (!read_page(snapshot, page->number, current.words))
            memset(current.words, 0, PAGE_BYTES);
        if (memcmp(page->words, current.words, PAGE_BYTES) != 0)
            array_push(&snapshot->later, current);
    }
    return snapshot->later.count;
}

void snapshot_blank_races(struct snapshot *snapshot)
{
    ARRAY_EACH(later, &snapshot->later) {
        struct saved_page *page = find_saved(&snapshot->exposed, later->number);

        for (size_t i = 0; i < COUNT_OF(page->words); i++)
            page->words[i] = page->words[i] == later->words[i] ? later->words[i] : 0;
    }
    forget_writes(snapshot);
}

void snapshot_adopt_races(struct snapshot *snapshot)
{
    ARRAY_EACH(page, &snapshot->later)
        *find_saved(&snapshot->exposed, page->number) = *page;
    forget_writes(snapshot);
}
