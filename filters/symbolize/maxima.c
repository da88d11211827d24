#include "filters/symbolize/maxima.h"

#include "common/base/count.h"

struct maximum {
    struct {
        struct body *body;
        struct location location;
    } key;
    uint64_t count;
};

void maxima_init(struct maxima *maxima)
{
    maxima->lines = TABLE_OF(struct maximum);
}

void maxima_raise(struct maxima *maxima, struct body *body, const struct source_line *line,
                  uint64_t count)
{
    struct maximum *maximum = table_insert(
        &maxima->lines, &(struct maximum){.key = {body, {line->offset, line->discriminator}}});

    maximum->count = MAX(maximum->count, count_multiply(count, line->factor));
}

void maxima_flush(struct maxima *maxima)
{
    TABLE_EACH(struct maximum, maximum, &maxima->lines)
        body_add_line(maximum->key.body, maximum->key.location, maximum->count);
    table_deinit(&maxima->lines);
}
