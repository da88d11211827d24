/* Leaves several frames at once. */
#include "subject.h"

#include <setjmp.h>

static jmp_buf escape;

APART static void inner(unsigned round)
{
    work(3);
    if (round % 3)
        longjmp(escape, 1);
    sink++;
}

APART static void outer(unsigned round)
{
    work(round % 5);
    inner(round);
    sink++;
}

APART static void attempt(unsigned round)
{
    if (setjmp(escape))
        work(4);
    else
        outer(round);
    sink++;
}

int main(void)
{
    START();
    for (unsigned round = 0; round < 24; round++)
        attempt(round);
}
