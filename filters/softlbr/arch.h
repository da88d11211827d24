/* All that softlbr needs to know of a processor. Each has a folder, whose machine.h defines
 * struct machine, struct cpu_state and the constants, and whose files implement this header. */
#ifndef FILTERS_SOFTLBR_ARCH_H
#define FILTERS_SOFTLBR_ARCH_H

#include "filters/softlbr/emulator/modelled_instruction.h"

#ifdef __aarch64__
#include "filters/softlbr/aarch64/machine.h"
#else
#include "filters/softlbr/x86_64/machine.h"
#endif

#include <stdbool.h>
#include <sys/types.h>

/* Why this processor will not do, or NULL. */
const char *arch_check(void);

/* Threads that the caller has stopped with ptrace. */

enum cpu_state_result { CPU_STATE_READ, CPU_STATE_GONE, CPU_STATE_FOREIGN /* 32-bit code */ };

enum cpu_state_result cpu_state_read(struct cpu_state *state, pid_t tid);

/* Whether the stop came during a system call, or during a page fault, as far as can be told. */
bool was_in_system_call(pid_t tid);
bool was_in_page_fault(pid_t tid);

/* The kernel's own results, which the program never sees. */
enum { ERESTARTSYS = 512, ERESTARTNOINTR, ERESTARTNOHAND, ERESTART_RESTARTBLOCK = 516 };

struct system_call {
    uint64_t number, arguments[6];
    int64_t result;
    uint64_t return_address, stack_pointer;
    bool is_rewound; /* The kernel is about to make it again, and `result` means nothing. */
};

/* False if the thread is not in one. It may also be false for one that needs no repair. */
bool system_call_read(struct system_call *call, pid_t tid);
/* Makes the thread, once detached, start the call afresh, unless a signal handler runs first and so
 * makes it fail with EINTR. Returns STOP_NONE, or another stop that it has been brought to. With
 * STOP_SYSCALL, it has made the call again, and that may need repair in turn. */
int system_call_restart(pid_t tid, const struct system_call *call);
/* Makes the thread return from this call, or else make it, when it goes on. */
void system_call_return(pid_t tid, const struct system_call *call);
void system_call_repeat(pid_t tid, const struct system_call *call);

/* The machine that runs translated code. */

/* A process has at most one, since it takes over the signals that instructions raise. */
struct machine *machine_create(void);

/* Makes the next machine_run start at `code`, with these registers. */
void machine_start(struct machine *machine, const struct cpu_state *state, const uint8_t *code);

/* Returns a PAUSE value. From PAUSE_END up, it needs machine_start again. */
int machine_run(struct machine *machine);

/* Where translations may start. */
uint8_t *machine_first_code(struct machine *machine);

void machine_clear_slot(struct machine *machine, struct lookup_slot *slot);

struct frame_registers {
    uint64_t program_counter, stack_pointer, frame_pointer;
};

struct frame_registers cpu_state_frame(const struct cpu_state *state);
/* The program counter is only known after PAUSE_SYSTEM_CALL, and is then the return address. */
struct frame_registers machine_frame(const struct machine *machine);

/* Call stacks. A call moves the stack pointer down by PUSHED_BY_CALL bytes. */

struct snapshot;

struct return_slot {
    uint64_t address; /* On the program's stack. The word below the caller's part will do. */
    uint64_t return_address;
};

/* The address in code that a word of a frame record stands for. */
uint64_t strip_return_address(uint64_t saved);

/* The innermost frame if only a link register holds it, or else zeros. */
struct return_slot find_linked_frame(struct snapshot *snapshot, const struct cpu_state *state);

/* Translation. */

enum exit_kind {
    EXIT_ONWARD, /* No branch: the block has ended for another reason. */
    EXIT_CONDITIONAL,
    EXIT_JUMP,
    EXIT_INDIRECT_JUMP,
    EXIT_CALL,
    EXIT_INDIRECT_CALL,
    EXIT_RETURN,
};

struct translation {
    uint8_t original[MAX_INSTRUCTION_SIZE], length;
    enum exit_kind kind;
    bool ends_run; /* It pauses with PAUSE_END or a later value. */
    bool may_switch_stacks;
    struct modelled_instruction model;
};

/* These add at most MAX_TRANSLATION_SIZE bytes at `*code`, and move it on. A branch, when taken,
 * adds a step with this exit to the trace. False if the program could run nothing there. */
bool translate_instruction(struct snapshot *snapshot, uint64_t address, uint32_t exit,
                           uint8_t **code, struct translation *translation);
void translate_jump(struct machine *machine, uint64_t target, uint32_t exit, uint8_t **code);

/* Serves PAUSE_INTERPRET, after so many instructions since machine_start. False, leaving the
 * machine in no useful state, if the instruction cannot be completed. */
bool interpret_instruction(struct snapshot *snapshot, uint64_t instructions);

#endif
