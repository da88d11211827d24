/* The fields that perf script prints before a sample's branches. Any may be left out:
 *
 *     COMMAND PID/TID [CPU] TIME: PERIOD EVENT: IP SYMBOL (FILE)
 */
#ifndef FILTERS_PERF2RANGES_SCRIPT_FIELDS_H
#define FILTERS_PERF2RANGES_SCRIPT_FIELDS_H

#include "filters/perf2ranges/machine.h"

enum { PERIOD_WIDTH = 10 };

/* The texts are parts of the line, and empty if absent. */
struct script_fields {
    struct text command, time, event;
    struct task_id task; /* NO_PID if absent. A lone number may be either, and is put in tid. */
    uint64_t ip;
    bool has_ip, has_time;
};

void script_fields_parse(struct text line, bool before_branches, struct script_fields *fields);

/* PID/TID or a lone number. The kernel's is -1, which is NO_PID. */
bool script_parse_task(struct text word, char separator, struct task_id *task);

/* The FILE of a text that ends with " (FILE)"; otherwise empty. */
struct text script_file_at_end(struct text text);

#endif
