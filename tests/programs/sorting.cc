// Two instances of one template, which run unequally often, around a standard algorithm.
#include <algorithm>
#include <array>
#include <cstdio>

template <typename Number> __attribute__((noinline)) static Number median(unsigned seed)
{
    std::array<Number, 24> numbers{};

    for (Number &number : numbers)
        number = static_cast<Number>((seed = seed * 1103515245 + 12345) >> 20);
    std::sort(numbers.begin(), numbers.end());
    return numbers[numbers.size() / 2];
}

int main(int argc, char **)
{
    long sum = median<short>(argc);

    for (int round = 0; round < 3; round++)
        sum += median<long>(argc + round);
    std::printf("%ld\n", sum);
}
