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

/* The input is at fault. These exit with status 1, except under `attempt`. */
_Noreturn void fail(const char *format, ...) PRINTF_LIKE(1);
_Noreturn void vfail_at(const char *file, uint64_t line, const char *format, va_list arguments);

/* The system is at fault. These always exit with status 1, since going on without the input would
 * give a result that depends on the machine's state. fail_errno appends the text of errno. */
_Noreturn void fail_errno(const char *format, ...) PRINTF_LIKE(1);
_Noreturn void fail_out_of_memory(void);

/* Exits with status 2 and points to --help. */
_Noreturn void fail_usage(const char *format, ...) PRINTF_LIKE(1);

/* The one way to recover from bad input. Runs `work` and returns NULL; or, if the input is at
 * fault, returns the message, for the caller to free. What `work` was building is then unfinished.
 */
char *attempt(void (*work)(void *state), void *state);

/* How every failure leaves. Weak, so that a fuzz target can jump back to its loop instead. */
_Noreturn void exit_failed(int status);

#endif
