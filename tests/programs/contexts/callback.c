/* The C library calls back: one function that returns to it, and one that jumps into it. */
#include "subject.h"

#include <stdlib.h>
#include <string.h>

static char words[][8] = {"pear", "fig", "lime", "apple", "plum", "date", "kiwi", "lemon"};

static int by_initial(const void *a, const void *b)
{
    work(2);
    return *(const char *)b - *(const char *)a;
}

static int by_spelling(const void *a, const void *b)
{
    work(1);
    return strcmp(a, b);
}

APART static void sort(int (*compare)(const void *, const void *))
{
    work(10);
    qsort(words, sizeof words / sizeof *words, sizeof *words, compare);
    work(10);
}

int main(void)
{
    START();
    for (unsigned round = 0; round < 3; round++) {
        sort(by_initial);
        sort(by_spelling);
    }
}
