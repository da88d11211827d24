/* Three releases of one program, for -DRELEASE=1 to 3. The second moves a loop and a short stretch
 * into functions of their own. The third writes the loop in another way. */
#include <unistd.h>

#define CALLED __attribute__((noinline))

static volatile unsigned sink;

// clang-format off
CALLED void first(void) { sink += 1; }
CALLED void second(void) { sink += 2; }
CALLED void third(void) { sink += 3; }
CALLED void fourth(void) { sink += 4; }
CALLED void never(void) { sink += 5; }
// clang-format on

#if RELEASE == 2
CALLED void extracted_loop(unsigned n)
{
    for (unsigned i = 0; i < n; i++) {
        first();
        if (i % 8 == 0)
            second();
        third();
        fourth();
    }
}

CALLED void extracted_step(unsigned n)
{
    sink ^= n;
    if (sink == 777777)
        never();
    sink += n;
}
#endif

CALLED void step(unsigned n)
{
    first();
#if RELEASE == 2
    extracted_step(n);
#else
    sink -= n;
    third();
#endif
    second();
}

CALLED void run(unsigned n)
{
#if RELEASE == 1
    for (unsigned i = 0; i < n; i++) {
        first();
        if (i % 8 == 0)
            second();
        third();
        fourth();
    }
#elif RELEASE == 2
    extracted_loop(n);
#else
    while (n--)
        sink += n;
#endif
}

/* Without a C library's start, so that stepping through it takes no time. */
void _start(void) // NOLINT(bugprone-reserved-identifier)
{
    run(800);
    for (unsigned n = 0; n < 300; n++)
        step(n);
    _exit(0);
}
