#include "filters/unwind/recursion.h"

static size_t remove_repeats(struct frame *frames, size_t count, size_t cycle)
{
    size_t kept = cycle, repeated = 0;

    for (size_t i = cycle; i < count; i++) {
        const struct frame *earlier = &frames[kept - cycle];
        bool same = frames[i].name == earlier->name && frame_equal(&frames[i], earlier);

        repeated = same ? repeated + 1 : 0;
        frames[kept++] = frames[i];
        if (repeated == cycle) {
            kept -= cycle;
            repeated = 0;
        }
    }
    return kept;
}

size_t compress_recursion(struct frame *frames, size_t count, size_t longest_cycle)
{
    for (size_t cycle = 1; cycle <= MIN(longest_cycle, count / 2); cycle++)
        count = remove_repeats(frames, count, cycle);
    return count;
}
