/* Each instruction that the emulator completes is also single-stepped in a child with the same
 * registers and memory. Both must end up alike. We have nothing mapped at the child's addresses. */
#include "filters/softlbr/aarch64/instruction.h"
#include "filters/softlbr/aarch64/registers.h"
#include "filters/softlbr/emulator/trace.h"
#include "filters/softlbr/procfs.h"
#include "filters/softlbr/remote_memory.h"
#include "tests/tools/try-emulator.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define SVC 0xd4000001

/* Code and data get different slots. */
enum { CODE = 0x20100000, DATA = 0x40000000, DATA_SIZE = 4 * PAGE_BYTES, MAPPED = 1 << 16 };

static pid_t child;
static struct snapshot snapshot;
static struct code_cache cache;
static struct burst_trace trace;
static struct cpu_state before, after;
static uint8_t data[DATA_SIZE];
static uint32_t word;

static uint64_t random_word(void)
{
    return (uint64_t)mrand48() << 32 ^ (uint32_t)mrand48();
}

static void fill_randomly(void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i += sizeof(uint64_t))
        memcpy((char *)bytes + i, &(uint64_t){random_word()}, sizeof(uint64_t));
}

static void start_child(void)
{
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;

    child = fork();
    if (child == 0) {
        if (mmap((void *)CODE, MAPPED, PROT_READ | PROT_EXEC, flags, -1, 0) != MAP_FAILED &&
            mmap((void *)DATA, MAPPED, PROT_READ | PROT_WRITE, flags, -1, 0) != MAP_FAILED &&
            ptrace(PTRACE_TRACEME, 0, 0, 0) == 0)
            __builtin_trap();
        _exit(EXIT_FAILURE);
    }
    fill_randomly(data, sizeof data);
    if (waitpid(child, NULL, 0) != child ||
        ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_EXITKILL) ||
        !remote_write(child, DATA, data, sizeof data))
        fail_errno("cannot start a child");
}

/* Most random words are unallocated, and few name the registers that need care. */
static uint32_t invent_instruction(void)
{
    static const uint32_t openings[][2] = {{0, 0},
                                           {0x0a000000, 0x08000000},
                                           {0x3b000000, 0x38000000},
                                           {0x3b3ff000, 0x39000000},
                                           {0x3a000000, 0x28000000},
                                           {0x3f007c00, 0x08007c00},
                                           {0xbe200000, 0x0c000000},
                                           {0xbe1f0000, 0x0c000000},
                                           {0x3f200000, 0x19000000},
                                           {0x3bffc000, 0x18000000},
                                           {0x1c000000, 0x10000000},
                                           {0x0e000000, 0x0a000000},
                                           {0x1f000000, 0x1a000000},
                                           {0x1c000000, 0x14000000},
                                           {0xffd80000, 0xd5180000},
                                           {0xfffff01f, 0xd503201f},
                                           {0x9e000000, 0x04000000},
                                           {0xbe000000, 0xa4000000},
                                           {0x9e400000, 0x84400000},
                                           {0x9fc00000, 0x85800000},
                                           {0xff3ee000, 0x04102000},
                                           {0xffa0f800, 0x04205000},
                                           {0xff9ffc1f, 0xd61f0000},
                                           {0xffffffe0, 0xd50b7420}};
    static const uint32_t special[] = {X16, X17, X18, LINK, STACK_POINTER};
    static const int fields[] = {RD, RN, RA, RM};
    const uint32_t *opening = openings[lrand48() % (long)COUNT_OF(openings)];
    uint32_t invented = (uint32_t)mrand48();

    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (lrand48() % 3 == 0)
            invented = (invented & ~(0x1fU << fields[i])) |
                       special[lrand48() % (long)COUNT_OF(special)] << fields[i];
    return (invented & ~opening[0]) | opening[1];
}

/* Mostly a pointer near the edge of a page, so that a wrong size shows. */
static uint64_t invent_value(void)
{
    uint64_t pointer = DATA + DATA_SIZE / 2 - 80 + (uint64_t)lrand48() % 96;

    switch (lrand48() % 6) {
    case 0:
        return random_word();
    case 1:
        return (uint64_t)lrand48() % 40 - 8;
    case 2:
        return pointer | random_word() << 56;
    case 3:
        return pointer & ~UINT64_C(15);
    default:
        return pointer;
    }
}

static void invent_state(bool with_vectors)
{
    struct user_regs_struct registers = {.sp = DATA + DATA_SIZE / 2 - 16 * (lrand48() % 4),
                                         .pc = CODE,
                                         .pstate = (uint32_t)mrand48() & 0xf0000000};

    for (size_t i = 0; i < COUNT_OF(registers.regs); i++)
        registers.regs[i] = invent_value();
    set_registers(child, NT_PRSTATUS, &registers, sizeof registers);
    if (with_vectors && before.sve.length) {
        fill_randomly(before.sve.registers, sizeof before.sve.registers);
        before.sve.holds_registers = true;
        set_registers(child, NT_ARM_SVE, &before.sve, sizeof before.sve);
    } else if (with_vectors) {
        fill_randomly(before.vectors.vregs, sizeof before.vectors.vregs);
        set_registers(child, NT_PRFPREG, &before.vectors, sizeof before.vectors);
    }
    if (cpu_state_read(&before, child) != CPU_STATE_READ)
        fail_errno("cannot read the child's registers");
}

