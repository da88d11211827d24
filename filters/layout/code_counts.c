#include "filters/layout/code_counts.h"

#include "common/addresses/address_counts.h"
#include "common/addresses/resolve.h"
#include "common/base/count.h"
#include "common/base/range_map.h"

static void read_streams(struct address_counts *recorded, struct keys *keys, const struct cli *cli)
{
    struct reader reader;

    reader_open(&reader, keys, cli->operands, cli->operand_count, cli->fragment);
    for (const struct record *record; (record = reader_next(&reader));) {
        if (record->type == RECORD_SAMPLE && record->branches.count)
            address_counts_add_sample(recorded, record);
        else if (record_is_sample_profile(record->type) || record_is_instrumentation(record->type))
            reader_fail(&reader, "this is a profile, which no longer has the addresses that layout "
                                 "needs; give it the output of perf2ranges or ip2ranges");
        else
            address_counts_take(recorded, &reader, record);
    }
    reader_close(&reader);
    address_counts_select(recorded);
}

static const struct binary_mapping *mapping_of(const struct address_counts *recorded,
                                               const struct label *key)
{
    static const struct binary_mapping none;
    const struct binary_counts *binary = address_counts_of(recorded, key);

    return binary ? &binary->mapping : &none;
}

static uint64_t link_address(const struct binary_mapping *mapping, uint64_t recorded)
{
    uint64_t address;

    return mapping_to_address(mapping, recorded, &address) ? address : ELSEWHERE;
}

static void add_branch(struct code_counts *counts, const struct address_counts *recorded,
                       const struct address_count *branch, struct binary_fit *fits)
{
    const struct binary_counts *source = address_counts_of(recorded, branch->key.binary);
    const struct binary_mapping *from = &source->mapping;
    const struct binary_mapping *to = mapping_of(recorded, branch->key.to_binary);
    struct resolved_address resolved = mapping_resolve(from, branch->key.from);
    struct code_count added = {link_address(from, branch->key.from),
                               link_address(to, branch->key.to), .count = branch->count};
    struct binary_fit *fit = &fits[source - (struct binary_counts *)recorded->binaries.entries];

    if (from->binary && from == to &&
        !fit_add_branch(fit, from, resolved, branch->key.from, branch->key.to, branch->count))
        return;
    if (resolved.instruction)
        added.kind = resolved.instruction->kind;
    if (added.count && (added.from != ELSEWHERE || added.to != ELSEWHERE))
        array_push(&counts->branches, added);
}

/* Recordings without a build-id may know the binary under several keys. */
static void add_branches(struct code_counts *counts, const struct address_counts *recorded)
{
    struct binary_fit *fits = xcalloc(recorded->binaries.count, sizeof *fits), *fit = fits;

    TABLE_EACH(struct address_count, branch, &recorded->branches)
        add_branch(counts, recorded, branch, fits);
    TABLE_EACH(struct binary_counts, binary, &recorded->binaries) {
        if (binary->mapping.binary)
            fit_require(fit, &binary->mapping, binary->key);
        fit++;
    }
    free(fits);
}

/* Linker stubs always have a few ranges, so only a larger loss is worth a message. */
static void explain_losses(const struct code_counts *counts, const uint64_t *by_reason)
{
    const double NOTABLE_SHARE = 0.1;
    enum skip_reason worst = SKIP_OUTSIDE_FUNCTIONS;
    uint64_t all = 0;

    for (enum skip_reason reason = SKIP_NONE; reason < SKIP_REASON_COUNT; reason++) {
        all = count_add(all, by_reason[reason]);
        if (reason != SKIP_NONE && by_reason[reason] > by_reason[worst])
            worst = reason;
    }
    const struct skip_text *text = &skip_texts[worst];
    if (!by_reason[SKIP_NONE])
        fail("%s: there are only ranges %s; %s", counts->binary->path, text->reason, text->remedy);
    if (count_share(by_reason[worst], all) >= NOTABLE_SHARE)
        remark("%s: left out %.0f%% of the ranges, those %s", counts->binary->path,
               100 * count_share(by_reason[worst], all), text->reason);
}

