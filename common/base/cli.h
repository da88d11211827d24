/* Command lines. One table of options gives both the parser and --help.
 *
 *     const struct cli_option options[] = {
 *         {'n', "nest", CLI_FLAG(&nest), "turn contexts into inlinees"},
 *         {0, "depth", CLI_NUMBER(&depth, "N", 1, 1000), "keep N frames"},
 *         {0},
 *     };
 *     struct cli cli = {.name = "flatten", .synopsis = "[--nest] [-o FILE] [FILE...]",
 *                       .summary = "...", .options = options, .features = CLI_FILTER};
 *     cli_parse(&cli, argc, argv);
 */
#ifndef COMMON_BASE_CLI_H
#define COMMON_BASE_CLI_H

#include "common/base/array.h"

/* The strings are argv's; the caller releases the array with array_deinit. */
typedef ARRAY(const char *) cli_strings;

struct cli_value {
    enum {
        CLI_IS_FLAG,
        CLI_IS_STRING,
        CLI_IS_STRINGS,
        CLI_IS_NUMBER,
        CLI_IS_REAL,
        CLI_IS_CHOICE
    } kind;
    const char *argument; /* Its name in --help; NULL for a flag. */
    union {
        bool *flag;
        const char **string;
        cli_strings *strings;
        uint64_t *number;
        double *real;
        int *choice;
    };
    double least, most;
    const char *const *choices; /* Ends with NULL. The value is a position in it. */
};

/* clang-format off */
#define CLI_FLAG(to) {.kind = CLI_IS_FLAG, .flag = (to)}
#define CLI_STRING(to, name) {.kind = CLI_IS_STRING, .argument = (name), .string = (to)}
#define CLI_STRINGS(to, name) {.kind = CLI_IS_STRINGS, .argument = (name), .strings = (to)}
#define CLI_NUMBER(to, name, low, high) \
    {.kind = CLI_IS_NUMBER, .argument = (name), .number = (to), .least = (double)(low), .most = (double)(high)}
#define CLI_REAL(to, name, low, high) \
    {.kind = CLI_IS_REAL, .argument = (name), .real = (to), .least = (low), .most = (high)}
#define CLI_CHOICE(to, name, list) \
    {.kind = CLI_IS_CHOICE, .argument = (name), .choice = (to), .choices = (list)}
/* clang-format on */

struct cli_option {
    char letter; /* 0 for none. */
    const char *name;
    struct cli_value value;
    const char *help;
};

enum cli_feature {
    CLI_OUTPUT = 1,   /* -o FILE */
    CLI_FRAGMENT = 2, /* --fragment */
    CLI_COMMAND = 4,  /* Options end at the first operand, which starts a command. */
    CLI_FILTER = CLI_OUTPUT | CLI_FRAGMENT,
};

struct cli {
    const char *name;     /* Without any installation prefix. */
    const char *synopsis; /* What follows the name; one line for each form. */
    const char *summary;
    const struct cli_option *options; /* Ends with {0}; may be NULL. */
    unsigned features;

    /* Results, borrowed from argv. */
    const char *output;
    bool fragment;
    char **operands; /* Ends with NULL. */
    size_t operand_count;
    size_t operands_after_dashes; /* How many of them followed "--". */
};

/* Exits after --help and --version, and with status 2 on wrong usage. */
void cli_parse(struct cli *cli, int argc, char **argv);

#endif
