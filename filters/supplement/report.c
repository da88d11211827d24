#include "filters/supplement/report.h"

#include "common/instrprof/static_names.h"
#include "common/stream/print.h"

enum { MOST_SHOWN = 20 };

static const char *heat_word(enum hotness heat)
{
    return heat == HOTNESS_HOT ? "hot" : "warm";
}

static const char *action_word(enum change_action action)
{
    if (action == ACTION_MARKED)
        return "marked";
    return action == ACTION_SCALED ? "scaled" : "skipped";
}

static void add_reason(struct buffer *out, const struct change *change,
                       const struct supplement_thresholds *thresholds)
{
    switch (change->action) {
    case ACTION_MARKED:
        buffer_printf(out, "%u of its %u counters are zero", change->zeros, change->counters);
        break;
    case ACTION_SCALED:
        buffer_printf(out, "its largest counter was %ju and is now %ju",
                      (uintmax_t)change->old_largest, (uintmax_t)change->new_largest);
        break;
    case ACTION_TOO_SMALL:
        buffer_printf(out, "it has only %u of the %ju counters that --min-counters asks for",
                      change->counters, (uintmax_t)thresholds->min_counters);
        break;
    case ACTION_SEVERAL_VERSIONS:
        buffer_add_string(out, "the instrumentation profile has several versions of it");
        break;
    default:
        buffer_add_string(out, "the name is ambiguous, as several files have such a static "
                               "function; build with -funique-internal-linkage-names");
    }
}

static void remark_change(const struct change *change,
                          const struct supplement_thresholds *thresholds, struct keys *keys)
{
    char *name = demangle_instrumented(keys, change->name);
    struct buffer reason = {0};

    add_reason(&reason, change, thresholds);
    remark("%s %s: %s in the samples (count %ju); %.*s", action_word(change->action), name,
           heat_word(change->heat), (uintmax_t)change->sample_count, (int)reason.size, reason.data);
    buffer_deinit(&reason);
    free(name);
}

void report_briefly(const struct changes *changes, const struct supplement_thresholds *thresholds,
                    struct keys *keys)
{
    size_t totals[ACTION_COUNT] = {0}, shown = 0, marked_hot = 0;

    ARRAY_EACH(change, &changes->list) {
        totals[change->action]++;
        marked_hot += change->action == ACTION_MARKED && change->heat == HOTNESS_HOT;
        if (change->action != ACTION_TOO_SMALL && shown++ < MOST_SHOWN)
            remark_change(change, thresholds, keys);
    }
    if (shown > MOST_SHOWN)
        remark("and %zu more; --report FILE lists them all", shown - MOST_SHOWN);
    remark("thresholds: counters are cold up to %ju and hot from %ju; samples are warm from %ju "
           "and hot from %ju",
           (uintmax_t)thresholds->instrprof_cold, (uintmax_t)thresholds->instrprof_hot,
           (uintmax_t)thresholds->sample_cold, (uintmax_t)thresholds->sample_hot);
    remark("of %zu instrumented functions with samples: %zu scaled, %zu marked hot, %zu marked "
           "warm, %zu left cold for having fewer than %ju counters",
           changes->matched, totals[ACTION_SCALED], marked_hot, totals[ACTION_MARKED] - marked_hot,
           totals[ACTION_TOO_SMALL], (uintmax_t)thresholds->min_counters);
    if (!changes->matched)
        remark("the two profiles have no function in common; check that they are of one program");
}

void report_fully(const struct changes *changes, const struct supplement_thresholds *thresholds,
                  struct output *output)
{
    ARRAY_EACH(change, &changes->list) {
        output_printf(output, "%s\t%s\t%ju\t", action_word(change->action), heat_word(change->heat),
                      (uintmax_t)change->sample_count);
        print_name(&output->buffer, change->name);
        buffer_add_char(&output->buffer, '\t');
        add_reason(&output->buffer, change, thresholds);
        buffer_add_char(&output->buffer, '\n');
    }
}
