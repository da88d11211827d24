#include "filters/profpipe/compiler_flags.h"

#include "common/base/output.h"
#include "filters/profpipe/command.h"

#include <unistd.h>

/* From this version of Rust 1.N on, one flag is spelled without its first hyphen. */
enum { RUST_WITH_NEW_SPELLING = 98 };

struct flag_lists {
    command profiled, final, link;
};

#define add_to_both(flags, ...)                                                                    \
    (command_add(&(flags)->profiled, __VA_ARGS__), command_add(&(flags)->final, __VA_ARGS__))

/* What its --version prints, or else its name. The caller frees it. */
static char *identify(const char *compiler)
{
    command question = {0};
    struct buffer answer = {0};

    if (!command_exists(compiler))
        return xstrdup(basename(compiler));
    command_add(&question, compiler, "--version");
    command_capture(&question, &answer);
    buffer_add_char(&answer, '\0');
    command_deinit(&question);
    return answer.data;
}

static bool clang_can_remove_probes(const char *compiler)
{
    command trial = {0};

    command_add(&trial, compiler, "-mllvm", "-sample-profile-remove-probe", "-fsyntax-only", "-x",
                "c", "/dev/null");
    bool can = command_succeeds(&trial);
    command_deinit(&trial);
    return can;
}

static void add_clang_flags(struct flag_lists *flags, const char *compiler, const char *directory,
                            const char *profile)
{
    /* A static function's unique name holds a hash of its source's path, after this mapping. */
    char *mapping = xasprintf("-fmacro-prefix-map=%s/=", directory);

    add_to_both(flags, "-g", "-fpseudo-probe-for-profiling", "-funique-internal-linkage-names",
                mapping);
    command_add(&flags->profiled, "-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer");
    array_push(&flags->final, xasprintf("-fprofile-sample-use=%s", profile));
    /* Probes can keep a loop from being vectorized. Build systems pass these flags to the link too.
     */
    if (clang_can_remove_probes(compiler))
        command_add(&flags->final, "--start-no-unused-arguments", "-mllvm",
                    "-sample-profile-remove-probe", "--end-no-unused-arguments");
    command_add(&flags->link, "-Wl,--build-id");
    free(mapping);
}

static void add_gcc_flags(struct flag_lists *flags, const char *profile)
{
    add_to_both(flags, "-g");
    array_push(&flags->final, xasprintf("-fauto-profile=%s", profile));
    /* GCC cannot tell a loop's rounds from counts by line, and so unrolls the wrong ones. And it
     * inlines hot calls far less with samples than with counters; cold ones it leaves alone. */
    command_add(&flags->final, "-fno-unroll-loops", "--param=max-inline-insns-auto=60",
                "--param=inline-min-speedup=5");
    command_add(&flags->link, "-Wl,--build-id");
}

static void add_rust_flags(struct flag_lists *flags, const char *identity, const char *profile)
{
    const char *version = strstr(identity, " 1.");
    bool newer = !version || strtol(version + 3, NULL, 10) >= RUST_WITH_NEW_SPELLING;

    add_to_both(flags, "-Cdebuginfo=2", "-Cstrip=none",
                newer ? "-Zdebuginfo-for-profiling" : "-Zdebug-info-for-profiling");
    array_push(&flags->final, xasprintf("-Zprofile-sample-use=%s", profile));
    command_add(&flags->link, "-Clink-arg=-Wl,--build-id");
}

/* Quotes the words that a build system's own splitting would break, and then the whole. */
static void print_assignment(struct output *output, const char *variable, command *words)
{
    struct buffer value = {0};

    command_spell(&value, words);
    buffer_add_char(&value, '\0');
    output_printf(output, "%s=", variable);
    spell_word(&output->buffer, value.data);
    output_printf(output, "\n");
    buffer_deinit(&value);
    command_deinit(words);
}

void print_compiler_flags(const char *compiler, const char *profile)
{
    char *identity = identify(compiler), *directory = get_current_dir_name();
    struct flag_lists flags = {0};
    struct output output;

    if (!directory)
        fail_errno("cannot name the current directory");
    /* Build systems run the compiler elsewhere. */
    char *path = profile[0] == '/' ? xstrdup(profile) : xasprintf("%s/%s", directory, profile);
    if (strstr(identity, "clang"))
        add_clang_flags(&flags, compiler, directory, path);
    else if (strncmp(identity, "rustc", 5) == 0 || strncmp(identity, "cargo", 5) == 0)
        add_rust_flags(&flags, identity, path);
    else if (strstr(identity, "copying conditions") || strstr(identity, "gcc") ||
             strstr(identity, "g++"))
        add_gcc_flags(&flags, path);
    else
        fail_usage("--flags knows clang, GCC, rustc and cargo, and '%s' is none of them", compiler);
    output_open(&output, NULL);
    print_assignment(&output, "PROFILED_FLAGS", &flags.profiled);
    print_assignment(&output, "FINAL_FLAGS", &flags.final);
    print_assignment(&output, "LINK_FLAGS", &flags.link);
    output_close(&output);
    free(path);
    free(directory);
    free(identity);
}
