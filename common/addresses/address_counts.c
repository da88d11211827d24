#include "common/addresses/address_counts.h"

#include "common/addresses/range_rule.h"
#include "common/base/count.h"
#include "common/profile/records.h"

static void refuse_unprocessed(const struct address_counts *counts,
                               const struct binary_counts *recorded, const struct binary *binary)
{
    if (recorded->has_samples)
        fail("%s: its samples still have their stacks; put unwind -b %s before %s, or run "
             "perf2ranges --no-stacks",
             binary->path, binary->path, counts->filter);
    if (recorded->has_ips)
        fail("%s: its samples have no branches; put ip2ranges -b %s before %s", binary->path,
             binary->path, counts->filter);
}

static struct binary_counts *note_binary(struct address_counts *counts, const struct label *key)
{
    return table_insert(&counts->binaries, (const void *)&key);
}

/* Such records can run to gigabytes, so they are refused at once where the match is certain. */
static void note_unprocessed(struct address_counts *counts, const struct label *key,
                             enum record_type type)
{
    struct binary_counts *recorded = note_binary(counts, key);
    bool *noted = type == RECORD_IP ? &recorded->has_ips : &recorded->has_samples;

    if (*noted)
        return;
    *noted = true;
    if (counts->files->searches || !is_build_id(label_text(key)))
        return;

    const struct binary *binary = binary_set_find(counts->files, label_text(key));

    if (binary)
        refuse_unprocessed(counts, recorded, binary);
}

static void note_sample(struct address_counts *counts, const struct record *record)
{
    const struct label *last = NULL;

    if (!record->branches.count && record->stack.count && record->stack.items[0].binary)
        note_unprocessed(counts, record->stack.items[0].binary, RECORD_IP);
    for (size_t i = 0; i < record->branches.count; i++) {
        const struct label *key = record->branches.items[i].to.binary;

        if (key && key != last)
            note_unprocessed(counts, key, RECORD_SAMPLE);
        last = key;
    }
}

static void add(struct address_counts *counts, enum record_type type, const struct context *context,
                struct code_address from, struct code_address to, uint64_t count)
{
    struct address_count wanted = {
        .key = {context, from.binary, to.binary, from.address, to.address}};
    struct address_count *sum =
        table_insert(type == RECORD_RANGE ? &counts->ranges : &counts->branches, &wanted);

    sum->count = count_add(sum->count, count);
    if (to.binary)
        note_binary(counts, to.binary);

    struct binary_counts *recorded = note_binary(counts, from.binary);

    recorded->has_branches |= type == RECORD_BRANCH;
    if (type == RECORD_RANGE) {
        recorded->ranges = count_add(recorded->ranges, count);
        counts->all_ranges = count_add(counts->all_ranges, count);
    }
}

static void add_record(struct address_counts *counts, const struct reader *reader,
                       const struct record *record)
{
    const struct label *to_binary =
        record->type == RECORD_RANGE ? record->binary : record->to_binary;

    if (record->context && record->context->kinds != FRAME_ADDRESS)
        reader_fail(reader, "the context of a %s record must hold addresses, not names",
                    record_spelling(record->type));
    counts->has_contexts |= record->context != NULL;
    add(counts, record->type, counts->keeps_contexts ? record->context : NULL,
        (struct code_address){record->binary, record->from},
        (struct code_address){to_binary, record->to}, record->count);
}

static uintptr_t binary_of(const void *entries, size_t position, bool of_target)
{
    const struct branch_entry *entry = (const struct branch_entry *)entries + position;

    return (uintptr_t)(of_target ? entry->to : entry->from).binary;
}

void address_counts_add_sample(struct address_counts *counts, const struct record *record)
{
    const struct branch_entry *entries = record->branches.items;
    bool has_branches = record->type == RECORD_SAMPLE && record->branches.count;
    struct code_address ip = {0};

    if (record->type == RECORD_IP)
        ip = (struct code_address){record->binary, record->address};
    else if (record->stack.count && !has_branches)
        ip = record->stack.items[0];
    if (ip.binary)
        add(counts, RECORD_RANGE, NULL, ip, ip, record->count);
    for (size_t i = 0; has_branches && i < record->branches.count; i++) {
        size_t end = find_range_end(entries, i, binary_of);

        if (entries[i].from.binary)
            add(counts, RECORD_BRANCH, NULL, entries[i].from, entries[i].to, record->count);
        if (end != NO_RANGE_END &&
            !check_range_ends(entries[i].to.binary, true, entries[i].to.address,
                              entries[end].from.address))
            add(counts, RECORD_RANGE, NULL, entries[i].to, entries[end].from, record->count);
    }
}

