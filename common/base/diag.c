#include "common/base/diag.h"

#include "common/base/unfinished.h"

#include <errno.h>
#include <inttypes.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MESSAGE_SIZE = 8192 };

static jmp_buf *recovery; /* Of the innermost attempt. */
static char *recovered_message;

/* One write, so that the messages of a pipeline's stages do not interleave. Control characters
 * come from the input, and must not reach the terminal. */
static void report(const char *where, const char *format, va_list arguments, const char *cause)
{
    char message[MESSAGE_SIZE];

    vsnprintf(message, sizeof message, format, arguments);
    for (char *c = message; *c; c++)
        if ((unsigned char)*c < ' ' && *c != '\n' && *c != '\t')
            *c = '?';
    fprintf(stderr, "%s: %s%s%s%s\n", program_invocation_short_name, where, message,
            cause ? ": " : "", cause ? cause : "");
}

__attribute__((weak)) void exit_failed(int status)
{
    unfinished_remove_all();
    _exit(status);
}

void remark(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    report("", format, arguments, NULL);
    va_end(arguments);
}

char *attempt(void (*work)(void *state), void *state)
{
    jmp_buf here, *outer = recovery;

    if (setjmp(here)) {
        recovery = outer;
        return recovered_message;
    }
    recovery = &here;
    work(state);
    recovery = outer;
    return NULL;
}

static _Noreturn void refuse(const char *where, const char *format, va_list arguments)
{
    char message[MESSAGE_SIZE];

    if (!recovery) {
        report(where, format, arguments, NULL);
        exit_failed(EXIT_FAILURE);
    }
    vsnprintf(message, sizeof message, format, arguments);
    if (asprintf(&recovered_message, "%s%s", where, message) < 0)
        fail_out_of_memory();
    longjmp(*recovery, 1);
}

void fail(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    refuse("", format, arguments);
}

void fail_out_of_memory(void)
{
    remark("out of memory; raise the limit (ulimit -v, or the cgroup's), or use a larger machine");
    exit_failed(EXIT_FAILURE);
}

void fail_errno(const char *format, ...)
{
    const char *cause = strerror(errno);
    va_list arguments;

    va_start(arguments, format);
    report("", format, arguments, cause);
    va_end(arguments);
    exit_failed(EXIT_FAILURE);
}

void vfail_at(const char *file, uint64_t line, const char *format, va_list arguments)
{
    char where[MESSAGE_SIZE];

    if (line)
        snprintf(where, sizeof where, "%s:%" PRIu64 ": ", file, line);
    else
        snprintf(where, sizeof where, "%s: ", file);
    refuse(where, format, arguments);
}

void fail_usage(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    report("", format, arguments, NULL);
    va_end(arguments);
    fprintf(stderr, "Try '%s --help'.\n", program_invocation_short_name);
    exit_failed(EXIT_USAGE);
}
