/* A little of everything that a profile records. It needs no library, so that it links for any
 * target; with -DBARE it also brings its own entry point for AArch64. */
#define NOINLINE __attribute__((noinline))

#ifndef ROUNDS
#define ROUNDS 60
#endif

enum { SIZE = 24 };

static unsigned numbers[SIZE];
volatile unsigned sink;

static unsigned mix(unsigned value)
{
    return value & 1 ? value * 3 + 1 : value / 2;
}

static unsigned mix_twice(unsigned value)
{
    return mix(value) ^ mix(value + sink);
}

__attribute__((cold)) NOINLINE void complain(unsigned value)
{
    sink = value;
}

NOINLINE unsigned sum(const unsigned *items, unsigned count)
{
    unsigned total = 0;

    for (unsigned i = 0; i < count; i++)
        total += items[i] * 5;
    if (total == 12345) {
        complain(total);
        complain(count);
        total = sink * count;
    }
    return total;
}

NOINLINE unsigned leaf(unsigned value)
{
    for (unsigned i = 0; i < value % 5; i++)
        sink = mix(sink + i);
    return sink;
}

NOINLINE unsigned hop(unsigned value)
{
    return leaf(mix_twice(value));
}

/* NOLINTNEXTLINE(misc-no-recursion) */
NOINLINE unsigned descend(unsigned depth)
{
    if (depth == 0)
        return leaf(sink) + 1;
    sink = descend(depth - 1);
    return sink + depth;
}

static NOINLINE unsigned halve(unsigned value)
{
    return value / 2 + sink;
}

unsigned (*volatile steps[])(unsigned) = {halve, hop, leaf};

NOINLINE int main(void)
{
    for (unsigned round = 0; round < ROUNDS; round++) {
        numbers[round % SIZE] = mix_twice(round);
        sink += sum(numbers, round % SIZE);
        sink += steps[round % 3](round);
        sink += hop(round);
        sink += descend(round % 4);
    }
    return 0;
}

#ifdef BARE
void start(void)
{
    sink = (unsigned)main();
    __asm__ volatile("mov x0, 0\nmov x8, 93\nsvc 0");
}
#endif
