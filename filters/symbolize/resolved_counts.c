#include "filters/symbolize/resolved_counts.h"

#include "common/base/count.h"
#include "common/base/progress.h"
#include "common/code/source.h"
#include "common/probes/probes.h"

/* What became of one binary's ranges and branches. */
struct range_stats {
    uint64_t ranges[SKIP_REASON_COUNT]; /* Those that were used stand under SKIP_NONE. */
    struct binary_fit fit;
};

struct resolver {
    struct resolved_counts *counts;
    const struct address_counts *input;
    bool with_probes;
    struct range_stats *all_stats; /* One for each of the input's binaries. */
    const struct label *unknown;
    struct writer *writer;
};

static struct range_stats *range_stats_of(const struct resolver *resolver,
                                          const struct binary_counts *recorded)
{
    return &resolver->all_stats[recorded -
                                (const struct binary_counts *)resolver->input->binaries.entries];
}

struct resolved_address resolve_address(const struct address_counts *input,
                                        const struct label *binary, uint64_t recorded)
{
    const struct binary_counts *counts = address_counts_of(input, binary);
    struct resolved_address resolved =
        counts ? mapping_resolve(&counts->mapping, recorded) : (struct resolved_address){0};

    return resolved.instruction ? resolved : (struct resolved_address){0};
}

static enum skip_reason judge_function(const struct resolver *resolver, struct function *function)
{
    if (resolver->with_probes)
        return function_probes(function) ? SKIP_NONE : SKIP_WITHOUT_PROBES;

    const struct function_source *source = function_source(function);

    if (!source)
        return SKIP_WITHOUT_DEBUG_INFO;
    return source->lacks_first_lines ? SKIP_WITHOUT_FIRST_LINE : SKIP_NONE;
}

static void pass_on(const struct resolver *resolver, enum record_type type,
                    const struct address_count *pair)
{
    writer_put(resolver->writer,
               &(struct record){type, .binary = pair->key.binary, .to_binary = pair->key.to_binary,
                                .context = pair->key.context, .from = pair->key.from,
                                .to = pair->key.to, .count = pair->count});
}

static void resolve_range(const struct resolver *resolver, const struct address_count *pair)
{
    const struct binary_counts *recorded = address_counts_of(resolver->input, pair->key.binary);

    if (!recorded->mapping.binary) {
        if (!recorded->unreadable)
            pass_on(resolver, RECORD_RANGE, pair);
        return;
    }

    struct resolved_address first = mapping_resolve(&recorded->mapping, pair->key.from),
                            last = mapping_resolve(&recorded->mapping, pair->key.to);
    enum skip_reason reason = check_range(first, last) ?: judge_function(resolver, first.function);
    uint64_t *sum = &range_stats_of(resolver, recorded)->ranges[reason];

    *sum = count_add(*sum, pair->count);
    if (reason != SKIP_NONE || !pair->count)
        return;

    const struct instruction *all = function_instructions(first.function).items;

    array_push(&resolver->counts->ranges,
               (struct resolved_range){pair->key.context, first.function,
                                       (uint32_t)(first.instruction - all),
                                       (uint32_t)(last.instruction - all), pair->count});
}

/* A later symbolize may take the other binary. It gets only its own end of the branch, so that
 * nothing counts twice. */
static void pass_on_foreign_end(const struct resolver *resolver, struct address_count pair,
                                bool source_ours, bool target_ours)
{
    if (source_ours) {
        pair.key.binary = resolver->unknown;
        pair.key.from = 0;
    }
    if (target_ours) {
        pair.key.to_binary = resolver->unknown;
        pair.key.to = 0;
    }
    if (pair.key.binary != resolver->unknown || pair.key.to_binary != resolver->unknown)
        pass_on(resolver, RECORD_BRANCH, &pair);
}

static struct resolved_address if_usable(const struct resolver *resolver,
                                         struct resolved_address resolved)
{
    return resolved.instruction && judge_function(resolver, resolved.function) == SKIP_NONE
               ? resolved
               : (struct resolved_address){0};
}

static void resolve_branch(const struct resolver *resolver, const struct address_count *pair)
{
    const struct binary_counts *from = address_counts_of(resolver->input, pair->key.binary);
    const struct binary_counts *to = address_counts_of(resolver->input, pair->key.to_binary);
    struct resolved_address source = mapping_resolve(&from->mapping, pair->key.from),
                            target = mapping_resolve(&to->mapping, pair->key.to);

    pass_on_foreign_end(resolver, *pair, from->mapping.binary, to->mapping.binary);
    if (from == to && from->mapping.binary &&
        !fit_add_branch(&range_stats_of(resolver, from)->fit, &from->mapping, source,
                        pair->key.from, pair->key.to, pair->count))
        source = (struct resolved_address){0};
    /* An interrupt can leave from any instruction. */
    if (source.instruction && !instruction_is_branch(source.instruction))
        source = (struct resolved_address){0};
    source = if_usable(resolver, source);
    if (!target.instruction)
        target.function = NULL;

    bool enters = target.function && target.instruction->address == target.function->entry &&
                  !function_resumes_coroutine(target.function);

    if (pair->count && (source.function || enters))
        array_push(&resolver->counts->branches,
                   (struct resolved_branch){pair->key.context, source, target.function, enters,
                                            pair->count});
}

