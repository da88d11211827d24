/* emit's command line. */
#ifndef FILTERS_EMIT_SETTINGS_H
#define FILTERS_EMIT_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

enum format { FORMAT_DEFAULT = -1, FORMAT_EXTBINARY, FORMAT_TEXT, FORMAT_GCC, FORMAT_PROFDATA };

struct settings {
    int format; /* An enum format. */
    bool md5, compress, advise;
    uint64_t gcc_release, profdata_version;
};

#endif
