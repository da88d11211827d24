// Indirect calls, virtual calls and memory operations, for value profiles. Usage: value-sites
// ROUNDS
#include <cstdio>
#include <cstdlib>
#include <cstring>

struct Shape {
    virtual long area(long side) const = 0;
    virtual ~Shape() = default;
};

struct Square : Shape {
    long area(long side) const override
    {
        return side * side;
    }
};

namespace
{
struct Triangle : Shape {
    long area(long side) const override
    {
        return side > 3 && side % 2 ? side * side / 2 : side;
    }
};
} // namespace

char from[64], to[64];
int (*volatile print)(const char *) = puts;

__attribute__((noinline)) long measure(const Shape &shape, long side)
{
    memcpy(to, from, side % 7 ? 8 : 3);
    memmove(from, to, side % 5 ? side % 3 / 2 : 40);
    return shape.area(side);
}

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? strtol(argv[1], nullptr, 10) : 1, total = 0;
    Square square;
    Triangle triangle;

    for (long i = 0; i < rounds; i++)
        total += i % 4 ? measure(square, i) : measure(triangle, i / 4);
    print(total ? "some" : "none");
    return 0;
}
