/* Reads the symbols of code. Private to this folder; see binary_symbols. */
#ifndef COMMON_CODE_SYMBOLS_H
#define COMMON_CODE_SYMBOLS_H

#include "common/code/functions.h"

struct symbol_table {
    /* By address, and among aliases the most telling first. Aliases have one size, which is never 0
     * and never reaches into the next symbol. */
    ARRAY(struct symbol) symbols;
    bool flow_sensitive; /* There is a symbol __llvm_fs_discriminator__. */
};

/* The caller releases table->symbols; the names belong to the binary. */
void read_symbols(struct binary *binary, struct symbol_table *table);

#endif
