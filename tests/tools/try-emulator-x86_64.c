/* Every register points at memory of our own, which no instruction may touch. */
#include "filters/softlbr/emulator/trace.h"
#include "tests/tools/try-emulator.h"

#include <asm/prctl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { OWN = 0x40000000, OWN_SIZE = 0x40000000, CODE = 0x20000000, BREAKPOINT = 0xcc };
enum { MXCSR_OFFSET = 24, DEFAULT_MXCSR = 0x1f80 };

static struct sigaction emulators_action;
static uint8_t code[PAGE_BYTES];

static _Noreturn void report_escape(void)
{
    for (int i = 0; i < MAX_INSTRUCTION_SIZE; i++)
        dprintf(STDERR_FILENO, "%02x ", code[i]);
    fail("this instruction acts outside its copy");
}

/* Our memory is inaccessible, so that reads show too. */
static void check_fault(int number, siginfo_t *info, void *context)
{
    if ((uintptr_t)info->si_addr - OWN < OWN_SIZE)
        report_escape();
    emulators_action.sa_sigaction(number, info, context);
}

/* Random bytes seldom reach the longer opcodes and the vector encodings. */
static void invent_instruction(void)
{
    static const char *const openings[] = {
        "",         "",         "\x0f",         "\x48",         "\x48\x0f",     "\x66\x0f",
        "\xf3\x0f", "\xf2\x0f", "\xf3\x48\x0f", "\x66\x0f\x38", "\x66\x0f\x3a", "\x0f\x01",
        "\x0f\xae", "\x0f\xc7", "\xf3",         "\xf0",         "\x67",         "\x64",
        "\x65\x48", "\xc5",     "\xc4\xe2",     "\xc4\xe3",     "\x62\xf1",     "\x62\xf2"};
    const char *opening = openings[lrand48() % (long)COUNT_OF(openings)];

    memset(code, BREAKPOINT, 2 * MAX_INSTRUCTION_SIZE);
    for (int i = 0; i < MAX_INSTRUCTION_SIZE; i++)
        code[i] = lrand48() % 4 ? (uint8_t)lrand48() : 0;
    for (size_t i = 0; opening[i]; i++)
        code[i] = (uint8_t)opening[i];
}

static struct cpu_state pointing_at_own_memory(void)
{
    struct cpu_state state = {0};
    uint64_t words[sizeof state.registers / sizeof(uint64_t)];

    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = OWN + OWN_SIZE / 4;
    memcpy(&state.registers, words, sizeof words);
    state.registers.rip = CODE;
    state.registers.eflags = state.registers.fs_base = state.registers.gs_base = 0;
    memcpy(state.vectors + MXCSR_OFFSET, &(uint32_t){DEFAULT_MXCSR}, sizeof(uint32_t));
    return state;
}

/* The registers that no translation may change. */
static uint64_t own_settings(void)
{
    uint64_t fs_base = 0, gs_base = 0;

    syscall(SYS_arch_prctl, ARCH_GET_FS, &fs_base);
    syscall(SYS_arch_prctl, ARCH_GET_GS, &gs_base);
    return fs_base ^ gs_base << 1 ^ (__builtin_ia32_stmxcsr() & ~0x3fU);
}

void try_instructions(long count)
{
    static const struct memory_region regions[] = {
        {.start = CODE, .end = CODE + PAGE_BYTES, .code_hash = 1, .readable = true},
        {.start = OWN, .end = (uint64_t)OWN + OWN_SIZE, .readable = true, .writable = true}};
    static struct snapshot snapshot;
    static struct code_cache cache;
    static struct burst_trace trace;
    struct cpu_state state = pointing_at_own_memory();
    int memory = memfd_create("program", 0);
    uint64_t settings = own_settings();
    long touching = 0;

    if (memory < 0 || ftruncate(memory, (off_t)OWN + OWN_SIZE) != 0 ||
        mmap((void *)OWN, OWN_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE,
             -1, 0) == MAP_FAILED)
        fail_errno("cannot lay out memory");
    snapshot.machine = machine_create();
    sigaction(SIGSEGV,
              &(struct sigaction){.sa_sigaction = check_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK},
              &emulators_action);
    snapshot_set_source(&snapshot, memory, (struct memory_regions){regions, COUNT_OF(regions)});
    code_cache_init(&cache, snapshot.machine);
    trace_init(&trace, &cache);
    for (long i = 0; i < count; i++) {
        invent_instruction();
        if (pwrite(memory, code, sizeof code, CODE) != sizeof code)
            fail_errno("cannot write the code");
        trace.count = trace.instructions = 0;
        code_cache_make_room(&cache);
        code_cache_doubt_variable(&cache);
        snapshot_reset(&snapshot, false);
        trace_run(&trace, &snapshot, &state, EXIT_AFTER_GAP, (struct trace_limits){100, INT64_MAX});
        if (own_settings() != settings)
            report_escape();
        touching += snapshot.loads > 1;
    }
    printf("%ld of %ld touched the copy\n", touching, count);
}
