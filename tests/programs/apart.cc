// Two units, made by compiling this with and without -DSECOND, with what debug layouts differ in:
// members defined away from their declarations, shared inlinees, a cold part, twins that a linker
// may fold, and a function that it may drop.
#define NOINLINE __attribute__((noinline))

struct Counter {
    unsigned total = 0;
    NOINLINE void add(unsigned value);
    unsigned mixed(unsigned value) const
    {
        return value & 1 ? value * 3 + total : value / 2;
    }
};

unsigned twin_a(unsigned value);
unsigned twin_b(unsigned value);
unsigned walk(Counter &counter, unsigned steps);
extern volatile unsigned sink;

#ifdef SECOND
volatile unsigned sink;

void Counter::add(unsigned value)
{
    for (unsigned i = 0; i < (value & 7); i++)
        total += mixed(value + sink);
}

NOINLINE unsigned twin_a(unsigned value)
{
    return value * sink + 5;
}

NOINLINE unsigned twin_b(unsigned value)
{
    return value * sink + 5;
}

unsigned dropped(unsigned value)
{
    return twin_a(value) + twin_b(value + 1);
}
#else
__attribute__((cold)) NOINLINE static void complain(unsigned value)
{
    sink = value;
}

NOINLINE unsigned walk(Counter &counter, unsigned steps)
{
    for (unsigned i = 0; i < steps; i++) {
        counter.add(counter.mixed(i) + sink);
        if (counter.total == 0x12345678)
            complain(i);
    }
    return counter.total;
}

// With an argument, it goes on until it is killed.
int main(int argc, char **)
{
    Counter counter;
    for (unsigned round = 0; argc > 1 || round < 60000; round++)
        sink = (walk(counter, 40 + sink) + twin_a(round) + twin_b(round)) == 1;
    return 0;
}
#endif
