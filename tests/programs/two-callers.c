/* A hot function that takes one path for each of its two callers. Usage: two-callers ROUNDS */
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) unsigned step(unsigned value, int mixes)
{
    if (!mixes)
        return value + 3;
    for (int i = 0; i < mixes; i++)
        value = value % 7 ? value * 33 + 1 : value / 7 + 5;
    return value;
}

__attribute__((noinline)) unsigned gentle(unsigned value)
{
    return step(value, 0) ^ 1;
}

__attribute__((noinline)) unsigned rough(unsigned value)
{
    return step(value, 3 + (int)(value & 3)) ^ 2;
}

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    unsigned value = 1;

    for (long i = 0; i < rounds; i++)
        value = rough(gentle(value));
    printf("%u\n", value);
    return 0;
}
