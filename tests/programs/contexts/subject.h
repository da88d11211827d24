/* The programs here are single-stepped from START() to the end of main. */
#ifndef SUBJECT_H
#define SUBJECT_H

#define APART __attribute__((noinline))

#ifdef __x86_64__
#define START() __asm__ volatile("int3" ::: "memory")
#else
#define START()
#endif

static volatile unsigned sink;

APART static void work(unsigned rounds)
{
    for (unsigned i = 0; i < rounds; i++)
        if (sink % 3)
            sink += i;
        else
            sink = sink * 5 + 1;
}

#endif
