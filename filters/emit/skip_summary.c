#include "filters/emit/skip_summary.h"

#include "common/base/buffer.h"
#include "common/base/count.h"

enum { MOST_BINARIES_SHOWN = 12 };

enum missing_stage { NEEDS_UNWIND = 1, NEEDS_IP2RANGES = 2, NEEDS_SYMBOLIZE = 4 };

struct binary_samples {
    const struct label *key;
    const struct label *path; /* The least, if it has several. */
    uint64_t unsymbolized, symbolized;
    bool was_symbolized;
    unsigned needs; /* By the address records that reached us. */
};

struct skip_total {
    struct {
        const struct label *unit, *text;
    } key;
    uint64_t count;
};

void skip_summary_init(struct skip_summary *summary)
{
    *summary = (struct skip_summary){TABLE_OF(struct binary_samples), TABLE_OF(struct skip_total)};
}

void skip_summary_deinit(struct skip_summary *summary)
{
    table_deinit(&summary->binaries);
    table_deinit(&summary->reasons);
}

static struct binary_samples *entry_of(struct skip_summary *summary, const struct label *binary)
{
    return table_insert(&summary->binaries, &(struct binary_samples){.key = binary});
}

static void take_binary_record(struct binary_samples *entry, const struct record *record)
{
    if (record->type == RECORD_SAMPLES) {
        entry->unsymbolized = count_add(entry->unsymbolized, record->count);
    } else if (record->type == RECORD_SYMBOLIZED) {
        entry->symbolized = count_add(entry->symbolized, record->count);
        entry->was_symbolized = true;
    } else if (record->label->size && (!entry->path || text_compare(label_text(record->label),
                                                                    label_text(entry->path)) < 0)) {
        entry->path = record->label;
    }
}

static void take_sample(struct skip_summary *summary, const struct record *record)
{
    const struct label *binary = record->stack.count ? record->stack.items[0].binary : NULL;

    if (!binary && record->branches.count)
        binary = record->branches.items[0].to.binary;
    if (binary)
        entry_of(summary, binary)->needs |= record->branches.count ? NEEDS_UNWIND : NEEDS_IP2RANGES;
}

static void take_skipped(struct skip_summary *summary, const struct record *record)
{
    struct skip_total *reason =
        table_insert(&summary->reasons, &(struct skip_total){.key = {record->unit, record->label}});

    reason->count = count_add(reason->count, record->count);
}

void skip_summary_take(struct skip_summary *summary, const struct record *record)
{
    if (record->type == RECORD_BINARY || record->type == RECORD_SAMPLES ||
        record->type == RECORD_SYMBOLIZED)
        take_binary_record(entry_of(summary, record->binary), record);
    else if (record->type == RECORD_SKIPPED)
        take_skipped(summary, record);
    else if (record->type == RECORD_SAMPLE)
        take_sample(summary, record);
    else if (record_holds_addresses(record->type))
        entry_of(summary, record->binary)->needs |=
            record->type == RECORD_IP ? NEEDS_IP2RANGES : NEEDS_SYMBOLIZE;
}

uint64_t skip_summary_symbolized(const struct skip_summary *summary)
{
    uint64_t samples = 0;

    TABLE_EACH(struct binary_samples, entry, &summary->binaries)
        samples = count_add(samples, entry->symbolized);
    return samples;
}

static const char *shown(const struct binary_samples *entry)
{
    return (entry->path ? entry->path : entry->key)->text;
}

static int most_unsymbolized_first(const void *left, const void *right)
{
    const struct binary_samples *a = left, *b = right;

    if (a->unsymbolized != b->unsymbolized)
        return COMPARE(b->unsymbolized, a->unsymbolized);
    return text_compare(label_text(a->key), label_text(b->key));
}

static int commonest_first(const void *left, const void *right)
{
    const struct skip_total *a = left, *b = right;

    if (a->count != b->count)
        return COMPARE(b->count, a->count);
    int order = text_compare(label_text(a->key.unit), label_text(b->key.unit));
    return order ? order : text_compare(label_text(a->key.text), label_text(b->key.text));
}

static const char *missing_stages(unsigned needs)
{
    if (needs & NEEDS_UNWIND)
        return "unwind and symbolize";
    return needs & NEEDS_IP2RANGES ? "ip2ranges and symbolize" : "symbolize";
}

/* Addresses are in order only as the remainder that symbolize left to other binaries. */
static void refuse_unprocessed(const struct skip_summary *summary, bool has_profile)
{
    bool symbolize_ran = false;

    TABLE_EACH(struct binary_samples, entry, &summary->binaries)
        symbolize_ran |= entry->was_symbolized;
    TABLE_EACH(struct binary_samples, entry, &summary->binaries)
        if (entry->needs && (!symbolize_ran || (entry->was_symbolized && entry->unsymbolized)))
            fail("the input holds addresses in %s%s; a stage is missing: run %s, with -b BINARY, "
                 "before emit",
                 shown(entry), has_profile ? " beside the profile" : " and no profile",
                 missing_stages(entry->needs));
}

static void report_skipped(const struct skip_summary *summary)
{
    struct buffer list = {0};

    TABLE_EACH(struct skip_total, reason, &summary->reasons)
        if (reason->count)
            buffer_printf(&list, "%s%ju %s %s", list.size ? "; " : "", (uintmax_t)reason->count,
                          reason->key.unit->text, reason->key.text->text);
    if (list.size)
        remark("left out %.*s", (int)list.size, list.data);
    buffer_deinit(&list);
}

static void report_other_binaries(const struct skip_summary *summary)
{
    uint64_t left_out = 0;
    struct buffer list = {0};
    size_t binaries = 0;

    TABLE_EACH(struct binary_samples, entry, &summary->binaries)
        left_out = count_add(left_out, entry->unsymbolized);
    uint64_t all = count_add(left_out, skip_summary_symbolized(summary));
    TABLE_EACH(struct binary_samples, entry, &summary->binaries)
        if (entry->unsymbolized && binaries++ < MOST_BINARIES_SHOWN)
            buffer_printf(&list, "%s%s (%.1f%%)", list.size ? ", " : "", shown(entry),
                          100 * count_share(entry->unsymbolized, all));
    if (binaries > MOST_BINARIES_SHOWN)
        buffer_printf(&list, " and %zu more", binaries - MOST_BINARIES_SHOWN);
    if (left_out)
        remark("left out %.1f%% of the samples (%ju of %ju), which belong to other binaries: %.*s",
               100 * count_share(left_out, all), (uintmax_t)left_out, (uintmax_t)all,
               (int)list.size, list.data);
    buffer_deinit(&list);
}

void skip_summary_report(struct skip_summary *summary, bool has_profile)
{
    table_sort(&summary->binaries, most_unsymbolized_first);
    table_sort(&summary->reasons, commonest_first);
    refuse_unprocessed(summary, has_profile);
    report_skipped(summary);
    report_other_binaries(summary);
    if (has_profile)
        return;
    const struct binary_samples *hottest =
        summary->binaries.count ? summary->binaries.entries : NULL;
    if (hottest && hottest->unsymbolized)
        fail("the profile would be empty: no function was sampled in the binaries that were "
             "symbolized; the samples are in %s, so give that to -b",
             shown(hottest));
    fail("the profile would be empty: the input holds no function; record for longer, or check "
         "the stages before emit");
}
