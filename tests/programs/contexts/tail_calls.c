/* Chains of direct and indirect tail calls, one of them into the C library. */
#include "subject.h"

#include <string.h>

static const char *volatile text = "a few words";

APART static void last(unsigned rounds)
{
    work(rounds);
    sink++;
}

APART static void middle(unsigned rounds)
{
    sink += rounds;
    last(rounds + 1);
}

static void (*volatile choices[])(unsigned) = {middle, last, work};

APART static void first(unsigned rounds)
{
    work(2);
    choices[rounds % 3](rounds);
}

APART static size_t length(void)
{
    work(3);
    return strlen(text);
}

int main(void)
{
    START();
    for (unsigned round = 0; round < 20; round++) {
        first(round);
        middle(round % 4);
        sink += length();
    }
}
