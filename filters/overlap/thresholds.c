#include "filters/overlap/thresholds.h"

/* Half of the last printed digit, so that what shows as 100.000% meets a threshold of 1. */
#define TOLERANCE 5e-6

struct threshold threshold_parse(const char *argument)
{
    struct threshold threshold = {.metric = text_of("")};
    struct text number = text_of(argument);
    char *end;

    text_split(number, '=', &threshold.metric, &number);
    threshold.metric = text_trim(threshold.metric);
    threshold.least = strtod(number.data, &end);
    struct text unit = text_trim(text_of(end));
    if (text_take_prefix(&unit, "%"))
        threshold.least /= 100;
    if (end == number.data || unit.size || !(threshold.least >= 0 && threshold.least <= 1))
        fail_usage("invalid --threshold \"%s\": expected a fraction or a percentage, such as 0.9, "
                   "90%% or shape=0.9",
                   argument);
    return threshold;
}

static void remark_missing(struct text metric, const struct overlap_report *report)
{
    struct buffer list = {0};

    ARRAY_EACH(figure, &report->figures)
        buffer_printf(&list, "%s%s", list.size ? ", " : "", figure->metric);
    remark("these profiles have no metric \"%.*s\" to hold to a threshold; they have %.*s",
           TEXT_SHOWN(metric), (int)list.size, list.data);
    buffer_deinit(&list);
}

bool threshold_is_met(struct threshold threshold, const struct overlap_report *report)
{
    ARRAY_EACH(figure, &report->figures) {
        if (threshold.metric.size && !text_is_any_case(threshold.metric, figure->metric))
            continue;
        if (figure->value + TOLERANCE >= threshold.least)
            return true;
        remark("the %s overlap is %.3f%%, below the threshold of %.3f%%", figure->metric,
               100 * figure->value, 100 * threshold.least);
        return false;
    }
    remark_missing(threshold.metric, report);
    return false;
}
