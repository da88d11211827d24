/* try-stall-model SEED CYCLES: shows softlbr's stall model a loop whose one load misses the cache
 * and waits for that long, and prints how many cycles it then gives a round of the loop. */
#include "filters/softlbr/clock.h"
#include "filters/softlbr/emulator/stall_model.h"

#include <stdio.h>

enum { LOOP = 0x1000, LENGTH = 4, INSTRUCTIONS = 8, LOAD = 2, CYCLES_WITHOUT_MISS = 50 };
enum { ROUNDS = 100, BURSTS = 1000, BURSTS_TO_LEARN = 200 };

static struct modelled_instruction loop[INSTRUCTIONS];
static struct block_exit exits[FIRST_BLOCK_EXIT + 1];
static struct trace_step steps[ROUNDS + 1];
static uint64_t accesses[ROUNDS];

static void run_loop(uint64_t start)
{
    for (size_t i = 0; i <= ROUNDS; i++)
        steps[i] = (struct trace_step){.exit = i ? FIRST_BLOCK_EXIT : EXIT_AFTER_GAP,
                                       .accesses = (uint32_t)(uintptr_t)(accesses + i),
                                       .to = i ? LOOP : start};
    for (size_t i = 0; i < ROUNDS; i++)
        accesses[i] = (uint64_t)lrand48() << 12;
}

int main(int argc, char **argv)
{
    static struct stall_model model;
    struct code_cache cache = {.exits.items = exits, .models.items = loop};
    struct burst_trace trace = {&cache, steps, accesses, .count = COUNT_OF(steps)};
    double speeds = 0;

    if (argc != 3)
        return EXIT_USAGE;
    srand48(strtol(argv[1], NULL, 10));
    double stall = strtod(argv[2], NULL);
    for (int i = 0; i < INSTRUCTIONS; i++)
        loop[i] = (struct modelled_instruction){.length = LENGTH, .loads = i == LOAD};
    exits[FIRST_BLOCK_EXIT] = (struct block_exit){.from = LOOP + (INSTRUCTIONS - 1) * LENGTH,
                                                  .instructions = INSTRUCTIONS};
    for (int burst = 0; burst < BURSTS; burst++) {
        bool is_stalled = random_fraction() * (stall + CYCLES_WITHOUT_MISS) < stall;

        run_loop(is_stalled ? LOOP + (LOAD + 1) * LENGTH : LOOP);
        double cycles = add_stalls(&model, &trace, ROUNDS * CYCLES_WITHOUT_MISS);
        speeds += burst < BURSTS_TO_LEARN ? 0 : ROUNDS / cycles;
    }
    printf("%.0f\n", (BURSTS - BURSTS_TO_LEARN) / speeds);
}
