#include "filters/emit/ledger.h"

#include "common/base/buffer.h"
#include "common/base/count.h"

enum { MOST_BINARIES_SHOWN = 12 };

enum stage { NEEDS_UNWIND = 1, NEEDS_IP2RANGES = 2, NEEDS_SYMBOLIZE = 4 };

struct account {
    const struct label *key;
    const struct label *path; /* The least, if it has several. */
    uint64_t unsymbolized, symbolized;
    bool was_symbolized;
    unsigned needs; /* By the address records that reached us. */
};

struct reason {
    struct {
        const struct label *unit, *text;
    } key;
    uint64_t count;
};

void ledger_init(struct ledger *ledger)
{
    *ledger = (struct ledger){TABLE_OF(struct account), TABLE_OF(struct reason)};
}

void ledger_deinit(struct ledger *ledger)
{
    table_deinit(&ledger->binaries);
    table_deinit(&ledger->reasons);
}

static struct account *account_of(struct ledger *ledger, const struct label *binary)
{
    return table_insert(&ledger->binaries, &(struct account){.key = binary});
}

static void take_binary_record(struct account *account, const struct record *record)
{
    if (record->type == RECORD_SAMPLES) {
        account->unsymbolized = count_add(account->unsymbolized, record->count);
    } else if (record->type == RECORD_SYMBOLIZED) {
        account->symbolized = count_add(account->symbolized, record->count);
        account->was_symbolized = true;
    } else if (!account->path ||
               text_compare(label_text(record->label), label_text(account->path)) < 0) {
        account->path = record->label;
    }
}

static void take_sample(struct ledger *ledger, const struct record *record)
{
    const struct label *binary = record->stack.count ? record->stack.items[0].binary : NULL;

    if (!binary && record->branches.count)
        binary = record->branches.items[0].to.binary;
    if (binary)
        account_of(ledger, binary)->needs |=
            record->branches.count ? NEEDS_UNWIND : NEEDS_IP2RANGES;
}

static void take_skipped(struct ledger *ledger, const struct record *record)
{
    struct reason *reason =
        table_insert(&ledger->reasons, &(struct reason){.key = {record->unit, record->label}});

    reason->count = count_add(reason->count, record->count);
}

void ledger_take(struct ledger *ledger, const struct record *record)
{
    if (record->type == RECORD_BINARY || record->type == RECORD_SAMPLES ||
        record->type == RECORD_SYMBOLIZED)
        take_binary_record(account_of(ledger, record->binary), record);
    else if (record->type == RECORD_SKIPPED)
        take_skipped(ledger, record);
    else if (record->type == RECORD_SAMPLE)
        take_sample(ledger, record);
    else if (record_holds_addresses(record->type))
        account_of(ledger, record->binary)->needs |=
            record->type == RECORD_IP ? NEEDS_IP2RANGES : NEEDS_SYMBOLIZE;
}

uint64_t ledger_symbolized(const struct ledger *ledger)
{
    uint64_t samples = 0;

    TABLE_EACH(struct account, account, &ledger->binaries)
        samples = count_add(samples, account->symbolized);
    return samples;
}

static const char *shown(const struct account *account)
{
    return (account->path ? account->path : account->key)->text;
}

static int most_unsymbolized_first(const void *left, const void *right)
{
    const struct account *a = left, *b = right;

    if (a->unsymbolized != b->unsymbolized)
        return COMPARE(b->unsymbolized, a->unsymbolized);
    return text_compare(label_text(a->key), label_text(b->key));
}

static int commonest_first(const void *left, const void *right)
{
    const struct reason *a = left, *b = right;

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
static void refuse_unprocessed(const struct ledger *ledger, bool has_profile)
{
    bool symbolize_ran = false;

    TABLE_EACH(struct account, account, &ledger->binaries)
        symbolize_ran |= account->was_symbolized;
    TABLE_EACH(struct account, account, &ledger->binaries)
        if (account->needs &&
            (!symbolize_ran || (account->was_symbolized && account->unsymbolized)))
            fail("the input holds addresses in %s%s; a stage is missing: run %s, with -b BINARY, "
                 "before emit",
                 shown(account), has_profile ? " beside the profile" : " and no profile",
                 missing_stages(account->needs));
}

static void report_skipped(const struct ledger *ledger)
{
    struct buffer list = {0};

    TABLE_EACH(struct reason, reason, &ledger->reasons)
        if (reason->count)
            buffer_printf(&list, "%s%ju %s %s", list.size ? "; " : "", (uintmax_t)reason->count,
                          reason->key.unit->text, reason->key.text->text);
    if (list.size)
        remark("left out %.*s", (int)list.size, list.data);
    buffer_deinit(&list);
}

static void report_other_binaries(const struct ledger *ledger)
{
    uint64_t left_out = 0;
    struct buffer list = {0};
    size_t binaries = 0;

    TABLE_EACH(struct account, account, &ledger->binaries)
        left_out = count_add(left_out, account->unsymbolized);
    uint64_t all = count_add(left_out, ledger_symbolized(ledger));
    TABLE_EACH(struct account, account, &ledger->binaries)
        if (account->unsymbolized && binaries++ < MOST_BINARIES_SHOWN)
            buffer_printf(&list, "%s%s (%.1f%%)", list.size ? ", " : "", shown(account),
                          100 * count_share(account->unsymbolized, all));
    if (binaries > MOST_BINARIES_SHOWN)
        buffer_printf(&list, " and %zu more", binaries - MOST_BINARIES_SHOWN);
    if (left_out)
        remark("left out %.1f%% of the samples (%ju of %ju), which belong to other binaries: %.*s",
               100 * count_share(left_out, all), (uintmax_t)left_out, (uintmax_t)all,
               (int)list.size, list.data);
    buffer_deinit(&list);
}

void ledger_report(struct ledger *ledger, bool has_profile)
{
    table_sort(&ledger->binaries, most_unsymbolized_first);
    table_sort(&ledger->reasons, commonest_first);
    refuse_unprocessed(ledger, has_profile);
    report_skipped(ledger);
    report_other_binaries(ledger);
    if (has_profile)
        return;
    const struct account *hottest = ledger->binaries.count ? ledger->binaries.entries : NULL;
    if (hottest && hottest->unsymbolized)
        fail("the profile would be empty: no function was sampled in the binaries that were "
             "symbolized; the samples are in %s, so give that to -b",
             shown(hottest));
    fail("the profile would be empty: the input holds no function; record for longer, or check "
         "the stages before emit");
}
