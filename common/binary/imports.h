/* What a binary takes from shared libraries. */
#ifndef COMMON_BINARY_IMPORTS_H
#define COMMON_BINARY_IMPORTS_H

#include "common/binary/binary.h"

typedef ARRAY(const char *) import_array;

/* Appends the names of its undefined dynamic symbols. They belong to the binary. */
void binary_imports(const struct binary *binary, import_array *names);

#endif
