/* trace-stacks COMMAND...: single-steps an x86-64 program from its first int3 until the function
 * that holds it returns. It prints the mappings as perf script does, then for each instruction
 *
 *     ADDRESS KIND DEPTH RETURN_ADDRESS...
 *
 * KIND is "call", "taken" or "plain". DEPTH is how many calls since the int3 are really open, going
 * by the stack pointer. The return addresses are those that a walk of frame pointers finds. */
#include "common/base/buffer.h"

#include <Zydis/Zydis.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_FRAMES = 127 };

static bool peek(pid_t child, uint64_t address, void *into, size_t size)
{
    struct iovec here = {into, size}, there = {(void *)address, size};

    return process_vm_readv(child, &here, 1, &there, 1, 0) > 0;
}

static struct user_regs_struct next_stop(pid_t child)
{
    struct user_regs_struct registers;
    int status;

    if (waitpid(child, &status, 0) != child || !WIFSTOPPED(status) || WSTOPSIG(status) != SIGTRAP ||
        ptrace(PTRACE_GETREGS, child, 0, &registers) != 0)
        fail("the program did not stop at a trap");
    return registers;
}

static void print_mappings(pid_t child)
{
    char *name = xasprintf("/proc/%d/maps", child), line[4400];
    FILE *maps = fopen(name, "r");

    if (!maps)
        fail_errno("%s", name);
    while (fgets(line, sizeof line, maps)) {
        char *rest, *path = strchr(line, '/');
        uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);

        if (path && rest[3] == 'x')
            printf("PERF_RECORD_MMAP2 1/1: [%#jx(%#jx) @ %#llx 00:00 0 0]: r-xp %s",
                   (uintmax_t)start, (uintmax_t)(end - start), strtoull(rest + 5, NULL, 16), path);
    }
    fclose(maps);
    free(name);
}

static void add_frames(struct buffer *out, pid_t child, const struct user_regs_struct *registers)
{
    uint64_t frame[2], at = registers->rbp;

    for (int i = 1; i < MAX_FRAMES && at >= registers->rsp && peek(child, at, frame, 16); i++) {
        buffer_printf(out, " %jx", (uintmax_t)frame[1]);
        if (frame[0] <= at)
            break;
        at = frame[0];
    }
}

static ZydisDecodedInstruction decode(pid_t child, uint64_t address)
{
    ZydisDecodedInstruction instruction;
    ZydisDecoder decoder;
    uint8_t code[ZYDIS_MAX_INSTRUCTION_LENGTH] = {0};

    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!peek(child, address, code, sizeof code) ||
        ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code, sizeof code, &instruction)))
        fail("no instruction at %#jx", (uintmax_t)address);
    return instruction;
}

static bool is_taken(const ZydisDecodedInstruction *instruction, uint64_t step)
{
    if (instruction->meta.category == ZYDIS_CATEGORY_COND_BR)
        return step != instruction->length;
    return instruction->meta.category == ZYDIS_CATEGORY_UNCOND_BR ||
           instruction->meta.category == ZYDIS_CATEGORY_RET;
}

/* A call is over once the stack pointer has passed its return address. Unwinders set that pointer a
 * few instructions before they jump, so it counts only at a branch. */
static void trace(pid_t child, struct user_regs_struct now)
{
    ARRAY(uint64_t) open_calls = {0};
    struct buffer frames = {0};

    for (;;) {
        ZydisDecodedInstruction instruction = decode(child, now.rip);
        bool is_call = instruction.meta.category == ZYDIS_CATEGORY_CALL;
        uint64_t address = now.rip;

        if (instruction.meta.category == ZYDIS_CATEGORY_RET && !open_calls.count)
            break;
        frames.size = 0;
        add_frames(&frames, child, &now);
        ptrace(PTRACE_SINGLESTEP, child, 0, 0);
        now = next_stop(child);
        bool taken = is_taken(&instruction, now.rip - address);
        printf("%jx %s %zu%.*s\n", (uintmax_t)address,
               is_call ? "call" : (taken ? "taken" : "plain"), open_calls.count, (int)frames.size,
               buffer_text(&frames).data);
        while (taken && open_calls.count && now.rsp > array_last(&open_calls))
            open_calls.count--;
        if (is_call)
            array_push(&open_calls, now.rsp);
    }
    array_deinit(&open_calls);
    buffer_deinit(&frames);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        fail("usage: trace-stacks COMMAND...");
    pid_t child = fork();
    if (child < 0)
        fail_errno("fork");
    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, 0, 0);
        execv(argv[1], argv + 1);
        fail_errno("%s", argv[1]);
    }
    next_stop(child);
    ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_EXITKILL);
    ptrace(PTRACE_CONT, child, 0, 0);
    struct user_regs_struct start = next_stop(child);
    print_mappings(child);
    trace(child, start);
    return fclose(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
