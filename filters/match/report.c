#include "filters/match/report.h"

#include "common/base/count.h"
#include "common/intern/demangle.h"
#include "common/stream/print.h"

#include <inttypes.h>

enum { FIGURE_COUNT = 14 };

struct report_figure {
    const char *metric, *title;
    struct staleness_amount part, whole;
    bool of_probes;
};

struct report_figures {
    struct report_figure items[FIGURE_COUNT];
};

static struct report_figures figures_of(const struct staleness *s)
{
    const struct call_site_counts *calls = &s->call_sites;
    struct staleness_amount all_calls = {calls->all.items, s->all.samples};
    struct staleness_amount everything = {s->all.items + s->foreign.items,
                                          count_add(s->all.samples, s->foreign.samples)};

    return (struct report_figures){{
        {"stale", "Functions stale before", s->stale, s->all, false},
        {"recovered", "  recovered", s->recovered, s->stale, false},
        {"lost", "Functions with losses after", s->lost, s->all, false},
        {"checksum-mismatch", "Checksum mismatch", s->checksum_mismatch, s->checked, true},
        {"checksum-repaired", "  repaired", s->checksum_repaired, s->checksum_mismatch, true},
        {"renamed", "Renamed", s->renamed, s->all, false},
        {"repaired", "Changed and repaired", s->repaired, s->all, false},
        {"beyond-repair", "Changed beyond repair", s->beyond_repair, s->all, false},
        {"gone", "Gone", s->gone, s->all, false},
        {"promoted", "Promoted to the top level", s->promoted, s->all, false},
        {"estimated", "Estimated anew", s->estimated, s->all, false},
        {"call-sites-mismatched", "Call sites mismatched", calls->mismatched, all_calls, false},
        {"call-sites-recovered", "  recovered", calls->recovered, calls->mismatched, false},
        {"other-binaries", "Functions of other binaries", s->foreign, everything, false},
    }};
}

static const char *state_of(const struct function_staleness *function)
{
    switch (function->match->state) {
    case MATCH_GONE:
        return "gone";
    case MATCH_BEYOND_REPAIR:
        return "beyond-repair";
    case MATCH_REPAIRED:
        return "repaired";
    default:
        if (function_is_renamed(function))
            return "renamed";
        return function_is_fresh(function) ? "fresh" : "repaired";
    }
}

static double percent(uint64_t part, uint64_t whole)
{
    return 100 * count_share(part, whole);
}

static void add_readable_name(struct buffer *out, const struct name *name)
{
    if (!name->is_plain) {
        print_name(out, name);
        return;
    }

    char *readable = demangle(name->text, false);

    buffer_add_string(out, readable);
    free(readable);
}

static void describe_function(struct output *output, const struct function_staleness *function,
                              uint64_t all_samples)
{
    const struct call_site_counts *calls = &function->call_sites;

    output_printf(output,
                  "%6.2f%% %6.2f%% %12" PRIu64 " %5" PRIu64 " %10" PRIu64 " %9" PRIu64 "  %-13s  ",
                  percent(function->stale, all_samples), percent(function->lost, all_samples),
                  function->samples, calls->all.items, calls->mismatched.items,
                  calls->recovered.items, state_of(function));
    add_readable_name(&output->buffer, function->key);
    if (function_is_renamed(function)) {
        buffer_add_string(&output->buffer, " -> ");
        add_readable_name(&output->buffer, function->match->name);
    }
    output_printf(output, "%s\n", function->checksum_mismatch ? " (checksum mismatch)" : "");
}

static void describe_figure(struct output *output, const struct report_figure *figure)
{
    output_printf(output,
                  "%-28s %6" PRIu64 " of %-6" PRIu64 " %13" PRIu64 " of %-13" PRIu64 " %5.1f%%\n",
                  figure->title, figure->part.items, figure->whole.items, figure->part.samples,
                  figure->whole.samples, percent(figure->part.samples, figure->whole.samples));
}

void report_for_people(struct output *output, const struct staleness *staleness, bool probes)
{
    struct report_figures figures = figures_of(staleness);
    uint64_t samples = staleness->all.samples;
    bool titled = false;

    output_printf(output, "%.1f%% of samples were stale; %.1f%% are lost after matching.\n\n",
                  percent(staleness->stale.samples, samples),
                  percent(staleness->lost.samples, samples));
    output_printf(output, "%35s %23s\n", "number", "samples");
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        if (probes || !figures.items[i].of_probes)
            describe_figure(output, &figures.items[i]);
    TABLE_EACH(struct function_staleness, function, &staleness->functions) {
        if (function_is_fresh(function))
            continue;
        if (!titled)
            output_printf(output, "\n%7s %7s %12s %5s %10s %9s  %-13s  %s\n", "stale", "lost",
                          "samples", "calls", "mismatched", "recovered", "state", "function");
        titled = true;
        describe_function(output, function, samples);
    }
}

static void tabulate_function(struct output *output, const struct function_staleness *function)
{
    const struct call_site_counts *calls = &function->call_sites;
    const uint64_t numbers[] = {
        function->checksum_mismatch,
        function->samples,
        function->stale,
        function->lost,
        calls->all.items,
        calls->mismatched.items,
        calls->mismatched.samples,
        calls->recovered.items,
        calls->recovered.samples,
    };

    output_printf(output, "function\t");
    print_name(&output->buffer, function->key);
    output_printf(output, "\t%s\t", state_of(function));
    if (function->match->name)
        print_name(&output->buffer, function->match->name);
    else
        output_printf(output, "-");
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        output_printf(output, "\t%" PRIu64, numbers[i]);
    output_printf(output, "\n");
}

void report_for_scripts(struct output *output, const struct staleness *staleness)
{
    struct report_figures figures = figures_of(staleness);

    for (const struct report_figure *f = figures.items; f < figures.items + FIGURE_COUNT; f++)
        output_printf(output,
                      "program\t%s\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%.6f\n",
                      f->metric, f->part.items, f->whole.items, f->part.samples, f->whole.samples,
                      count_share(f->part.samples, f->whole.samples));
    TABLE_EACH(struct function_staleness, function, &staleness->functions)
        tabulate_function(output, function);
}
