/* With -DLIBRARY, a library that calls back; without, the program that uses it. */
#include "subject.h"

void visit(void (*callback)(unsigned), unsigned count);

#ifdef LIBRARY
void visit(void (*callback)(unsigned), unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        work(2);
        callback(i);
    }
}
#else
static void visitor(unsigned number)
{
    work(number * 4);
    sink++;
}

int main(void)
{
    START();
    for (unsigned round = 0; round < 6; round++)
        visit(visitor, round + 2);
}
#endif