static void resolve_all(const struct resolver *resolver, struct table *pairs, const char *unit,
                        void (*resolve)(const struct resolver *, const struct address_count *))
{
    struct progress progress;
    uint64_t done = 0;

    progress_start(&progress, unit, pairs->count);
    TABLE_EACH(struct address_count, pair, pairs) {
        resolve(resolver, pair);
        progress_update(&progress, ++done);
    }
    progress_finish(&progress);
    table_deinit(pairs);
}

/* Says why few or none of a binary's ranges were used; fails for none, if `fatal`. */
static void explain_losses(const struct range_stats *stats, const struct binary_counts *recorded,
                           bool fatal)
{
    static const double NOTABLE_LOSS = 0.5;
    const char *path = recorded->mapping.binary->path;
    enum skip_reason worst = SKIP_OUTSIDE_FUNCTIONS;

    for (enum skip_reason reason = worst; reason < SKIP_REASON_COUNT; reason++)
        if (stats->ranges[reason] > stats->ranges[worst])
            worst = reason;

    double share = count_share(stats->ranges[worst], recorded->ranges);
    const char *remedy =
        worst <= SKIP_OFF_INSTRUCTIONS ? misfit_remedy(recorded->key) : skip_texts[worst].remedy;

    if (worst >= SKIP_WITHOUT_DEBUG_INFO && binary_is_go(recorded->mapping.binary))
        remedy = GO_ADVICE;
    if (fatal)
        fail("%s: no samples can be used: %.0f%% are ranges %s; %s", path, 100 * share,
             skip_texts[worst].reason, remedy);
    if (share > NOTABLE_LOSS)
        remark("%s: %.0f%% of the samples are lost as ranges %s; %s", path, 100 * share,
               skip_texts[worst].reason, remedy);
}

static void report_stats(const struct resolver *resolver, struct keys *keys)
{
    bool any_symbolized = false;

    TABLE_EACH(struct binary_counts, recorded, &resolver->input->binaries)
        any_symbolized |= recorded->mapping.binary && recorded->samples;
    TABLE_EACH(struct binary_counts, recorded, &resolver->input->binaries)
        if (recorded->mapping.binary)
            fit_require(&range_stats_of(resolver, recorded)->fit, &recorded->mapping,
                        recorded->key);
    TABLE_EACH(struct binary_counts, recorded, &resolver->input->binaries) {
        const struct range_stats *stats = range_stats_of(resolver, recorded);
        const struct binary *binary = recorded->mapping.binary;

        if (binary && recorded->ranges && binary_is_go(binary))
            remark("%s: this profile serves only its C and C++ parts: " GO_ADVICE, binary->path);
        if (binary)
            explain_losses(stats, recorded, !resolver->counts->ranges.count);
        for (enum skip_reason reason = SKIP_NONE + 1; reason < SKIP_REASON_COUNT; reason++)
            put_skipped(resolver->writer, keys, recorded->key, reason, stats->ranges[reason]);
        fit_put_skipped(&stats->fit, recorded->key, keys, resolver->writer);
        if (recorded->unreadable)
            put_skipped(resolver->writer, keys, recorded->key, SKIP_UNREADABLE, recorded->ranges);
        /* Even a count of 0 tells emit that this stage has run. */
        if (recorded->samples || (binary && recorded->ranges && !any_symbolized))
            writer_put(resolver->writer,
                       &(struct record){binary ? RECORD_SYMBOLIZED : RECORD_SAMPLES,
                                        .binary = recorded->key, .count = recorded->samples});
    }
}

void resolve_counts(struct resolved_counts *counts, struct address_counts *input, bool with_probes,
                    struct keys *keys, struct writer *writer)
{
    struct resolver resolver = {.counts = counts,
                                .input = input,
                                .with_probes = with_probes,
                                .all_stats =
                                    xcalloc(input->binaries.count, sizeof *resolver.all_stats),
                                .unknown = label_of(keys, text_of(UNKNOWN_BINARY)),
                                .writer = writer};

    *counts = (struct resolved_counts){0};
    resolve_all(&resolver, &input->ranges, "ranges", resolve_range);
    resolve_all(&resolver, &input->branches, "branches", resolve_branch);
    report_stats(&resolver, keys);
    free(resolver.all_stats);
}

void resolved_counts_deinit(struct resolved_counts *counts)
{
    array_deinit(&counts->ranges);
    array_deinit(&counts->branches);
}
