#include "filters/overlap/measures.h"

/* What would print as 0.000%. */
#define NEGLIGIBLE 5e-6

void put_figure(struct overlap_report *report, struct text_table *table, const char *metric,
                double value)
{
    text_table_cell(table, "%s", metric);
    text_table_percent(table, report_figure(report, metric, value));
}

void put_set_overlap(struct overlap_report *report, struct text_table *table, const char *metric,
                     const struct set_overlap *sets)
{
    uint64_t in_either = sets->both + sets->only[BASE] + sets->only[TEST];

    put_figure(report, table, metric, count_share(sets->both, in_either));
    text_table_count(table, sets->both);
    text_table_count(table, sets->only[BASE]);
    text_table_count(table, sets->only[TEST]);
    text_table_end_row(table);
}

static double size_of(const struct function_difference *difference)
{
    return (difference->shares[BASE] + difference->shares[TEST]) / 2 - difference->common;
}

static int largest_first(const void *left, const void *right)
{
    const struct function_difference *a = left, *b = right;
    int order = COMPARE(size_of(b), size_of(a));

    return order ? order : function_key_compare(a->key, b->key);
}

static void trim(struct difference_ranking *ranking)
{
    array_sort(&ranking->kept, largest_first);
    if (ranking->kept.count <= ranking->wanted)
        return;
    ranking->kept.count = ranking->wanted;
    ranking->least = size_of(&array_last(&ranking->kept));
}

void ranking_add(struct difference_ranking *ranking, struct function_difference difference)
{
    if (!ranking->wanted || size_of(&difference) < MAX(ranking->least, NEGLIGIBLE))
        return;
    array_push(&ranking->kept, difference);
    if (ranking->kept.count / 2 > ranking->wanted)
        trim(ranking);
}

void ranking_print(struct difference_ranking *ranking, const char *metric,
                   struct overlap_report *report)
{
    struct text_table table = text_table_with_titles("lost\tof base\tof test\t<function");

    trim(ranking);
    ARRAY_EACH(difference, &ranking->kept) {
        char *name = function_key_text(report->keys, difference->key, true);

        text_table_percent(&table, size_of(difference));
        text_table_percent(&table, difference->shares[BASE]);
        text_table_percent(&table, difference->shares[TEST]);
        text_table_cell(&table, difference->remark ? "%s  (%s)" : "%s", name, difference->remark);
        text_table_end_row(&table);
        free(name);
    }
    char *heading = xasprintf("Where most of the %s overlap is lost:", metric);
    text_table_print(&table, heading, &report->text);
    free(heading);
    array_deinit(&ranking->kept);
}
