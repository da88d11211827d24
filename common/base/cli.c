#include "common/base/cli.h"

#include "common/base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <unistd.h>

enum { FIRST_LONG_CODE = 256, HELP_COLUMN = 28 };

/* The program's own options and the common ones, in the forms that getopt_long wants. */
struct cli_parser {
    ARRAY(struct cli_option) options;
    ARRAY(struct option) long_options;
    struct buffer letters;
    bool help, version;
};

static int code_of(const struct cli_parser *parser, const struct cli_option *option)
{
    return option->letter ? option->letter
                          : FIRST_LONG_CODE + (int)(option - parser->options.items);
}

static void add_option(struct cli_parser *parser, struct cli_option option)
{
    array_push(&parser->options, option);
    array_push(&parser->long_options,
               (struct option){.name = option.name,
                               .has_arg = option.value.argument ? required_argument : no_argument,
                               .val = code_of(parser, &array_last(&parser->options))});
    if (option.letter)
        buffer_printf(&parser->letters, "%c%s", option.letter, option.value.argument ? ":" : "");
}

static void parser_init(struct cli_parser *parser, struct cli *cli)
{
    *parser = (struct cli_parser){0};
    buffer_add_string(&parser->letters, cli->features & CLI_COMMAND ? "+:" : ":");
    for (const struct cli_option *option = cli->options; option && option->name; option++)
        add_option(parser, *option);
    if (cli->features & CLI_OUTPUT)
        add_option(parser, (struct cli_option){'o', "output", CLI_STRING(&cli->output, "FILE"),
                                               "write FILE, replacing it only on success"});
    if (cli->features & CLI_FRAGMENT)
        add_option(parser, (struct cli_option){0, "fragment", CLI_FLAG(&cli->fragment),
                                               "accept a stream that was cut short"});
    add_option(parser, (struct cli_option){'h', "help", CLI_FLAG(&parser->help), "show this help"});
    add_option(parser,
               (struct cli_option){0, "version", CLI_FLAG(&parser->version), "show the version"});
    array_push(&parser->long_options, (struct option){0});
    buffer_add_char(&parser->letters, '\0');
}

static void parser_deinit(struct cli_parser *parser)
{
    array_deinit(&parser->options);
    array_deinit(&parser->long_options);
    buffer_deinit(&parser->letters);
}

static void print_option(struct buffer *out, const struct cli_option *option)
{
    size_t start = out->size;

    if (option->letter)
        buffer_printf(out, "  -%c, --%s", option->letter, option->name);
    else
        buffer_printf(out, "      --%s", option->name);
    if (option->value.argument)
        buffer_printf(out, " %s", option->value.argument);
    int padding = HELP_COLUMN - (int)(out->size - start);
    buffer_printf(out, "%s%*s%s\n", padding < 2 ? "\n" : "", padding < 2 ? HELP_COLUMN : padding,
                  "", option->help);
}

static void print_help(struct buffer *out, const struct cli *cli, const struct cli_parser *parser)
{
    const char *lead = "usage:";

    for (const char *form = cli->synopsis; *form; lead = "      ") {
        int size = (int)strcspn(form, "\n");

        buffer_printf(out, "%s %s %.*s\n", lead, program_invocation_short_name, size, form);
        form += size + (form[size] == '\n');
    }
    buffer_printf(out, "\n%s\n\n", cli->summary);
    ARRAY_EACH(option, &parser->options)
        print_option(out, option);
}

static _Noreturn void answer_and_exit(const struct cli *cli, struct cli_parser *parser)
{
    struct output output;

    output_open(&output, NULL);
    if (parser->help)
        print_help(&output.buffer, cli, parser);
    else
        output_printf(&output, "%s (%s) %s\n", cli->name, PACKAGE_NAME, PACKAGE_VERSION);
    output_close(&output);
    parser_deinit(parser);
    exit(EXIT_SUCCESS);
}

