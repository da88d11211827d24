#include "common/stream/record.h"

#include <stddef.h>

/* clang-format off */
#define FIELD(kind, member, title) {FIELD_##kind, offsetof(struct record, member), title}
#define RECORD(type, spelling, merge, class, ...)                                                         \
    [RECORD_##type] = {{spelling, sizeof(spelling) - 1}, MERGE_##merge,                            \
                       COUNT_OF(((struct field_schema[]){__VA_ARGS__})), {__VA_ARGS__}},
/* clang-format on */

const struct record_schema record_schemas[RECORD_TYPE_COUNT] = {
#include "schemas/records.def"
};
