/* Describes an instruction to the cycle model. */
#include "common/processor/processor.h"
#include "filters/softlbr/aarch64/instruction.h"

enum { MODEL_FLAGS = 2, MODEL_FIRST_GENERAL, MODEL_FIRST_VECTOR = MODEL_FIRST_GENERAL + 32 };

/* Round figures for Neoverse cores, in cycles. */
static const uint8_t latencies[WORK_COUNT] = {
    [WORK_SIMPLE] = 1, [WORK_STORE] = 1,   [WORK_MULTIPLY] = 2,
    [WORK_VECTOR] = 2, [WORK_DIVIDE] = 10, [WORK_SERIAL] = 12,
};

/* Nothing waits for zero, and seldom for the stack pointer. */
static uint8_t general(uint32_t word, int field)
{
    int number = register_in(word, field);

    return number == ZERO ? MODEL_NONE : (uint8_t)(MODEL_FIRST_GENERAL + number);
}

static uint8_t vector(uint32_t word, int field)
{
    return (uint8_t)(MODEL_FIRST_VECTOR + register_in(word, field));
}

static uint8_t result(uint8_t number)
{
    return MAX(number, MODEL_DISCARDED);
}

static void model_access(struct modelled_instruction *model,
                         const struct aarch64_instruction *instruction)
{
    const struct memory_access *access = &instruction->access;
    uint32_t word = instruction->word;
    uint8_t (*data)(uint32_t, int) = bits(word, 26, 1) ? vector : general;
    uint8_t second = matches(word, 0x3a000000, 0x28000000) ? data(word, RT2) : MODEL_NONE;

    model->loads = access->loads;
    model->stores = access->stores;
    if (access->mode != FROM_LITERAL)
        model->address[0] = general(word, access->base_field);
    if (access->mode == FROM_INDEX)
        model->address[1] = general(word, RM);
    if (access->loads) {
        model->results[0] = result(data(word, RT));
        model->results[1] = result(second);
    } else {
        model->sources[0] = data(word, RT);
        model->sources[1] = second;
    }
}

static void model_immediate(struct modelled_instruction *model, uint32_t word)
{
    bool is_move = matches(word, 0x1f800000, 0x12800000);

    model->results[0] = result(general(word, RD));
    if (!is_move && !matches(word, 0x1f000000, 0x10000000))
        model->sources[0] = general(word, RN);
    if (matches(word, 0x7f800000, 0x72800000) || matches(word, 0x7f800000, 0x33000000))
        model->sources[1] = general(word, RD); /* movk, bfm */
    if (matches(word, 0x3f800000, 0x31000000) || matches(word, 0x7f800000, 0x72000000))
        model->results[1] = MODEL_FLAGS; /* adds, subs, ands */
}

static void model_register(struct modelled_instruction *model, uint32_t word)
{
    bool compares = matches(word, 0x1fe00000, 0x1a400000);
    bool is_logical = matches(word, 0x1f000000, 0x0a000000);

    model->sources[0] = general(word, RN);
    if (!matches(word, 0x7fe00000, 0x5ac00000) && !(compares && bits(word, 11, 1)))
        model->sources[1] = general(word, RM);
    if (matches(word, 0x1f000000, 0x1b000000))
        model->sources[2] = general(word, RA);
    else if (matches(word, 0x1f000000, 0x1a000000) && bits(word, 22, 2) != 3)
        model->sources[2] = MODEL_FLAGS; /* adc, ccmp, csel */
    model->results[0] = compares ? MODEL_DISCARDED : result(general(word, RD));
    if (is_logical ? bits(word, 29, 2) == 3 : bits(word, 29, 1))
        model->results[1] = MODEL_FLAGS;
    if (matches(word, 0x7fe0ffe0, 0x2a0003e0))
        model->latency = 0; /* mov */
}

/* Beyond the scalar forms, this takes the first source for the only one. */
static void model_vector(struct modelled_instruction *model, uint32_t word)
{
    model->sources[0] = vector(word, RN);
    model->results[0] = vector(word, RD);
    if (matches(word, 0x5f20fc00, 0x1e200000)) { /* Conversions. */
        if (bits(word, 17, 2) == 1 || bits(word, 16, 3) == 7)
            model->sources[0] = general(word, RN);
        else
            model->results[0] = result(general(word, RD));
    } else if (matches(word, 0xbfe0ec00, 0x0e002c00)) { /* smov, umov */
        model->results[0] = result(general(word, RD));
    } else if (matches(word, 0x5f203c00, 0x1e202000)) { /* fcmp */
        model->sources[1] = vector(word, RM);
        model->results[0] = MODEL_FLAGS;
    } else if (matches(word, 0x5f000000, 0x1f000000)) { /* fmadd */
        model->sources[1] = vector(word, RM);
        model->sources[2] = vector(word, RA);
    } else if (matches(word, 0x5f200800, 0x1e200800) || matches(word, 0x9f200400, 0x0e200400)) {
        model->sources[1] = vector(word, RM); /* Two scalars or vectors of one size. */
    } else if (matches(word, 0x9ff80400, 0x0f000400) || matches(word, 0x5f201c00, 0x1e201000)) {
        model->sources[0] = MODEL_NONE; /* Constants. */
    }
}

static uint8_t branch_source(const struct aarch64_instruction *instruction)
{
    uint32_t word = instruction->word;

    if (instruction->kind == EXIT_CONDITIONAL)
        return bits(word, 30, 1) ? MODEL_FLAGS : general(word, RT);
    return instruction->kind == EXIT_INDIRECT_JUMP || instruction->kind == EXIT_INDIRECT_CALL
               ? general(word, RN)
               : MODEL_NONE;
}

struct modelled_instruction instruction_model(const struct aarch64_instruction *instruction)
{
    struct modelled_instruction model = {.results = {MODEL_DISCARDED, MODEL_DISCARDED},
                                         .length = WORD};
    uint32_t word = instruction->word;
    struct text code = {(const char *)&word, sizeof word};

    model.latency = latencies[processor_aarch64.operation(code, instruction->address).work];
    if (instruction->treatment == TREAT_ACCESS)
        model_access(&model, instruction);
    else if (instruction->treatment == TREAT_BRANCH)
        model.sources[0] = branch_source(instruction);
    else if (matches(word, 0x1c000000, 0x10000000))
        model_immediate(&model, word);
    else if (matches(word, 0x0e000000, 0x0a000000))
        model_register(&model, word);
    else if (matches(word, 0x0e000000, 0x0e000000) || instruction->is_sve)
        model_vector(&model, word);
    return model;
}
