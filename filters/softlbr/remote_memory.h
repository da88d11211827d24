/* Another process's memory. These fail unless the process itself could make the whole access. */
#ifndef FILTERS_SOFTLBR_REMOTE_MEMORY_H
#define FILTERS_SOFTLBR_REMOTE_MEMORY_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>

static inline bool remote_read(pid_t tid, uint64_t address, void *into, size_t size)
{
    struct iovec here = {into, size}, there = {(void *)address, size};

    return process_vm_readv(tid, &here, 1, &there, 1, 0) == (ssize_t)size;
}

static inline bool remote_write(pid_t tid, uint64_t address, const void *from, size_t size)
{
    struct iovec here = {(void *)from, size}, there = {(void *)address, size};

    return process_vm_writev(tid, &here, 1, &there, 1, 0) == (ssize_t)size;
}

#endif
