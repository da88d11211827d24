// Throws through a frame with a destructor.
#include "subject.h"

namespace
{
struct Guard {
    ~Guard()
    {
        work(6);
    }
};

APART void inner(unsigned round)
{
    work(8);
    if (round % 4 == 1)
        throw round;
}

APART void outer(unsigned round)
{
    const Guard guard;

    inner(round);
    work(3);
}

APART void attempt(unsigned round)
{
    try {
        outer(round);
    } catch (unsigned caught) {
        work(caught + 10);
    }
    work(2);
}
} // namespace

int main()
{
    attempt(1); // The first throw takes long to bind its symbols.
    START();
    for (unsigned round = 0; round < 8; round++)
        attempt(round);
}
