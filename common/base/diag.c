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

static jmp_buf *rescue; /* Of the innermost attempt. */
static char *rescued_message;

/* One write, so that the messages of a pipeline's stages do not interleave. Control characters
 * come from the input, and must not reach the terminal. */
static void report(const char *place, const char *format, va_list arguments, const char *cause)
{
    char message[MESSAGE_SIZE];

    vsnprintf(message, sizeof message, format, arguments);
    for (char *c = message; *c; c++)
        if ((unsigned char)*c < ' ' && *c != '\n' && *c != '\t')
            *c = '?';
    fprintf(stderr, "%s: %s%s%s%s\n", program_invocation_short_name, place, message,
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
    jmp_buf here, *outer = rescue;

    if (setjmp(here)) {
        rescue = outer;
        return rescued_message;
    }
    rescue = &here;
    work(state);
    rescue = outer;
    return NULL;
}

void fail(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    bool rescued = rescue && vasprintf(&rescued_message, format, arguments) >= 0;
    va_end(arguments);
    if (rescued)
        longjmp(*rescue, 1);
    va_start(arguments, format);
    report("", format, arguments, NULL);
    va_end(arguments);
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

void vremark_at(const char *file, uint64_t line, const char *format, va_list arguments)
{
    char place[MESSAGE_SIZE];

    if (line)
        snprintf(place, sizeof place, "%s:%" PRIu64 ": ", file, line);
    else
        snprintf(place, sizeof place, "%s: ", file);
    report(place, format, arguments, NULL);
}

void vfail_at(const char *file, uint64_t line, const char *format, va_list arguments)
{
    vremark_at(file, line, format, arguments);
    exit_failed(EXIT_FAILURE);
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
