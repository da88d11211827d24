#include "common/stream/lookahead.h"

enum { BATCH = 96, NAMES_IN_LINE = 3, MOST_BYTES = 32 * 1024, NAMES_THAT_FIT_IN_CACHE = 8192 };

struct prefetch_batch {
    struct text names[BATCH];
    size_t count;
    struct text samples; /* The context and function of the last line. */
};

static void add_frame(struct prefetch_batch *batch, struct text frame)
{
    struct text name, rest;

    if (text_split(frame, ':', &name, &rest))
        batch->names[batch->count++] = name;
}

/* The other lines about an instrumented function mostly follow its counters. */
static bool add_instrumented(struct prefetch_batch *batch, struct text type, struct text line)
{
    struct text function, rest;

    if (!text_is(type, "counters") || !text_split(line, '\t', &function, &rest))
        return false;
    batch->names[batch->count++] = function;
    return true;
}

/* Takes every other line for "TYPE CONTEXT FUNCTION ...", or for a context's definition. */
static void add_line(struct prefetch_batch *batch, struct text line)
{
    struct text type, context, function, rest, callee;

    if (!text_split(line, '\t', &type, &line) || add_instrumented(batch, type, line))
        return;
    bool same_samples = batch->samples.size && line.size > batch->samples.size &&
                        memcmp(line.data, batch->samples.data, batch->samples.size) == 0;
    if (!same_samples && text_split(line, '\t', &context, &rest) &&
        text_split(rest, '\t', &function, &rest)) {
        batch->samples = (struct text){line.data, (size_t)(rest.data - line.data)};
        if (text_is(type, "context")) {
            add_frame(batch, function);
            add_frame(batch, rest);
            return;
        }
        add_frame(batch, context);
        batch->names[batch->count++] = function;
    }
    if ((text_is(type, "target") || text_is(type, "icall")) &&
        text_split_last(line, '\t', &line, &rest) && text_split_last(line, '\t', &rest, &callee))
        batch->names[batch->count++] = callee;
}

size_t look_ahead(const struct keys *keys, struct text unread)
{
    struct text rest = {unread.data, MIN(unread.size, MOST_BYTES)}, line;
    struct prefetch_batch batch;

    if (keys->names_by_text.count < NAMES_THAT_FIT_IN_CACHE)
        return rest.size;
    batch.count = batch.samples.size = 0;
    while (batch.count + NAMES_IN_LINE <= BATCH && text_split(rest, '\n', &line, &rest))
        add_line(&batch, line);
    names_prefetch(keys, batch.names, batch.count);
    return (size_t)(rest.data - unread.data);
}
