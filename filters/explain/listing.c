#include "filters/explain/listing.h"

#include "common/base/count.h"
#include "common/profile/flatten.h"
#include "filters/explain/origins.h"

void listing_init(struct listing *listing)
{
    *listing = (struct listing){.lines = TABLE_OF(struct counted_line)};
}

void listing_deinit(struct listing *listing)
{
    table_deinit(&listing->lines);
    array_deinit(&listing->files);
}

/* A line ran as often as the hottest of its blocks, and functions that share it add up. */
static void add_function(struct listing *listing, const struct function_samples *samples,
                         const struct origins *origins, size_t side)
{
    struct table own = TABLE_OF(struct counted_line);

    ARRAY_EACH(line, &samples->lines) {
        struct counted_line place = {0};

        listing->totals[side] = count_add(listing->totals[side], line->count);
        if (!origins_find(origins, samples->name, line->location, &place.key.file,
                          &place.key.number)) {
            listing->unplaced[side] = count_add(listing->unplaced[side], line->count);
            continue;
        }
        struct counted_line *counted = table_insert(&own, &place);
        counted->function_count = MAX(counted->function_count, line->count);
    }
    TABLE_EACH(struct counted_line, line, &own) {
        struct counted_line *sum = table_insert(&listing->lines, line);

        sum->counts[side] = count_add(sum->counts[side], line->function_count);
        if (!sum->function || line->function_count > sum->function_count) {
            sum->function = samples->name;
            sum->function_count = line->function_count;
        }
    }
    table_deinit(&own);
}

void listing_add(struct listing *listing, struct subject *subject, size_t side)
{
    struct origins origins;
    struct profile flat;

    origins_init(&origins, subject);
    profile_init(&flat, subject->profile.keys);
    profile_flatten(&flat, &subject->profile);
    ARRAY_EACH(function, &flat.functions)
        add_function(listing, *function, &origins, side);
    profile_deinit(&flat);
    origins_deinit(&origins);
}

static int compare_lines(const void *left, const void *right)
{
    const struct counted_line *a = left, *b = right;

    if (a->key.file != b->key.file)
        return strcmp(a->key.file->text, b->key.file->text);
    return COMPARE(a->key.number, b->key.number);
}

static int hottest_first(const void *left, const void *right)
{
    const struct counted_file *a = left, *b = right;

    return a->heat != b->heat ? COMPARE(b->heat, a->heat) : strcmp(a->path->text, b->path->text);
}

void listing_finish(struct listing *listing)
{
    table_sort(&listing->lines, compare_lines);
    TABLE_EACH(struct counted_line, line, &listing->lines) {
        if (!listing->files.count || array_last(&listing->files).path != line->key.file)
            array_push(&listing->files, (struct counted_file){line->key.file, .lines = line});
        array_last(&listing->files).line_count++;
        for (size_t side = 0; side < TREE_SIDES; side++)
            array_last(&listing->files).heat +=
                count_share(line->counts[side], listing->totals[side]);
    }
    array_sort(&listing->files, hottest_first);
    while (listing->files.count && array_last(&listing->files).heat == 0)
        listing->files.count--;
}
