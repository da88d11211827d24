#include "filters/symbolize/resolve.h"

#include "common/base/count.h"
#include "common/base/progress.h"
#include "common/code/source.h"
#include "common/probes/probes.h"
#include "filters/symbolize/range_stats.h"

struct resolver {
    struct resolved_counts *resolved_counts;
    const struct address_input *input;
    bool with_probes;
    struct range_stats *all_stats; /* One for each of the input's binaries. */
    const struct label *unknown;
    struct writer *writer;
};

static struct range_stats *range_stats_of(const struct resolver *resolver,
                                          const struct input_binary *recorded)
{
    return &resolver->all_stats[recorded -
                                (const struct input_binary *)resolver->input->binaries.entries];
}

/* Unlike resolve_address, this keeps the function of an address inside an instruction. */
static struct resolved_address locate(const struct input_binary *recorded, uint64_t offset)
{
    struct resolved_address resolved = {0};
    uint64_t address;

    if (recorded && mapping_to_address(&recorded->mapping, offset, &address))
        resolved.function = binary_function_at(recorded->mapping.binary, address);
    if (resolved.function)
        resolved.instruction = function_instruction_at(resolved.function, address);
    return resolved;
}

struct resolved_address resolve_address(const struct address_input *input,
                                        const struct label *binary, uint64_t recorded)
{
    struct resolved_address resolved = locate(input_binary(input, binary), recorded);

    return resolved.instruction ? resolved : (struct resolved_address){0};
}

static enum range_fate judge_function(const struct resolver *resolver, struct function *function)
{
    if (resolver->with_probes)
        return function_probes(function) ? RANGE_USED : RANGE_WITHOUT_PROBES;

    const struct function_source *source = function_source(function);

    if (!source)
        return RANGE_WITHOUT_DEBUG_INFO;
    return source->lacks_first_lines ? RANGE_WITHOUT_FIRST_LINE : RANGE_USED;
}

static enum range_fate judge_range(const struct resolver *resolver, struct resolved_address first,
                                   struct resolved_address last)
{
    if (!first.function || !last.function)
        return RANGE_OUTSIDE_FUNCTIONS;
    if (!first.instruction || !last.instruction)
        return RANGE_OFF_INSTRUCTIONS;
    if (first.instruction->address > last.instruction->address)
        return RANGE_BACKWARDS;
    if (first.function != last.function)
        return RANGE_ACROSS_FUNCTIONS;
    if (!instructions_run_straight(first.instruction, last.instruction))
        return RANGE_PAST_BRANCH;
    return judge_function(resolver, first.function);
}

static void pass_on(const struct resolver *resolver, enum record_type type,
                    const struct counted_pair *pair)
{
    writer_put(resolver->writer,
               &(struct record){type, .binary = pair->key.binary, .to_binary = pair->key.to_binary,
                                .context = pair->key.context, .from = pair->key.from,
                                .to = pair->key.to, .count = pair->count});
}

static void resolve_range(const struct resolver *resolver, const struct counted_pair *pair)
{
    const struct input_binary *recorded = input_binary(resolver->input, pair->key.binary);

    if (!recorded->mapping.binary) {
        if (!recorded->unreadable)
            pass_on(resolver, RECORD_RANGE, pair);
        return;
    }

    struct resolved_address first = locate(recorded, pair->key.from),
                            last = locate(recorded, pair->key.to);
    enum range_fate fate = judge_range(resolver, first, last);
    uint64_t *sum = &range_stats_of(resolver, recorded)->ranges[fate];

    *sum = count_add(*sum, pair->count);
    if (fate != RANGE_USED || !pair->count)
        return;

    const struct instruction *all = function_instructions(first.function).items;

    array_push(&resolver->resolved_counts->ranges,
               (struct resolved_range){pair->key.context, first.function,
                                       (uint32_t)(first.instruction - all),
                                       (uint32_t)(last.instruction - all), pair->count});
}

/* Whether the instruction at the source of a branch within one binary can have made it. */
static bool fits(const struct binary_mapping *mapping, const struct counted_pair *pair,
                 struct resolved_address source)
{
    struct instruction stub;
    const struct instruction *instruction = source.instruction;
    uint64_t from, to;

    /* Addresses that count from a base are shared with whatever else was loaded. */
    if (!mapping_to_address(mapping, pair->key.from, &from) ||
        !mapping_to_address(mapping, pair->key.to, &to))
        return mapping->linear;
    if (!source.function && binary_decode(mapping->binary, from, &stub))
        instruction = &stub;
    return instruction && instruction_is_branch(instruction) &&
           (!instruction->target || instruction->target == to);
}

