/* Two groups of functions that call each other, scattered among ones that never run, and a loop
 * whose usual path the compiler is told is the rare one. Usage: scattered [ROUNDS] */
#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))
#define UNUSED_PAGE(name)                                                                          \
    NOINLINE void name(void)                                                                       \
    {                                                                                              \
        __asm__ volatile(".rept 4096\nnop\n.endr");                                                \
    }

static volatile unsigned sink;

NOINLINE unsigned hash_step(unsigned value)
{
    return value * 33 + sink;
}

UNUSED_PAGE(unused_1)

NOINLINE unsigned count_bit(unsigned value)
{
    return (value & 1) + sink;
}

UNUSED_PAGE(unused_2)

NOINLINE unsigned hash(unsigned value)
{
    for (unsigned i = 0; i < 12 + sink; i++) {
        if (__builtin_expect(i % 8 == 7, 1))
            sink = 0;
        else
            value = hash_step(value);
        if (sink)
            abort();
    }
    return value;
}

UNUSED_PAGE(unused_3)

NOINLINE unsigned count_bits(unsigned value)
{
    unsigned bits = 0;

    for (value &= 15; value; value >>= 1)
        bits += count_bit(value);
    return bits;
}

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 10000000;
    unsigned value = 1;

    for (long i = 0; i < rounds; i++)
        value = hash(value + count_bits(value));
    printf("%u\n", value);
    return 0;
}
