#include "filters/ip2ranges/records.h"

#include "common/base/count.h"
#include "filters/ip2ranges/split.h"

struct scribe {
    const struct subject *subject;
    struct writer *writer;
    const struct label *unknown;
    double scale; /* From flows to counts. */

    /* The portion at hand. */
    const struct routine *routine;
    const struct context *context;
    const double *flows;
};

static double scale_of(const struct subject *subject)
{
    double instructions = 0;

    ARRAY_EACH(routine, &subject->program.routines)
        for (size_t i = 0; i < (*routine)->cfg.blocks.count; i++)
            instructions += (*routine)->total.flows[i] * (*routine)->cfg.blocks.items[i].count;
    return INSTRUCTIONS_PER_SAMPLE * (double)subject->used / instructions;
}

static void put(const struct scribe *scribe, enum record_type type, uint64_t from, uint64_t to,
                uint64_t count)
{
    const struct placement *placement = &scribe->subject->placement;
    struct record record = {type, .binary = scribe->subject->key, .context = scribe->context,
                            .count = count};

    if (count && placement_to_recorded(placement, from, &record.from) &&
        placement_to_recorded(placement, to, &record.to))
        writer_put(scribe->writer, &record);
}

static void put_branch(const struct scribe *scribe, uint64_t from, uint64_t to, double flow)
{
    put(scribe, RECORD_BRANCH, from, to, count_round(flow * scribe->scale));
}

/* A count of 0 would tell the compiler that the block never runs, which samples cannot show. */
static void put_block(const struct scribe *scribe, size_t number)
{
    const struct cfg *cfg = &scribe->routine->cfg;
    const struct block *block = &cfg->blocks.items[number];
    const struct instruction *start = block_first(cfg, block), *last = block_last(cfg, block);
    uint64_t count = MAX(count_round(scribe->flows[number] * scribe->scale), 1);

    for (const struct instruction *end = start; end <= last; end++) {
        if (end < last && !instruction_ends_range(end))
            continue;
        put(scribe, RECORD_RANGE, start->address, end->address, count);
        start = end + 1;
        /* Calls among the routines are written with the others. */
        if (end->kind == INSTRUCTION_CALL &&
            !binary_function_at(cfg->function->binary, end->target))
            put_branch(scribe, end->address, end->target, scribe->flows[number]);
    }
}

/* Where several jumps share a table, the samples do not tell which of them went where. */
static void put_jumps(const struct scribe *scribe)
{
    const struct cfg *cfg = &scribe->routine->cfg;
    const struct network *network = &scribe->routine->network;
    struct {
        uint32_t count, node;
    } *jumps_to = xcalloc(network->node_count, sizeof *jumps_to);

    for (size_t i = 0; i < network->arcs.count; i++) {
        struct arc arc = network->arcs.items[i];

        if (arc.kind == ARC_TO_HUB) {
            jumps_to[arc.to].count++;
            jumps_to[arc.to].node = arc.from;
        } else if (arc.kind == ARC_FROM_HUB && jumps_to[arc.from].count == 1) {
            arc = (struct arc){jumps_to[arc.from].node, arc.to, ARC_TAKEN};
        }
        if (arc.kind != ARC_TAKEN)
            continue;

        const struct block *from = &cfg->blocks.items[block_of_node(arc.from)];
        const struct block *to = &cfg->blocks.items[block_of_node(arc.to)];

        if (from->ending != BLOCK_GUESSES)
            put_branch(scribe, block_last(cfg, from)->address, block_first(cfg, to)->address,
                       scribe->flows[i]);
    }
    free(jumps_to);
}

static void put_portion(struct scribe *scribe, const struct portion *portion)
{
    const struct routine *routine = scribe->routine;
    struct call_list calls = routine_calls(&scribe->subject->program, routine);

    scribe->context = portion->instance->context;
    scribe->flows = portion->circulation.flows;
    for (size_t i = 0; i < routine->cfg.blocks.count; i++)
        if (routine->cfg.blocks.items[i].ending != BLOCK_PADDING)
            put_block(scribe, i);
    put_jumps(scribe);
    ARRAY_EACH(call, &calls)
        put_branch(scribe, call_instruction(call)->address, call->callee->cfg.function->entry,
                   scribe->flows[call->arc] * call->share);
}

/* The entries that no known call explains still count towards the function's head. */
static void put_unknown_callers(const struct scribe *scribe)
{
    const struct routine *routine = scribe->routine;
    struct record record = {
        RECORD_BRANCH, .binary = scribe->unknown, .to_binary = scribe->subject->key,
        .count = count_round((routine_entries(routine) - routine->called) * scribe->scale)};

    if (record.count && placement_to_recorded(&scribe->subject->placement,
                                              routine->cfg.function->entry, &record.to))
        writer_put(scribe->writer, &record);
}

void write_flows(const struct subject *subject, const struct instances *instances,
                 struct keys *keys, struct writer *writer)
{
    struct scribe scribe = {subject, writer, label_of(keys, text_of(UNKNOWN_BINARY)),
                            .scale = scale_of(subject)};
    portion_array portions;

    ARRAY_EACH(routine, &subject->program.routines) {
        scribe.routine = *routine;
        portions_init(&portions, instances, *routine);
        ARRAY_EACH(portion, &portions)
            put_portion(&scribe, portion);
        portions_deinit(&portions);
        put_unknown_callers(&scribe);
    }
}
