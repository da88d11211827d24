/* Where instructions came from, by DWARF: inline stacks, lines and discriminators. A compilation
 * unit is read when one of its functions is first asked about.
 *
 * The inline stack of an instruction, innermost first:
 *
 *     const struct source_line *line = function_line_of(function, instruction);
 *     for (; line && line->scope; line = &line->scope->call)
 *         use(line->scope->name, line->offset, line->discriminator);
 */
#ifndef COMMON_CODE_SOURCE_H
#define COMMON_CODE_SOURCE_H

#include "common/code/inline_tree.h"
#include "common/code/instructions.h"

struct function_source {
    struct inline_tree scopes;
    const struct source_line *lines; /* One for each of function_instructions. */
    bool lacks_first_lines; /* As after -gline-tables-only alone; offsets then mean nothing. */
    bool by_gcc;
    unsigned gcc_release; /* Its major version, or 0. */
    struct unit *unit;    /* Private. */
};

bool binary_has_debug_info(struct binary *binary);
/* Fails, naming the compiler flags to add, unless binary_has_debug_info. */
void binary_require_debug_info(struct binary *binary);

/* Decodes neither instructions nor lines. */
bool function_has_debug_info(struct function *function);

/* NULL for a function without debug information. */
const struct function_source *function_source(struct function *function);

/* For an item of function_instructions. NULL without debug information. */
const struct source_line *function_line_of(struct function *function,
                                           const struct instruction *instruction);

/* The function's name in profiles: its body's scope's, else its canonical symbol. Decodes neither
 * instructions nor lines. */
const char *function_name(struct function *function);

/* Whether they were compiled together. Reads neither unit. */
bool functions_share_unit(struct function *a, struct function *b);

/* The compilation unit that holds the function, to compare with another; NULL if none does. */
const struct unit *function_unit(const struct function *function);

/* Whether it bears a mark of link-time optimization: it was renamed for use in another unit, or
 * made local although its source exports it. */
bool function_shows_lto(struct function *function);

/* The path of a source_line's file, or of the file that defines a scope; NULL if unknown. */
const char *function_file_name(struct function *function, uint32_t file);
const char *scope_file_name(struct function *function, const struct inline_scope *scope);

#endif
