/* What emit is to write. */
#ifndef FILTERS_EMIT_OPTIONS_H
#define FILTERS_EMIT_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

enum emit_format {
    FORMAT_DEFAULT = -1,
    FORMAT_EXTBINARY,
    FORMAT_TEXT,
    FORMAT_GCC,
    FORMAT_PROFDATA
};

struct emit_options {
    int format; /* An enum emit_format. */
    bool md5, compress, advise;
    uint64_t gcc_release, profdata_version;
    unsigned profiled_gcc_release; /* From the input: the newest that built its code, or 0. */
};

#endif