static void add_ranges(struct code_counts *counts, const struct address_counts *recorded)
{
    uint64_t by_reason[SKIP_REASON_COUNT] = {0};

    TABLE_EACH(struct address_count, range, &recorded->ranges) {
        const struct binary_mapping *mapping = mapping_of(recorded, range->key.binary);

        if (!mapping->binary || !range->count)
            continue;
        struct resolved_address first = mapping_resolve(mapping, range->key.from);
        struct resolved_address last = mapping_resolve(mapping, range->key.to);
        enum skip_reason reason = check_range(first, last);

        by_reason[reason] = count_add(by_reason[reason], range->count);
        if (reason == SKIP_NONE)
            array_push(&counts->ranges,
                       (struct code_count){first.instruction->address, last.instruction->address,
                                           .count = range->count});
    }
    explain_losses(counts, by_reason);
}

static int compare_counts(const void *left, const void *right)
{
    const struct code_count *a = left, *b = right;

    return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->to, b->to);
}

static void sort_and_sum(code_count_array *all)
{
    size_t kept = 0;

    array_sort(all, compare_counts);
    ARRAY_EACH(item, all) {
        if (kept && compare_counts(&all->items[kept - 1], item) == 0)
            all->items[kept - 1].count = count_add(all->items[kept - 1].count, item->count);
        else
            all->items[kept++] = *item;
    }
    all->count = kept;
}

/* How control got to an address at which ranges start. */
struct arrivals {
    uint64_t key;
    uint64_t ranges, returns, others;
};

static void add_arrival(struct table *starts, const struct code_count *branch)
{
    struct arrivals *arrivals = table_find(starts, &branch->to);

    if (arrivals && (branch->kind == INSTRUCTION_RETURN || branch->from == ELSEWHERE))
        arrivals->returns = count_add(arrivals->returns, branch->count);
    else if (arrivals)
        arrivals->others = count_add(arrivals->others, branch->count);
}

/* A sample's newest branch has no range after it, so the branches can outnumber the ranges. */
static uint64_t ranges_not_jumped_to(const struct arrivals *arrivals)
{
    uint64_t branches = count_add(arrivals->returns, arrivals->others);

    if (branches <= arrivals->ranges)
        return arrivals->ranges - arrivals->others;
    return count_scale(arrivals->ranges, arrivals->returns, branches);
}

static void add_continuations(struct code_counts *counts)
{
    struct table starts = TABLE_OF(struct arrivals);

    ARRAY_EACH(range, &counts->ranges) {
        struct arrivals *arrivals = table_insert(&starts, &range->from);

        arrivals->ranges = count_add(arrivals->ranges, range->count);
    }
    ARRAY_EACH(branch, &counts->branches)
        add_arrival(&starts, branch);
    TABLE_EACH(struct arrivals, start, &starts) {
        struct function *function = binary_function_at(counts->binary, start->key);
        struct instruction_list code = function_instructions(function);
        size_t position = COUNT_BELOW(start->key, code);
        uint64_t count = ranges_not_jumped_to(start);

        if (!count || !position || !instruction_is_followed(code, position - 1))
            continue;
        const struct instruction *before = &code.items[position - 1];
        if (instruction_is_call(before) || !instruction_ends_range(before))
            array_push(&counts->continuations,
                       (struct code_count){before->address, start->key, .count = count});
    }
    table_deinit(&starts);
}

void code_counts_read(struct code_counts *counts, struct binary_set *files, const struct cli *cli)
{
    struct address_counts recorded;
    struct keys keys = {0};

    *counts = (struct code_counts){.binary = files->binaries.items[0]};
    address_counts_init(&recorded, files, "layout", false);
    read_streams(&recorded, &keys, cli);
    add_branches(counts, &recorded);
    add_ranges(counts, &recorded);
    address_counts_deinit(&recorded);
    keys_deinit(&keys);
    sort_and_sum(&counts->branches);
    sort_and_sum(&counts->ranges);
    add_continuations(counts);
}

void code_counts_deinit(struct code_counts *counts)
{
    array_deinit(&counts->branches);
    array_deinit(&counts->ranges);
    array_deinit(&counts->continuations);
}

struct code_count_list code_counts_from(const code_count_array *all, struct address_range range)
{
    size_t first = COUNT_BELOW(range.start, *all), end = COUNT_BELOW(range.end, *all);

    return (struct code_count_list){first < end ? all->items + first : NULL, end - first};
}
