/* --flags: what to build with, before and after recording. */
#ifndef FILTERS_PROFPIPE_COMPILER_FLAGS_H
#define FILTERS_PROFPIPE_COMPILER_FLAGS_H

/* Prints shell assignments of PROFILED_FLAGS, FINAL_FLAGS and LINK_FLAGS. `compiler` is run to
 * learn its kind and version; if it is not installed, its name decides. `profile` need not exist.
 */
void print_compiler_flags(const char *compiler, const char *profile);

#endif