static uint64_t parse_number(const struct cli_option *option, const char *argument)
{
    const struct cli_value *value = &option->value;
    uint64_t number;

    if (!text_to_decimal(text_of(argument), &number) || (double)number < value->least ||
        (double)number > value->most)
        fail_usage("--%s takes a whole number from %.0f to %.15g, not '%s'", option->name,
                   value->least, value->most, argument);
    return number;
}

static double parse_real(const struct cli_option *option, const char *argument)
{
    const struct cli_value *value = &option->value;
    char *end;
    double real = strtod(argument, &end);

    if (end == argument || *end || !(real >= value->least && real <= value->most))
        fail_usage("--%s takes a number from %g to %g, not '%s'", option->name, value->least,
                   value->most, argument);
    return real;
}

static int parse_choice(const struct cli_option *option, const char *argument)
{
    struct buffer known = {0};

    for (int i = 0; option->value.choices[i]; i++)
        if (strcasecmp(argument, option->value.choices[i]) == 0)
            return i;
    for (int i = 0; option->value.choices[i]; i++)
        buffer_printf(&known, "%s%s", i ? ", " : "", option->value.choices[i]);
    fail_usage("--%s takes one of %.*s, not '%s'", option->name, (int)known.size, known.data,
               argument);
}

static void store(const struct cli_option *option, const char *argument)
{
    const struct cli_value *value = &option->value;

    if (value->kind != CLI_IS_FLAG && !*argument)
        fail_usage("--%s was given an empty argument", option->name);
    switch (value->kind) {
    case CLI_IS_FLAG:
        *value->flag = true;
        break;
    case CLI_IS_STRING:
        *value->string = argument;
        break;
    case CLI_IS_STRINGS:
        array_push(value->strings, argument);
        break;
    case CLI_IS_NUMBER:
        *value->number = parse_number(option, argument);
        break;
    case CLI_IS_REAL:
        *value->real = parse_real(option, argument);
        break;
    case CLI_IS_CHOICE:
        *value->choice = parse_choice(option, argument);
        break;
    }
}

static const struct cli_option *find_option(const struct cli_parser *parser, int code)
{
    ARRAY_EACH(option, &parser->options)
        if (code_of(parser, option) == code)
            return option;
    return NULL;
}

static _Noreturn void reject(const struct cli_parser *parser, int code, const char *word)
{
    const struct cli_option *option = find_option(parser, optopt);

    if (option)
        fail_usage("--%s %s argument", option->name, code == ':' ? "needs an" : "takes no");
    if (optopt)
        fail_usage("unknown option -%c", optopt);
    fail_usage("unknown or ambiguous option %s", word);
}

/* Counted first, because getopt_long moves the operands and drops the dashes. */
static size_t count_after_dashes(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (strcmp(argv[i], "--") == 0)
            return (size_t)(argc - i - 1);
    return 0;
}

/* A file would otherwise take the number of a closed standard descriptor, and with it our messages.
 * Each stand-in fails when it is used, and a command that we run finds it closed again. */
static void reserve_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH | O_CLOEXEC) < 0)
            fail_errno("cannot reserve descriptor %d", fd);
}

void cli_parse(struct cli *cli, int argc, char **argv)
{
    size_t after_dashes = count_after_dashes(argc, argv);
    struct cli_parser parser;
    int code;

    reserve_standard_descriptors();
    parser_init(&parser, cli);
    while ((code = getopt_long(argc, argv, parser.letters.data, parser.long_options.items, NULL)) !=
           -1) {
        const struct cli_option *option = find_option(&parser, code);

        if (!option)
            reject(&parser, code, argv[optind - 1]);
        store(option, optarg);
        if (parser.help || parser.version)
            answer_and_exit(cli, &parser);
    }
    cli->operands = argv + optind;
    cli->operand_count = (size_t)(argc - optind);
    cli->operands_after_dashes = MIN(after_dashes, cli->operand_count);
    parser_deinit(&parser);
}
