#include "filters/softlbr/emulator/stall_model.h"

enum { LINE_BITS = 6, TLB_PAGE_BITS = 12 };

/* First guesses, in cycles: for a line next to a cached one, any other line, and a page. */
static const float STREAM_GUESS = 12, LINE_GUESS = 40, PAGE_GUESS = 100;

/* The guesses count for as much as this many starts. Few, since they are often far off. */
static const float TRUST_IN_GUESS = 1.2F;

/* What an access that hits may cost as well. */
static const float HIT_CYCLES = 0.5F;

/* In starts. Beyond this, old evidence fades, since the program may have changed. */
static const float MOST_EVIDENCE = 300;

static uint32_t scatter(uint64_t key)
{
    return (uint32_t)(key * 0x9e3779b97f4a7c15 >> 32);
}

static bool holds(const uint16_t *tags, uint32_t count, uint64_t key)
{
    return tags[scatter(key) / (UINT32_MAX / count + 1)] == (uint16_t)scatter(key);
}

/* Returns whether it was missing. */
static bool fill(uint16_t *tags, uint32_t count, uint64_t key)
{
    bool was_missing = !holds(tags, count, key);

    tags[scatter(key) / (UINT32_MAX / count + 1)] = (uint16_t)scatter(key);
    return was_missing;
}

static float guess_miss(struct stall_model *model, uint64_t address)
{
    uint64_t line = address >> LINE_BITS;
    bool is_new_page = fill(model->pages, CACHED_PAGES, address >> TLB_PAGE_BITS);

    if (holds(model->lines, CACHE_LINES, line - 1) || holds(model->lines, CACHE_LINES, line + 1))
        return STREAM_GUESS;
    return LINE_GUESS + (is_new_page ? PAGE_GUESS : 0);
}

/* The address after the instruction that makes one of a step's accesses. */
static uint64_t after_access(const struct burst_trace *trace, const struct trace_step *step,
                             ptrdiff_t position)
{
    const struct block_exit *exit = trace_exit(trace, step);
    const struct modelled_instruction *instructions = trace->cache->models.items + exit->models;
    uint64_t address = step[-1].to;

    for (size_t i = 0; i < exit->instructions && position >= 0; i++) {
        address += instructions[i].length;
        position -= instructions[i].loads || instructions[i].stores;
    }
    return address;
}

static void find_misses(struct stall_model *model, const struct burst_trace *trace)
{
    const struct trace_step *step = trace->steps + 1;
    const uint64_t *end = trace_accesses_after(trace, &trace->steps[trace->count - 1]);

    model->misses.count = 0;
    for (const uint64_t *access = trace->accesses; access < end; access++) {
        if (!fill(model->lines, CACHE_LINES, *access >> LINE_BITS))
            continue;
        while (trace_accesses_after(trace, step) <= access)
            step++;
        array_push(&model->misses,
                   (struct cache_miss){
                       after_access(trace, step, access - trace_accesses_after(trace, step - 1)),
                       guess_miss(model, *access)});
    }
}

/* An instruction keeps its record for as long as it is met more often than others that want it.
 * Those have to do with `spare`. */
static struct stall_record *record_of(struct stall_model *model, uint64_t next_instruction,
                                      struct stall_record *spare)
{
    struct stall_record *record = &model->records[scatter(next_instruction) % STALL_RECORDS];

    if (record->next_instruction == next_instruction)
        return record;
    record->starts *= 0.99F;
    record->expected *= 0.99F;
    if (record->starts + record->expected > TRUST_IN_GUESS)
        record = spare;
    *record = (struct stall_record){.next_instruction = next_instruction};
    return record;
}

/* Of the real cost to the guess. */
static float ratio_of(const struct stall_record *record)
{
    return (TRUST_IN_GUESS + record->starts) / (TRUST_IN_GUESS + record->expected);
}

/* Credits the misses with the start, as far as they explain the time that is spent there. Returns
 * that part of it. */
static float note_start(struct stall_model *model, const struct burst_trace *trace)
{
    uint64_t start = trace->steps[0].to;
    struct stall_record spare;
    float guess = 0, passes = 0;

    ARRAY_EACH(miss, &model->misses)
        guess += miss->next_instruction == start ? miss->guess : 0;
    if (guess == 0)
        return 0;
    for (size_t i = 2; i < trace->count; i++)
        passes += (float)(trace->steps[i - 1].to < start &&
                          start <= trace_exit(trace, &trace->steps[i])->from);
    struct stall_record *record = record_of(model, start, &spare);
    float stalled = guess * ratio_of(record), part = stalled / (stalled + passes * HIT_CYCLES);
    record->starts += part;
    return part;
}

/* Starts at a miss are to the other starts as its cycles are to the cycles without misses. */
double add_stalls(struct stall_model *model, const struct burst_trace *trace, double cycles)
{
    struct stall_record spare;

    find_misses(model, trace);
    float starts_per_cycle = (1 - note_start(model, trace)) / (float)cycles;
    ARRAY_EACH(miss, &model->misses) {
        struct stall_record *record = record_of(model, miss->next_instruction, &spare);

        record->expected += miss->guess * starts_per_cycle;
        if (record->starts + record->expected > MOST_EVIDENCE) {
            record->starts /= 2;
            record->expected /= 2;
        }
    }
    ARRAY_EACH(miss, &model->misses)
        cycles += miss->guess * ratio_of(record_of(model, miss->next_instruction, &spare));
    return cycles;
}