static bool account_branch(const struct resolver *resolver, const struct input_binary *recorded,
                           const struct counted_pair *pair, struct resolved_address source)
{
    struct range_stats *stats = range_stats_of(resolver, recorded);

    stats->branches = count_add(stats->branches, pair->count);
    if (fits(&recorded->mapping, pair, source))
        return true;
    stats->misfits = count_add(stats->misfits, pair->count);
    stats->distinct_misfits++;
    return false;
}

/* A later symbolize may take the other binary. It gets only its own end of the branch, so that
 * nothing counts twice. */
static void pass_on_foreign_end(const struct resolver *resolver, struct counted_pair pair,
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
    return resolved.instruction && judge_function(resolver, resolved.function) == RANGE_USED
               ? resolved
               : (struct resolved_address){0};
}

static void resolve_branch(const struct resolver *resolver, const struct counted_pair *pair)
{
    const struct input_binary *from = input_binary(resolver->input, pair->key.binary);
    const struct input_binary *to = input_binary(resolver->input, pair->key.to_binary);
    struct resolved_address source = locate(from, pair->key.from),
                            target = locate(to, pair->key.to);

    pass_on_foreign_end(resolver, *pair, from->mapping.binary, to->mapping.binary);
    if (from == to && from->mapping.binary && !account_branch(resolver, from, pair, source))
        source = (struct resolved_address){0};
    /* An interrupt can leave from any instruction. */
    if (source.instruction && !instruction_is_branch(source.instruction))
        source = (struct resolved_address){0};
    source = if_usable(resolver, source);
    if (!target.instruction)
        target.function = NULL;

    bool enters = target.function && target.instruction->address == target.function->entry;

    if (pair->count && (source.function || enters))
        array_push(&resolver->resolved_counts->branches,
                   (struct resolved_branch){pair->key.context, source, target.function, enters,
                                            pair->count});
}

static void resolve_all(const struct resolver *resolver, struct table *pairs, const char *unit,
                        void (*resolve)(const struct resolver *, const struct counted_pair *))
{
    struct progress progress;
    uint64_t done = 0;

    progress_start(&progress, unit, pairs->count);
    TABLE_EACH(struct counted_pair, pair, pairs) {
        resolve(resolver, pair);
        progress_update(&progress, ++done);
    }
    progress_finish(&progress);
    table_deinit(pairs);
}

static void report_stats(const struct resolver *resolver, struct keys *keys)
{
    TABLE_EACH(struct input_binary, recorded, &resolver->input->binaries)
        if (recorded->mapping.binary)
            range_stats_check_fit(range_stats_of(resolver, recorded), recorded->mapping.binary,
                                  recorded->key);
    TABLE_EACH(struct input_binary, recorded, &resolver->input->binaries) {
        const struct binary *binary = recorded->mapping.binary;

        if (binary) {
            range_stats_explain_losses(range_stats_of(resolver, recorded), binary, recorded->key,
                                       !resolver->resolved_counts->ranges.count);
            range_stats_write(range_stats_of(resolver, recorded), recorded->key, keys,
                              resolver->writer);
        } else if (recorded->unreadable) {
            writer_put_skipped(resolver->writer, keys, recorded->key, "ranges",
                               "in binaries that cannot be read", recorded->ranges);
        }
        if (recorded->samples)
            writer_put(resolver->writer,
                       &(struct record){binary ? RECORD_SYMBOLIZED : RECORD_SAMPLES,
                                        .binary = recorded->key, .count = recorded->samples});
    }
}

void resolve_counts(struct resolved_counts *resolved_counts, struct address_input *input,
                    bool with_probes, struct keys *keys, struct writer *writer)
{
    struct resolver resolver = {.resolved_counts = resolved_counts,
                                .input = input,
                                .with_probes = with_probes,
                                .all_stats =
                                    xcalloc(input->binaries.count, sizeof *resolver.all_stats),
                                .unknown = label_of(keys, text_of(UNKNOWN_BINARY)),
                                .writer = writer};

    *resolved_counts = (struct resolved_counts){0};
    resolve_all(&resolver, &input->ranges, "ranges", resolve_range);
    resolve_all(&resolver, &input->branches, "branches", resolve_branch);
    report_stats(&resolver, keys);
    free(resolver.all_stats);
}

void resolved_counts_deinit(struct resolved_counts *resolved_counts)
{
    array_deinit(&resolved_counts->ranges);
    array_deinit(&resolved_counts->branches);
}
