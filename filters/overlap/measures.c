#include "filters/overlap/measures.h"

/* What would print as 0.000%. */
#define NEGLIGIBLE 5e-6

void put_figure(struct report *report, struct grid *grid, const char *metric, double value)
{
    grid_cell(grid, "%s", metric);
    grid_percent(grid, report_figure(report, metric, value));
}

void put_membership(struct report *report, struct grid *grid, const char *metric,
                    const struct membership *membership)
{
    uint64_t in_either = membership->both + membership->only[BASE] + membership->only[TEST];

    put_figure(report, grid, metric, count_share(membership->both, in_either));
    grid_count(grid, membership->both);
    grid_count(grid, membership->only[BASE]);
    grid_count(grid, membership->only[TEST]);
    grid_end_row(grid);
}

static double size_of(const struct difference *difference)
{
    return (difference->shares[BASE] + difference->shares[TEST]) / 2 - difference->common;
}

static int largest_first(const void *left, const void *right)
{
    const struct difference *a = left, *b = right;
    int order = COMPARE(size_of(b), size_of(a));

    return order ? order : subject_compare(a->subject, b->subject);
}

static void trim(struct ranking *ranking)
{
    array_sort(&ranking->kept, largest_first);
    if (ranking->kept.count <= ranking->wanted)
        return;
    ranking->kept.count = ranking->wanted;
    ranking->least = size_of(&array_last(&ranking->kept));
}

void ranking_add(struct ranking *ranking, struct difference difference)
{
    if (!ranking->wanted || size_of(&difference) < MAX(ranking->least, NEGLIGIBLE))
        return;
    array_push(&ranking->kept, difference);
    if (ranking->kept.count / 2 > ranking->wanted)
        trim(ranking);
}

void ranking_print(struct ranking *ranking, struct report *report)
{
    struct grid grid = grid_with_titles("lost\tof base\tof test\t<function");

    trim(ranking);
    ARRAY_EACH(difference, &ranking->kept) {
        char *name = subject_text(report->keys, difference->subject, true);

        grid_percent(&grid, size_of(difference));
        grid_percent(&grid, difference->shares[BASE]);
        grid_percent(&grid, difference->shares[TEST]);
        grid_cell(&grid, difference->remark ? "%s  (%s)" : "%s", name, difference->remark);
        grid_end_row(&grid);
        free(name);
    }
    char *heading =
        xasprintf("Where most of the %s overlap is lost:", report->figures.items->metric);
    grid_print(&grid, heading, &report->text);
    free(heading);
    array_deinit(&ranking->kept);
}
