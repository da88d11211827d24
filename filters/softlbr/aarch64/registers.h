/* The register sets of a thread that ptrace has stopped. */
#ifndef FILTERS_SOFTLBR_AARCH64_REGISTERS_H
#define FILTERS_SOFTLBR_AARCH64_REGISTERS_H

#include <elf.h>
#include <stdbool.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

/* False unless the set fills the buffer, as a 32-bit thread's general registers do not. */
static inline bool get_registers(pid_t tid, long set, void *into, size_t size)
{
    struct iovec buffer = {into, size};

    return ptrace(PTRACE_GETREGSET, tid, set, &buffer) == 0 && buffer.iov_len == size;
}

static inline void set_registers(pid_t tid, long set, const void *from, size_t size)
{
    ptrace(PTRACE_SETREGSET, tid, set, &(struct iovec){(void *)from, size});
}

/* The number of the call at whose entry or exit it has stopped, or -1 at any other stop. */
static inline int traced_call_number(pid_t tid)
{
    int number;

    return get_registers(tid, NT_ARM_SYSTEM_CALL, &number, sizeof number) ? number : -1;
}

#endif
