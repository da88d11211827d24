/* C++ and Rust names as their authors wrote them. */
#ifndef COMMON_INTERN_DEMANGLE_H
#define COMMON_INTERN_DEMANGLE_H

#include "common/base/memory.h"

#include <stdbool.h>

/* The caller frees the result, which is a plain copy if the symbol is not mangled. A suffix such
 * as .__uniq.N or .cold follows the demangled text. */
NEVER_NULL char *demangle(const char *symbol, bool with_parameters);

#endif
