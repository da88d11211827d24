/* Diagnostics: "program: message" on standard error. A failure ends the program, after removing
 * its unfinished output files, so callers need not pass errors up or free anything first. */
#ifndef COMMON_BASE_DIAG_H
#define COMMON_BASE_DIAG_H

#include <stdarg.h>
#include <stdint.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

enum { EXIT_USAGE = 2 };

/* A warning or a summary. The program goes on. */
void remark(const char *format, ...) PRINTF_LIKE(1);
void vremark_at(const char *file, uint64_t line, const char *format, va_list arguments);

/* These exit with status 1. fail_errno appends ": " and the text of errno. */
_Noreturn void fail(const char *format, ...) PRINTF_LIKE(1);
_Noreturn void fail_errno(const char *format, ...) PRINTF_LIKE(1);
_Noreturn void vfail_at(const char *file, uint64_t line, const char *format, va_list arguments);

/* Exits with status 2 and points to --help. */
_Noreturn void fail_usage(const char *format, ...) PRINTF_LIKE(1);

/* Runs `work`, and returns NULL. If it calls fail(), returns the message instead, for the caller to
 * free; what `work` was building is then unfinished, and may leak. Other failures stay fatal. */
char *attempt(void (*work)(void *state), void *state);

/* How every failure leaves. Weak, so that a fuzz target can jump back to its loop instead. */
_Noreturn void exit_failed(int status);

#endif
