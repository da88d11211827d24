/* A program whose runs each do one of two jobs. Usage: two-jobs sum|scramble ROUNDS */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile unsigned events[16];

__attribute__((noinline)) static unsigned sum(unsigned value)
{
    return value % 3 ? value + 5 : value / 3;
}

#define NOTE(bit)                                                                                  \
    if (value >> (bit) & 1)                                                                        \
    events[bit]++

__attribute__((noinline)) static unsigned scramble(unsigned value)
{
    NOTE(3);
    NOTE(4);
    NOTE(5);
    NOTE(6);
    NOTE(7);
    NOTE(8);
    NOTE(9);
    NOTE(10);
    NOTE(11);
    NOTE(12);
    NOTE(13);
    return value * 1103515245 + 12345;
}

int main(int argc, char **argv)
{
    unsigned value = 1;

    if (argc != 3)
        return 2;
    unsigned (*volatile job)(unsigned) = strcmp(argv[1], "sum") == 0 ? sum : scramble;
    for (long left = strtol(argv[2], NULL, 10); left > 0; left--)
        value = job(value);
    printf("%u\n", value);
    return 0;
}
