#include "filters/softlbr/emulator/cycle_model.h"

#include "common/base/hash.h"

/* Time is counted in ticks, and the core starts one instruction a tick. It is wider than real ones,
 * which fuse some instructions and eliminate others. */
enum {
    TICKS_PER_CYCLE = 8,
    LOAD_TICKS = 4 * TICKS_PER_CYCLE,
    TAKEN_BRANCH_TICKS = 2 * TICKS_PER_CYCLE, /* The least time from one to the next. */
    MISPREDICTION_TICKS = 16 * TICKS_PER_CYCLE,
    WINDOW_TICKS = 25 * TICKS_PER_CYCLE, /* How far the start of new work can run ahead. */

    MAX_CONFIDENCE = 3,
    STRETCH = 256, /* In steps. Modelling every third one is as good, and the model is costly. */
    STRETCHES_PER_MODELLED = 3,
};

struct core {
    uint32_t time, instructions;
    uint32_t ready[MODEL_REGISTERS];
};

static void train(struct branch_prediction *prediction, uint8_t outcome)
{
    if (prediction->outcome == outcome)
        prediction->confidence += prediction->confidence < MAX_CONFIDENCE;
    else if (prediction->confidence)
        prediction->confidence--;
    else
        prediction->outcome = outcome;
}

static void remember(struct cycle_model *model, uint64_t step_hash)
{
    /* The last 4, 16 and 64 steps. The first table has no history. */
    static const int shifts[PREDICTOR_TABLES] = {0, 16, 4, 1};

    for (int i = 1; i < PREDICTOR_TABLES; i++)
        model->histories[i] = model->histories[i] << shifts[i] ^ step_hash;
}

/* As in TAGE: the longest history that has been seen decides, and a mistake tries a longer one.
 * It predicts how a whole block is left, so branches that are not taken need no step. */
static bool predicts(struct cycle_model *model, uint64_t block, uint64_t step_hash)
{
    struct branch_prediction *longer = NULL;
    uint16_t longer_context = 0;
    uint8_t outcome = (uint8_t)step_hash;
    bool right = false;

    for (int i = PREDICTOR_TABLES - 1; i >= 0; i--) {
        uint64_t hash = hash_word(model->histories[i], block);
        struct branch_prediction *prediction = &model->tables[i][hash % PREDICTOR_SLOTS];

        if (prediction->context == hash >> 48) {
            right = prediction->outcome == outcome;
            train(prediction, outcome);
            break;
        }
        longer = prediction;
        longer_context = hash >> 48;
    }
    if (!right && longer)
        *longer = (struct branch_prediction){longer_context, outcome, 0};
    remember(model, step_hash);
    return right;
}

/* Returns when the last of them is done. */
static uint32_t execute(struct core *core, const struct modelled_instruction *operations,
                        size_t count)
{
    uint32_t *ready = core->ready, time = core->time, done = time, latest = time;

    for (const struct modelled_instruction *next = operations; next < operations + count; next++) {
        uint32_t address = MAX(ready[next->address[0]], ready[next->address[1]]);
        uint32_t sources = MAX(ready[next->sources[0]], ready[next->sources[1]]);

        time++;
        done = MAX(MAX(address, time) + (address ? LOAD_TICKS : 0),
                   MAX(sources, ready[next->sources[2]]));
        done += next->latency * TICKS_PER_CYCLE;
        ready[next->results[0]] = ready[next->results[1]] = done;
        latest = MAX(latest, done);
    }
    time = MAX(time, core->time + TAKEN_BRANCH_TICKS);
    core->time = latest > time + WINDOW_TICKS ? latest - WINDOW_TICKS : time;
    return done;
}

static void model_step(struct core *core, struct cycle_model *model,
                       const struct burst_trace *trace, const struct trace_step *step)
{
    const struct block_exit *exit = trace_exit(trace, step);
    uint64_t block = step[-1].to;
    uint32_t resolved =
        execute(core, trace->cache->models.items + exit->models, exit->instructions);

    if (!predicts(model, block, hash_word(exit->from, exit->kind == EXIT_RETURN ? 0 : step->to)))
        core->time = MAX(core->time, resolved + MISPREDICTION_TICKS);
    core->instructions += exit->instructions;
}

double estimate_cycles(struct cycle_model *model, const struct burst_trace *trace)
{
    struct core core = {0};

    for (size_t start = 1; start < trace->count; start += STRETCH * STRETCHES_PER_MODELLED)
        for (size_t i = start; i < MIN(start + STRETCH, trace->count); i++)
            model_step(&core, model, trace, &trace->steps[i]);
    return (double)core.time / TICKS_PER_CYCLE * (double)trace->instructions / core.instructions;
}
