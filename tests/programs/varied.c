/* varied [ROUNDS]: takes the same branches in every round, and each depends on the results of some
 * unusual instructions. Without ROUNDS it never ends. */
#include <alloca.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

enum { PAGE = 4096, FAR = 4 << 20 };

static uint64_t state;
static _Alignas(PAGE) unsigned char bytes[2 * FAR + 3 * PAGE];
static int numbers[64];
static __thread uint64_t thread_local_word;
static jmp_buf landing;

static uint64_t next(void)
{
    state = (state ^ state >> 29) * 0x9e3779b97f4a7c15 + 1;
    return state;
}

/* Makes all later branches depend on every bit of the value. */
APART static void observe(uint64_t value)
{
    state += value;
    for (int bit = 60; bit < 64; bit++)
        if (next() >> bit & 1)
            __asm__ volatile("nop");
}

APART static void observe_bytes(const void *data, size_t size)
{
    uint64_t sum = 0, word;

    for (size_t i = 0; i < size; i += sizeof word) {
        memcpy(&word, (const char *)data + i, sizeof word);
        sum = sum * 31 + word;
    }
    observe(sum);
}

/* Each defines integers, floating_point, memory, strings and extensions. */
#ifdef __aarch64__
#include "varied-aarch64.h"
#else
#include "varied-x86_64.h"
#endif

/* These choose vector code to suit the processor. */
APART static void library(void)
{
    char *text = (char *)bytes + 2 * PAGE - 100;
    size_t length = 150 + next() % 100;

    memset(text, 'x', length);
    text[length] = '\0';
    text[next() % length] = 'y';
    memmove(text + 1, text, length / 2);
    observe(strlen(text) + (size_t)(strrchr(text, 'y') - text) + (strcmp(text, text + 1) < 0));
}

APART static void descend(int depth)
{
    volatile char *room = alloca(16 + next() % 64);

    room[0] = (char)depth;
    if (depth)
        descend(depth - 1);
    observe((uint64_t)room[0]);
}

APART static void calls(void)
{
    descend(4);
}

APART static void leap(void)
{
    observe(1);
    longjmp(landing, 1);
}

APART static void long_jump(void)
{
    if (!setjmp(landing))
        leap();
    observe(2);
}

APART static void play_round(void)
{
    static void (*volatile const parts[])(void) = {integers, floating_point, memory,    strings,
                                                   library,  calls,          long_jump, extensions};

    state = 1;
    for (int i = 0; i < 64; i++)
        numbers[i] = (int)next();
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        parts[i]();
    observe(3);
}

int main(int argc, char **argv)
{
    volatile long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : -1;

    play_round();
    while (rounds--)
        play_round();
}
