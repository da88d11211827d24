#include "filters/overlap/report.h"

#include "common/instrprof/static_names.h"
#include "common/stream/print.h"

const char *const side_names[2] = {"base", "test"};

void report_deinit(struct overlap_report *report)
{
    array_deinit(&report->figures);
    buffer_deinit(&report->function_figures);
    buffer_deinit(&report->text);
}

static double within_range(double value)
{
    return value > 0 ? MIN(value, 1) : 0;
}

double report_figure(struct overlap_report *report, const char *metric, double value)
{
    array_push(&report->figures, (struct metric_value){metric, within_range(value)});
    return within_range(value);
}

void add_fraction(struct buffer *out, double value)
{
    buffer_printf(out, "\t%.8f\n", value);
}

double report_function_figure(struct overlap_report *report, const char *metric,
                              struct function_key key, double value)
{
    struct buffer *out = &report->function_figures;

    buffer_printf(out, "%s:", metric);
    if (key.callers) {
        print_context(out, key.callers, true);
        buffer_add_string(out, " @ ");
    }
    print_name(out, key.name);
    add_fraction(out, within_range(value));
    return within_range(value);
}

int function_key_compare(struct function_key a, struct function_key b)
{
    int order = a.callers == b.callers ? 0 : context_compare(a.callers, b.callers);

    return order ? order : name_compare(a.name, b.name);
}

static void add_name(struct buffer *out, struct keys *keys, const struct name *name, bool demangled)
{
    char *text = demangled ? demangle_instrumented(keys, name) : NULL;

    buffer_add_string(out, text ? text : name_shown(keys, name));
    free(text);
}

char *function_key_text(struct keys *keys, struct function_key key, bool demangled)
{
    context_path path = {0};
    struct buffer text = {0};

    context_get_path(key.callers, &path);
    ARRAY_EACH(caller, &path) {
        add_name(&text, keys, (*caller)->frame.name, demangled);
        buffer_add_char(&text, ':');
        print_location(&text, (*caller)->frame.location);
        buffer_add_string(&text, " @ ");
    }
    add_name(&text, keys, key.name, demangled);
    buffer_add_char(&text, '\0');
    array_deinit(&path);
    return text.data;
}
