#include "filters/softlbr/aarch64/registers.h"

#include "filters/softlbr/arch.h"
#include "filters/softlbr/clock.h"
#include "filters/softlbr/ptrace_stops.h"

#include <errno.h>
#include <sys/auxv.h>

#define WAIT_FOR_STOP (100 * MILLISECOND)

/* From kernel headers that are newer than those we require. */
enum { HAS_SME = 1 << 23, STREAMING_REGISTERS = 0x40b };

/* At a system call's exit, the kernel shows a flag in place of x7. The true value is back at the
 * next stop, which comes before the thread has run on. */
static bool leave_system_call(pid_t tid)
{
    return ptrace(PTRACE_INTERRUPT, tid, 0, 0) == 0 && ptrace(PTRACE_CONT, tid, 0, 0) == 0 &&
           wait_for_stop(tid, now() + WAIT_FOR_STOP) == STOP_INTERRUPT;
}

static bool get_sve(struct cpu_state *state, pid_t tid, long set)
{
    return ptrace(PTRACE_GETREGSET, tid, set, &(struct iovec){&state->sve, sizeof state->sve}) == 0;
}

/* In SME's streaming mode, the same instructions act on other registers. */
static bool is_streaming(struct cpu_state *state, pid_t tid)
{
    return getauxval(AT_HWCAP2) & HAS_SME && get_sve(state, tid, STREAMING_REGISTERS) &&
           state->sve.holds_registers;
}

enum cpu_state_result cpu_state_read(struct cpu_state *state, pid_t tid)
{
    if (traced_call_number(tid) >= 0 && !leave_system_call(tid))
        return CPU_STATE_GONE;
    errno = 0;
    if (!get_registers(tid, NT_PRSTATUS, &state->registers, sizeof state->registers))
        return errno ? CPU_STATE_GONE : CPU_STATE_FOREIGN;
    if (!(getauxval(AT_HWCAP) & HWCAP_SVE) || is_streaming(state, tid) ||
        !get_sve(state, tid, NT_ARM_SVE))
        state->sve.length = 0;
    return get_registers(tid, NT_PRFPREG, &state->vectors, sizeof state->vectors) &&
                   get_registers(tid, NT_ARM_TLS, &state->thread_pointer,
                                 sizeof state->thread_pointer)
               ? CPU_STATE_READ
               : CPU_STATE_GONE;
}

struct frame_registers cpu_state_frame(const struct cpu_state *state)
{
    return (struct frame_registers){state->registers.pc, state->registers.sp,
                                    state->registers.regs[FRAME_POINTER]};
}
