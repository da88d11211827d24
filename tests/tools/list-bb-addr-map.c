/* list-bb-addr-map BINARY: prints a line "ID START SIZE FLAGS" for each block of the map. */
#include "common/elf/bb_addr_map.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    struct bb_addr_map map;
    bb_entry_array blocks = {0};

    if (argc != 2)
        return EXIT_USAGE;
    struct binary *binary = binary_open(argv[1]);
    bb_addr_map_open(&map, binary);
    TABLE_EACH(struct bb_function, function, &map.functions) {
        bb_addr_map_blocks(&map, function->key, &blocks);
        ARRAY_EACH(block, &blocks)
            printf("%u %ju %ju %u\n", block->id, (uintmax_t)block->start,
                   (uintmax_t)(block->end - block->start), block->flags);
    }
    array_deinit(&blocks);
    bb_addr_map_close(&map);
    binary_close(binary);
    return fclose(stdout) != 0;
}
