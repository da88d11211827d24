#include "filters/symbolize/line_counts.h"

#include "common/base/count.h"

struct line_count {
    struct {
        struct function_samples *samples;
        struct location location;
    } key;
    uint64_t count;
};

void line_counts_init(struct line_counts *line_counts)
{
    line_counts->lines = TABLE_OF(struct line_count);
}

void line_counts_raise(struct line_counts *line_counts, struct function_samples *samples,
                       const struct source_line *line, uint64_t count)
{
    struct line_count *maximum =
        table_insert(&line_counts->lines,
                     &(struct line_count){.key = {samples, {line->offset, line->discriminator}}});

    maximum->count = MAX(maximum->count, count_multiply(count, line->factor));
}

void line_counts_flush(struct line_counts *line_counts)
{
    TABLE_EACH(struct line_count, maximum, &line_counts->lines)
        function_samples_add_line(maximum->key.samples, maximum->key.location, maximum->count);
    table_deinit(&line_counts->lines);
}
