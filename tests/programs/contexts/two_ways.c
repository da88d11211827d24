/* A callee whose branch goes one way for one caller and the other way for the other. With -DCALLEE
 * or -DCALLERS, only that half. */
#include <stdlib.h>

#define APART __attribute__((noinline))

unsigned route(unsigned value, int rises);
unsigned rise(unsigned value);
unsigned fall(unsigned value);

extern volatile unsigned sink;

#ifndef CALLERS
volatile unsigned sink;

APART unsigned rise(unsigned value)
{
    return value * 33 + sink;
}

APART unsigned fall(unsigned value)
{
    return value / 7 + sink;
}

/* Too large to be inlined without a profile. */
#define STIR(value) (sink = (value) ^ sink * 31, sink += (value) >> 3, sink ^= (value) << 5)
#define STIR_WELL(value) (STIR(value), STIR((value) + 1), STIR((value) + 2), STIR((value) + 3))

unsigned route(unsigned value, int rises)
{
    STIR_WELL(value);
    if (rises)
        value = rise(value) + 1;
    else
        value = fall(value) * 3;
    STIR_WELL(value);
    return value;
}
#endif

#ifndef CALLEE
static volatile int yes = 1, no = 0;

APART unsigned upward(unsigned value)
{
    return route(value, yes) ^ 1;
}

APART unsigned downward(unsigned value)
{
    return route(value, no) ^ 2;
}

/* Compilers find a call hot only if more than 1% of all counts are lower. */
APART static void seldom(void)
{
    sink += 1;
    sink *= 3;
    sink ^= 5;
    sink -= 7;
    sink |= 9;
    sink <<= 1;
}

int main(int argc, char **argv)
{
    for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1; rounds; rounds--) {
        sink = downward(upward(sink));
        if (rounds % 4 == 0)
            seldom();
    }
}
#endif
