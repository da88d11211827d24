/* Recursion of one function from two places, of two functions, and through a pointer. */
#include "subject.h"

APART static unsigned tree(unsigned depth)
{
    if (depth < 2) {
        work(depth + 1);
        return sink;
    }
    unsigned left = tree(depth - 1);
    unsigned right = tree(depth - 2);

    sink = left;
    return left ^ right;
}

static void pong(unsigned depth);

APART static void ping(unsigned depth)
{
    if (depth)
        pong(depth - 1);
    sink++;
}

APART static void pong(unsigned depth)
{
    work(2);
    ping(depth);
    sink--;
}

static void descend(unsigned depth);
static void (*volatile steps[])(unsigned) = {work, descend};

APART static void descend(unsigned depth)
{
    work(1);
    steps[depth > 3](depth - 1);
    sink++;
}

int main(void)
{
    START();
    for (unsigned round = 0; round < 3; round++) {
        sink += tree(5 + round);
        ping(6 + round);
        descend(8);
        work(40);
    }
}
