#include "filters/symbolize/trace.h"

#include "common/base/count.h"
#include "common/base/progress.h"
#include "common/binary/probes.h"
#include "common/binary/source.h"
#include "filters/symbolize/ledger.h"

struct placer {
    struct trace *trace;
    const struct intake *intake;
    bool with_probes;
    struct ledger *ledgers; /* One for each of the intake's binaries. */
    const struct label *unknown;
    struct writer *writer;
};

static struct ledger *ledger_of(const struct placer *placer, const struct recorded *recorded)
{
    return &placer->ledgers[recorded - (const struct recorded *)placer->intake->binaries.entries];
}

/* Unlike spot_at, this keeps the function of an address inside an instruction. */
static struct spot locate(const struct recorded *recorded, uint64_t offset)
{
    struct spot spot = {0};
    uint64_t address;

    if (recorded && placement_to_address(&recorded->placement, offset, &address))
        spot.function = binary_function_at(recorded->placement.binary, address);
    if (spot.function)
        spot.instruction = function_instruction_at(spot.function, address);
    return spot;
}

struct spot spot_at(const struct intake *intake, const struct label *binary, uint64_t recorded)
{
    struct spot spot = locate(intake_binary(intake, binary), recorded);

    return spot.instruction ? spot : (struct spot){0};
}

static enum range_fate judge_function(const struct placer *placer, struct function *function)
{
    if (placer->with_probes)
        return function_probes(function) ? RANGE_USED : RANGE_WITHOUT_PROBES;

    const struct function_source *source = function_source(function);

    if (!source)
        return RANGE_WITHOUT_DEBUG_INFO;
    return source->lacks_first_lines ? RANGE_WITHOUT_FIRST_LINE : RANGE_USED;
}

static enum range_fate judge_range(const struct placer *placer, struct spot first, struct spot last)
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
    return judge_function(placer, first.function);
}

static void pass_on(const struct placer *placer, enum record_type type,
                    const struct counted_pair *pair)
{
    writer_put(placer->writer,
               &(struct record){type, .binary = pair->key.binary, .to_binary = pair->key.to_binary,
                                .context = pair->key.context, .from = pair->key.from,
                                .to = pair->key.to, .count = pair->count});
}

static void place_range(const struct placer *placer, const struct counted_pair *pair)
{
    const struct recorded *recorded = intake_binary(placer->intake, pair->key.binary);

    if (!recorded->placement.binary) {
        if (!recorded->unreadable)
            pass_on(placer, RECORD_RANGE, pair);
        return;
    }

    struct spot first = locate(recorded, pair->key.from), last = locate(recorded, pair->key.to);
    enum range_fate fate = judge_range(placer, first, last);
    uint64_t *sum = &ledger_of(placer, recorded)->ranges[fate];

    *sum = count_add(*sum, pair->count);
    if (fate != RANGE_USED || !pair->count)
        return;

    const struct instruction *all = function_instructions(first.function).items;

    array_push(&placer->trace->spans,
               (struct span){pair->key.context, first.function, (uint32_t)(first.instruction - all),
                             (uint32_t)(last.instruction - all), pair->count});
}

/* Whether the instruction at the source of a branch within one binary can have made it. */
static bool fits(const struct placement *placement, const struct counted_pair *pair,
                 struct spot source)
{
    struct instruction stub;
    const struct instruction *instruction = source.instruction;
    uint64_t from, to;

    /* Addresses that count from a base are shared with whatever else was loaded. */
    if (!placement_to_address(placement, pair->key.from, &from) ||
        !placement_to_address(placement, pair->key.to, &to))
        return placement->linear;
    if (!source.function && binary_decode(placement->binary, from, &stub))
        instruction = &stub;
    return instruction && instruction_is_branch(instruction) &&
           (!instruction->target || instruction->target == to);
}

static bool account_branch(const struct placer *placer, const struct recorded *recorded,
                           const struct counted_pair *pair, struct spot source)
{
    struct ledger *ledger = ledger_of(placer, recorded);

    ledger->branches = count_add(ledger->branches, pair->count);
    if (fits(&recorded->placement, pair, source))
        return true;
    ledger->misfits = count_add(ledger->misfits, pair->count);
    ledger->distinct_misfits++;
    return false;
}

