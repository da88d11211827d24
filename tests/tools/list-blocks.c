/* list-blocks BINARY [FUNCTION]: prints control-flow graphs, a block to a line.
 *     FUNCTION FIRST LAST ENDING[,leaves][,orphan] SUCCESSOR... */
#include "common/code/cfg.h"

#include <inttypes.h>
#include <stdio.h>

static void print_graph(const struct cfg *cfg)
{
    static const char *const endings[] = {"falls",   "branches", "jumps", "switches",
                                          "guesses", "returns",  "stops", "padding"};

    ARRAY_EACH(block, &cfg->blocks) {
        printf("%s %" PRIx64 " %" PRIx64 " %s%s%s", cfg->function->symbol,
               block_first(cfg, block)->address, block_last(cfg, block)->address,
               endings[block->ending], block->leaves ? ",leaves" : "",
               block->orphan ? ",orphan" : "");
        for (size_t i = 0; i < block->successor_count; i++)
            printf(" %" PRIx64,
                   block_first(cfg, &cfg->blocks.items[block->successors[i]])->address);
        putchar('\n');
    }
}

int main(int argc, char **argv)
{
    if (argc < 2)
        fail("usage: list-blocks BINARY [FUNCTION]");

    struct cfg_builder builder = {.binary = binary_open(argv[1])};
    struct function_list functions = binary_functions(builder.binary);
    struct cfg cfg;

    ARRAY_EACH(function, &functions) {
        if (argc > 2 && strcmp(function->symbol, argv[2]) != 0)
            continue;
        cfg_build(&cfg, &builder, function);
        print_graph(&cfg);
        cfg_deinit(&cfg);
    }
    cfg_builder_deinit(&builder);
    binary_close(builder.binary);
    return fclose(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
