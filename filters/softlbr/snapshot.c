#include "filters/softlbr/snapshot.h"

#include <sys/uio.h>

/* This bounds how long a thread stays stopped. */
enum { MAX_LOADS = 1024 };

#define NO_PAGE (UINT64_MAX / 2)

void snapshot_reset(struct snapshot *snapshot, pid_t tid, const struct maps *maps)
{
    for (size_t slot = 0; slot < PAGE_SLOTS; slot++)
        snapshot->machine->readable[slot] = snapshot->machine->writable[slot] = NO_PAGE;
    snapshot->tid = tid;
    snapshot->maps = maps;
    snapshot->loads = snapshot->data_pages = 0;
    snapshot->displaced.count = 0;
}

static uint8_t *copy_of(const struct snapshot *snapshot, uint64_t address)
{
    return snapshot->machine->pages + address % ((uint64_t)PAGE_SLOTS * PAGE_BYTES);
}

static struct displaced_page *find_displaced(const struct snapshot *snapshot, uint64_t number)
{
    ARRAY_EACH(page, &snapshot->displaced)
        if (page->number == number)
            return page;
    return NULL;
}

static void vacate(struct snapshot *snapshot, size_t slot)
{
    struct machine *machine = snapshot->machine;
    uint64_t changed = machine->writable[slot];

    machine->readable[slot] = machine->writable[slot] = NO_PAGE;
    if (changed == NO_PAGE)
        return;
    struct displaced_page *page = find_displaced(snapshot, changed);
    if (!page) {
        array_reserve(&snapshot->displaced, snapshot->displaced.count + 1);
        page = &snapshot->displaced.items[snapshot->displaced.count++];
    }
    page->number = changed;
    memcpy(page->bytes, copy_of(snapshot, changed << PAGE_BITS), PAGE_BYTES);
}

static bool fetch(struct snapshot *snapshot, uint64_t number)
{
    const struct displaced_page *displaced = find_displaced(snapshot, number);
    uint64_t address = number << PAGE_BITS;
    struct iovec here = {copy_of(snapshot, address), PAGE_BYTES};
    struct iovec there = {(void *)address, PAGE_BYTES};

    if (!displaced)
        return process_vm_readv(snapshot->tid, &here, 1, &there, 1, 0) == PAGE_BYTES;
    memcpy(here.iov_base, displaced->bytes, PAGE_BYTES);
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
        const struct mapping *mapping = maps_find(snapshot->maps, number << PAGE_BITS);

        if (!mapping || !mapping->writable)
            return false;
        machine->writable[slot] = number;
    }
    return true;
}

bool snapshot_load(struct snapshot *snapshot, uint64_t address, uint64_t last_byte, bool to_write)
{
    uint64_t first = address >> PAGE_BITS, last = last_byte >> PAGE_BITS;

    snapshot->data_pages += snapshot->machine->readable[last % PAGE_SLOTS] != last;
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

void snapshot_deinit(struct snapshot *snapshot)
{
    array_deinit(&snapshot->displaced);
}