/* A later symbolize may take the other binary. It gets only its own end of the branch, so that
 * nothing counts twice. */
static void pass_on_foreign_end(const struct placer *placer, struct counted_pair pair,
                                bool source_ours, bool target_ours)
{
    if (source_ours) {
        pair.key.binary = placer->unknown;
        pair.key.from = 0;
    }
    if (target_ours) {
        pair.key.to_binary = placer->unknown;
        pair.key.to = 0;
    }
    if (pair.key.binary != placer->unknown || pair.key.to_binary != placer->unknown)
        pass_on(placer, RECORD_BRANCH, &pair);
}

static struct spot if_usable(const struct placer *placer, struct spot spot)
{
    return spot.instruction && judge_function(placer, spot.function) == RANGE_USED
               ? spot
               : (struct spot){0};
}

static void place_branch(const struct placer *placer, const struct counted_pair *pair)
{
    const struct recorded *from = intake_binary(placer->intake, pair->key.binary);
    const struct recorded *to = intake_binary(placer->intake, pair->key.to_binary);
    struct spot source = locate(from, pair->key.from), target = locate(to, pair->key.to);

    pass_on_foreign_end(placer, *pair, from->placement.binary, to->placement.binary);
    if (from == to && from->placement.binary && !account_branch(placer, from, pair, source))
        source = (struct spot){0};
    /* An interrupt can leave from any instruction. */
    if (source.instruction && !instruction_is_branch(source.instruction))
        source = (struct spot){0};
    source = if_usable(placer, source);
    if (!target.instruction)
        target.function = NULL;

    bool enters = target.function && target.instruction->address == target.function->entry;

    if (pair->count && (source.function || enters))
        array_push(&placer->trace->edges,
                   (struct edge){pair->key.context, source, target.function, enters, pair->count});
}

static void place_all(const struct placer *placer, struct table *pairs, const char *unit,
                      void (*place)(const struct placer *, const struct counted_pair *))
{
    struct progress progress;
    uint64_t done = 0;

    progress_start(&progress, unit, pairs->count);
    TABLE_EACH(struct counted_pair, pair, pairs) {
        place(placer, pair);
        progress_update(&progress, ++done);
    }
    progress_finish(&progress);
    table_deinit(pairs);
}

static void close_ledgers(const struct placer *placer, struct keys *keys)
{
    TABLE_EACH(struct recorded, recorded, &placer->intake->binaries)
        if (recorded->placement.binary)
            ledger_check_fit(ledger_of(placer, recorded), recorded->placement.binary,
                             recorded->key);
    TABLE_EACH(struct recorded, recorded, &placer->intake->binaries) {
        const struct binary *binary = recorded->placement.binary;

        if (binary) {
            ledger_explain_losses(ledger_of(placer, recorded), binary, recorded->key,
                                  !placer->trace->spans.count);
            ledger_write(ledger_of(placer, recorded), recorded->key, keys, placer->writer);
        } else if (recorded->unreadable) {
            writer_put_skipped(placer->writer, keys, recorded->key, "ranges",
                               "in binaries that cannot be read", recorded->ranges);
        }
        if (recorded->samples)
            writer_put(placer->writer,
                       &(struct record){binary ? RECORD_SYMBOLIZED : RECORD_SAMPLES,
                                        .binary = recorded->key, .count = recorded->samples});
    }
}

void trace_place(struct trace *trace, struct intake *intake, bool with_probes, struct keys *keys,
                 struct writer *writer)
{
    struct placer placer = {.trace = trace,
                            .intake = intake,
                            .with_probes = with_probes,
                            .ledgers = xcalloc(intake->binaries.count, sizeof *placer.ledgers),
                            .unknown = label_of(keys, text_of(UNKNOWN_BINARY)),
                            .writer = writer};

    *trace = (struct trace){0};
    place_all(&placer, &intake->ranges, "ranges", place_range);
    place_all(&placer, &intake->branches, "branches", place_branch);
    close_ledgers(&placer, keys);
    free(placer.ledgers);
}

void trace_deinit(struct trace *trace)
{
    array_deinit(&trace->spans);
    array_deinit(&trace->edges);
}