static void check(bool is_alike, const char *what)
{
    if (!is_alike)
        fail("%08x: the emulator differs from the processor in %s", word, what);
}

static bool step_child(void)
{
    int status;

    ptrace(PTRACE_SINGLESTEP, child, 0, 0);
    return waitpid(child, &status, 0) == child && WSTOPSIG(status) == SIGTRAP &&
           cpu_state_read(&after, child) == CPU_STATE_READ;
}

static void compare_memory(void)
{
    static uint8_t stepped[DATA_SIZE];
    const struct machine *machine = snapshot.machine;

    for (size_t at = 0; at < DATA_SIZE; at += PAGE_BYTES)
        if (machine->writable[(DATA + at) / PAGE_BYTES % PAGE_SLOTS] == (DATA + at) / PAGE_BYTES)
            snapshot_read(&snapshot, DATA + at, data + at, PAGE_BYTES);
    check(remote_read(child, DATA, stepped, DATA_SIZE) && !memcmp(data, stepped, DATA_SIZE),
          "memory");
}

static void compare_registers(void)
{
    static uint8_t emulated[SVE_STATE_SIZE];
    struct machine *machine = snapshot.machine;
    size_t size = machine->has_sve ? (VECTOR_REGISTERS + 2) * machine->vector_length
                                   : sizeof after.vectors.vregs;

    check((trace.count > 1 ? trace.steps[1].to : CODE + WORD) == (after.registers.pc & UNTAGGED),
          "the next address");
    check(!memcmp(machine->registers, after.registers.regs, sizeof after.registers.regs) &&
              machine->registers[STACK_POINTER] == after.registers.sp &&
              machine->thread_pointer == after.thread_pointer,
          "registers");
    check(machine->flags == (after.registers.pstate & 0xf0000000) &&
              machine->fpcr == after.vectors.fpcr && machine->fpsr == after.vectors.fpsr,
          "flags");
    memcpy(emulated, machine->vectors, size);
    machine_start(machine, &after, NULL);
    check(!memcmp(emulated, machine->vectors, size), "vectors");
}

/* These differ by design: pointer authentication, and the clock. */
static bool is_comparable(const struct aarch64_instruction *instruction)
{
    return instruction->treatment > TREAT_SYSTEM_CALL && !instruction->authenticates &&
           !matches(word, 0xfffffd1f, 0xd503211f) && !matches(word, 0xffff0000, 0xdac10000) &&
           !matches(word, 0xffffff00, 0xd53be000) &&
           !(instruction->kind != EXIT_ONWARD && instruction->target - CODE <= WORD &&
             instruction->target) &&
           !(instruction->access.is_exclusive && instruction->access.stores);
}

/* Returns whether it has touched the copy. */
static bool try_one(bool with_new_vectors)
{
    struct aarch64_instruction instruction;

    word = invent_instruction();
    ptrace(PTRACE_POKETEXT, child, (long)CODE, (uint64_t)SVC << 32 | word);
    snapshot_reset(&snapshot, false);
    if (!instruction_fetch(&instruction, &snapshot, CODE) || !is_comparable(&instruction))
        return false;
    invent_state(with_new_vectors);
    trace.count = trace.instructions = 0;
    code_cache_make_room(&cache);
    code_cache_doubt_variable(&cache);
    trace_run(&trace, &snapshot, &before, EXIT_AFTER_GAP, (struct trace_limits){100, INT64_MAX});
    uint64_t pause = snapshot.machine->pause;
    if (pause == PAUSE_READ || pause == PAUSE_WRITE || pause == PAUSE_UNSUPPORTED)
        return false;
    bool completes = step_child();
    /* The processor may lack a skipped instruction or a jump, and a branch may lead nowhere. */
    if (pause == PAUSE_END || !completes) {
        check(pause == PAUSE_END
                  ? !completes || instruction.kind != EXIT_ONWARD
                  : instruction.treatment == TREAT_SKIP || instruction.kind == EXIT_JUMP,
              "whether it faults");
        return false;
    }
    compare_registers();
    if (instruction.treatment == TREAT_ACCESS)
        compare_memory();
    return instruction.treatment == TREAT_ACCESS;
}

void try_instructions(long count)
{
    static const struct memory_region regions[] = {
        {.start = CODE, .end = CODE + PAGE_BYTES, .code_hash = 1, .readable = true},
        {.start = DATA, .end = DATA + DATA_SIZE, .readable = true, .writable = true}};
    long touching = 0;

    start_child();
    snapshot.machine = machine_create();
    snapshot_set_source(&snapshot, procfs_open("%d/mem", child),
                        (struct memory_regions){regions, COUNT_OF(regions)});
    code_cache_init(&cache, snapshot.machine);
    trace_init(&trace, &cache);
    invent_state(false);
    for (long i = 0; i < count; i++)
        touching += try_one(i % 8 == 0);
    printf("%ld of %ld touched the copy\n", touching, count);
}