bool address_counts_take(struct address_counts *counts, const struct reader *reader,
                         const struct record *record)
{
    struct binary_counts *recorded;

    switch (record->type) {
    case RECORD_RANGE:
    case RECORD_BRANCH:
        add_record(counts, reader, record);
        return true;
    case RECORD_SAMPLES:
        recorded = note_binary(counts, record->binary);
        recorded->samples = count_add(recorded->samples, record->count);
        return true;
    case RECORD_BINARY:
        binary_set_take(counts->files, record);
        return false;
    case RECORD_FLAG:
        counts->has_contexts |= profile_flag_of(record->label) == PROFILE_CONTEXTS;
        counts->is_inferred |= profile_flag_of(record->label) == PROFILE_INFERRED;
        return false;
    case RECORD_IP:
        note_unprocessed(counts, record->binary, RECORD_IP);
        return false;
    case RECORD_SAMPLE:
        note_sample(counts, record);
        return false;
    default:
        return false;
    }
}

void address_counts_init(struct address_counts *counts, struct binary_set *files,
                         const char *filter, bool keeps_contexts)
{
    *counts = (struct address_counts){files,
                                      filter,
                                      keeps_contexts,
                                      .ranges = TABLE_OF(struct address_count),
                                      .branches = TABLE_OF(struct address_count),
                                      .binaries = TABLE_OF(struct binary_counts)};
}

void address_counts_deinit(struct address_counts *counts)
{
    table_deinit(&counts->ranges);
    table_deinit(&counts->branches);
    table_deinit(&counts->binaries);
}

const char *address_counts_path(const struct address_counts *counts,
                                const struct binary_counts *binary)
{
    const struct recorded_binary *file =
        binary_set_recorded(counts->files, label_text(binary->key));

    return file->path ? file->path : file->key;
}

char *address_counts_describe(const struct address_counts *counts)
{
    enum { BINARIES_LISTED = 3 };
    struct buffer text = {0};
    uint64_t samples = 0, ranges = counts->all_ranges;
    size_t listed = 0;

    TABLE_EACH(struct binary_counts, recorded, &counts->binaries)
        samples = count_add(samples, recorded->samples);
    TABLE_EACH(struct binary_counts, recorded, &counts->binaries) {
        double share = ranges ? count_share(recorded->ranges, ranges)
                              : count_share(recorded->samples, samples);

        if (share > 0 && listed++ < BINARIES_LISTED)
            buffer_printf(&text, "%s %s (%.0f%%)", listed == 1 ? "the samples are in" : ",",
                          address_counts_path(counts, recorded), 100 * share);
    }
    buffer_add_string(&text, listed ? "; give the right file with -b"
                                    : "the input holds none at all; record for longer");
    buffer_add_char(&text, '\0');
    return text.data;
}

static bool is_sampled(const struct address_counts *counts, const struct binary *binary)
{
    TABLE_EACH(struct binary_counts, recorded, &counts->binaries)
        if (recorded->mapping.binary == binary && recorded->ranges)
            return true;
    return false;
}

static void require_given_are_sampled(const struct address_counts *counts)
{
    size_t sampled = 0;

    ARRAY_EACH(binary, &counts->files->binaries)
        sampled += is_sampled(counts, *binary);
    if (!sampled)
        fail("%s: no samples in this binary%s; %s", counts->files->binaries.items[0]->path,
             counts->files->binaries.count > 1 ? " or the others given" : "",
             address_counts_describe(counts));
    ARRAY_EACH(binary, &counts->files->binaries)
        if (!is_sampled(counts, *binary))
            remark("%s: no samples in this binary", (*binary)->path);
}

/* A range lies between two branches of one sample. */
static void refuse_single_branches(const struct address_counts *counts)
{
    TABLE_EACH(struct binary_counts, recorded, &counts->binaries)
        if (recorded->mapping.binary && recorded->has_branches)
            fail("%s: its samples have branches but no ranges, since none holds two branches in a "
                 "row; record longer branch stacks, or use the sampled addresses instead: "
                 "perf2ranges --no-branches | ip2ranges",
                 recorded->mapping.binary->path);
}

static int compare_heaviest_first(const void *left, const void *right)
{
    const struct binary_counts *a = left, *b = right;

    if (a->ranges != b->ranges)
        return COMPARE(b->ranges, a->ranges);
    return a->samples != b->samples ? COMPARE(b->samples, a->samples)
                                    : strcmp(a->key->text, b->key->text);
}

void address_counts_select(struct address_counts *counts)
{
    table_sort(&counts->binaries, compare_heaviest_first);
    binary_set_check(counts->files);
    TABLE_EACH(struct binary_counts, recorded, &counts->binaries) {
        recorded->mapping = binary_set_map_own(counts->files, label_text(recorded->key));
        if (recorded->mapping.binary)
            refuse_unprocessed(counts, recorded, recorded->mapping.binary);
    }
    if (!counts->all_ranges)
        refuse_single_branches(counts);
    if (!counts->files->searches)
        require_given_are_sampled(counts);
}
