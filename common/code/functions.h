/* The functions of a binary. They come from its symbol table, so finding one reads no DWARF. */
#ifndef COMMON_CODE_FUNCTIONS_H
#define COMMON_CODE_FUNCTIONS_H

#include "common/elf/binary.h"

struct function {
    struct binary *binary;
    const char *symbol; /* As in the symbol table; one of them, if it has aliases. */
    uint64_t entry;
    const struct address_range *ranges; /* By address: the body, and parts such as f.cold. */
    size_t range_count;
    size_t number; /* Its position in binary_functions, for arrays of the caller's. */

    /* The rest is private to this folder. */
    struct function *namesake;
    const char *name;
    struct instruction *instructions;
    size_t instruction_count;
    struct function_source *source;
    struct function_probes *probes;
    bool is_static, source_sought, probes_sought;
};

struct function_list {
    struct function *items;
    size_t count;
};

/* All of them, by entry address. Linker stubs (.plt) are not functions. */
struct function_list binary_functions(struct binary *binary);

/* The function that has the address in one of its ranges, or NULL. */
struct function *binary_function_at(struct binary *binary, uint64_t address);

/* The function whose entry this is, or NULL. The start of f.cold is no entry. */
struct function *binary_function_entered_at(struct binary *binary, uint64_t address);

/* The next, in a ring, of the functions whose symbols differ only in compiler suffixes: clones such
 * as f.isra.0, and static functions of one name. Most are alone in theirs. */
struct function *function_next_namesake(struct function *function);

struct symbol {
    const char *name;
    uint64_t address, size;
    uint32_t file;  /* Tells apart the object files of local symbols; 0 for a global one. */
    bool is_static; /* Local to a source file, rather than hidden by the linker. */
};

struct symbol_list {
    const struct symbol *items;
    size_t count;
};

/* Every symbol of code, by address, with aliases and parts such as f.cold. */
struct symbol_list binary_symbols(struct binary *binary);

/* Whether it is the part of a coroutine that goes on after a suspension. A branch to it is no call
 * of the coroutine. */
bool function_resumes_coroutine(const struct function *function);

/* The name as profiles spell it: without the suffixes that LLVM adds after it has applied a
 * profile, such as .llvm.N, .part.N and .resume; .__uniq.N stays. function_name in source.h is what
 * symbolize writes, and differs for aliases and clones. */
struct text canonical_name(const char *symbol);

/* The symbol up to its first suffix other than .__uniq.N. It must not be empty. */
struct text symbol_stem(const char *symbol);

/* Whether it was built with -enable-fs-discriminator. */
bool binary_is_flow_sensitive(struct binary *binary);

#endif
