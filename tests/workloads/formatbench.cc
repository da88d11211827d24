// Formats numbers, strings and lists with {fmt}: C++ templates that change much between releases.
#define FMT_HEADER_ONLY
#include <cstdio>
#include <cstdlib>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <random>
#include <vector>

// NOLINTBEGIN(bugprone-*): a fixed seed, and numbers whose exact values do not matter.
int main(int argc, char **argv)
{
    std::minstd_rand random(1);
    size_t sum = 0;
    for (long round = argc > 1 ? strtol(argv[1], nullptr, 10) : 1000; round; round--) {
        std::string word(1 + random() % 24, 'a' + random() % 26);
        std::vector<int> list(random() % 8, random() % 5000);
        double real = random() / 977.0;
        sum += fmt::format("{:>12} {:#x} {:+08d}", word, random(), (int)random() % 1000).size();
        sum += fmt::format("{} {:.3f} {:e}", real, real, real / 3).size();
        sum +=
            fmt::format("{1:*^{0}} {2} {3:?}", 5 + round % 20, round % 2 == 0, list, word).size();
    }
    printf("%zu\n", sum);
}
// NOLINTEND(bugprone-*)
