/* LLVM's text form: flag lines, then functions, with one item on each line. */
#ifndef COMMON_FORMAT_INSTRPROF_TEXT_H
#define COMMON_FORMAT_INSTRPROF_TEXT_H

#include "common/format/instrprof_codec.h"

#define EXTERNAL_SYMBOL "** External Symbol **"

/* The comments are those that llvm-profdata writes, so that diff can compare the two. */
static const struct flag_line {
    const char *spelling;
    unsigned flags;
    const char *comment;
} flag_lines[] = {
    {":csir", INSTRPROF_IR | INSTRPROF_CONTEXT_SENSITIVE, "CSIR level Instrumentation Flag"},
    {":ir", INSTRPROF_IR, "IR level Instrumentation Flag"},
    {":entry_first", INSTRPROF_ENTRY_FIRST, "Always instrument the function entry block"},
    {":instrument_loop_entries", INSTRPROF_LOOP_ENTRIES, "Always instrument the loop entry blocks"},
    {":single_byte_coverage", INSTRPROF_BYTE_COVERAGE, "Instrument block coverage"},
};

static inline bool parse_number(struct text text, uint64_t *number)
{
    bool hex = text.size > 2 && (text.data[1] == 'x' || text.data[1] == 'X');

    return hex ? text_to_hex(text, number) : text_to_decimal(text, number);
}

/* Swift's names start with a dollar sign too. */
static inline bool is_bitmap_size(struct text item)
{
    uint64_t size;

    return text_take_prefix(&item, "$") && parse_number(text_trim(item), &size);
}

#endif
