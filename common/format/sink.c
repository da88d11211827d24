#include "common/format/sink.h"

#include "common/profile/records.h"

void sink_put_flags(const struct record_sink *sink, unsigned flags)
{
    for (; flags; flags &= flags - 1) {
        const char *name = profile_flag_name(flags & -flags);

        sink_put(sink, &(struct record){RECORD_FLAG, .label = label_of(sink->keys, text_of(name))});
    }
}
