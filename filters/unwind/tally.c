#include "filters/unwind/tally.h"

#include "common/base/count.h"
#include "common/base/hash.h"
#include "filters/unwind/recursion.h"

enum {
    REMEMBERED_STACKS = 1 << 16,
    LONGEST_DETOUR = 128, /* In branches: as many as any hardware records. */
};

/* A branch with the range that it ends, so that one look-up counts both. */
struct run {
    const struct context *context;
    const struct site *start; /* NULL if there is no range. */
    const struct site *from, *to;
    uint64_t count;
};

/* A range or a branch. */
struct counted {
    struct {
        const struct context *context;
        const struct site *from, *to;
    } key;
    uint64_t count;
};

enum loss { LOSS_UNMAPPED, LOSS_BROKEN, LOSS_BACKWARD, LOSS_UNRELATED, LOSS_FRAMELESS, LOSS_COUNT };

static const struct {
    const char *unit, *reason;
} loss_names[LOSS_COUNT] = {
    [LOSS_UNMAPPED] = {"ranges", REASON_UNMAPPED},
    [LOSS_BROKEN] = {"ranges", REASON_BROKEN},
    [LOSS_BACKWARD] = {"ranges", REASON_BACKWARD},
    [LOSS_UNRELATED] = {"stacks", "that do not fit their branches"},
    [LOSS_FRAMELESS] = {"stacks", "of code without frame pointers"},
};

struct losses {
    const struct label *key; /* A binary. */
    uint64_t stacks, counts[LOSS_COUNT];
};

struct known_stack {
    uint64_t key; /* A hash of its calls. */
    const struct context *context;
};

void tally_init(struct tally *tally, struct keys *keys, struct context_limits limits)
{
    *tally = (struct tally){.keys = keys,
                            .limits = limits,
                            .losses = TABLE_OF(struct losses),
                            .contexts = TABLE_OF(struct known_stack)};
}

void tally_deinit(struct tally *tally)
{
    array_deinit(&tally->runs);
    index_deinit(&tally->run_index);
    table_deinit(&tally->losses);
    table_deinit(&tally->contexts);
}

/* The calls go from the innermost. */
static const struct context *make_context(struct tally *tally, const struct site *const *calls,
                                          size_t count)
{
    struct frame frames[STACK_MAX_FRAMES];
    const struct context *context = NULL;

    for (size_t i = 0; i < count; i++)
        frames[count - 1 - i] = (struct frame){FRAME_ADDRESS, .binary = calls[i]->place.binary,
                                               .address = calls[i]->place.address};
    count = compress_recursion(frames, count, tally->limits.cycle);
    for (size_t i = count - MIN(count, tally->limits.depth); i < count; i++)
        context = context_extend(tally->keys, context, frames[i]);
    return context;
}

static const struct context *find_context(struct tally *tally, const struct history *history,
                                          const struct activation *activation)
{
    const struct site *calls[STACK_MAX_FRAMES];
    uint64_t hash = 0;
    size_t count = 0;

    for (; activation->call && !activation->may_be_callback && count < STACK_MAX_FRAMES;
         activation = &history->activations.items[activation->caller]) {
        calls[count++] = activation->call;
        hash = hash_word(hash, (uintptr_t)activation->call);
    }
    if (tally->contexts.count == REMEMBERED_STACKS)
        table_deinit(&tally->contexts);
    struct known_stack *known = table_insert(&tally->contexts, &hash);
    if (!known->context)
        known->context = make_context(tally, calls, count);
    return known->context;
}

/* Of the branch's source. A linker stub has one, which is that of the function it jumps to. */
static const struct context *context_of(struct tally *tally, struct history *history,
                                        const struct taken_branch *branch)
{
    struct activation *activation = &history->activations.items[branch->from_activation];

    if (!branch->from->function && branch->from_activation != branch->to_activation)
        return NULL;
    if (!branch->from->function && !branch->to->function)
        return NULL;
    if (!activation->has_context)
        activation->context = find_context(tally, history, activation);
    activation->has_context = true;
    return activation->context;
}

static struct losses *losses_of(struct tally *tally, const struct site *site)
{
    return table_insert(&tally->losses, (const void *)&site->place.binary);
}

static void lose(struct tally *tally, const struct site *site, enum loss loss, uint64_t count)
{
    uint64_t *lost = &losses_of(tally, site)->counts[loss];

    *lost = count_add(*lost, count);
}

/* The branch that ends the range after `older`, or NULL. Branches that do not touch its binary,
 * such as the kernel's, leave a range unbroken, as they do in perf2ranges. */
static struct taken_branch *end_after(const struct history *history, size_t older)
{
    struct taken_branch *branches = history->branches.items;
    const struct label *binary = branches[older].to->place.binary;

    for (size_t distance = 1; distance <= MIN(older, LONGEST_DETOUR); distance++) {
        size_t newer = older - distance;

        if (branches[newer].from->place.binary == binary)
            return &branches[newer];
        if (branches[newer].to->place.binary == binary)
            break;
    }
    return NULL;
}

static void find_range(struct tally *tally, struct history *history, size_t older, uint64_t count)
{
    const struct site *start = history->branches.items[older].to;
    struct taken_branch *end = end_after(history, older);

    if (start->kind == INSTRUCTION_INVALID &&
        text_is(label_text(start->place.binary), UNKNOWN_BINARY))
        lose(tally, start, LOSS_UNMAPPED, count);
    else if (!end)
        lose(tally, start, LOSS_BROKEN, count);
    else if (end->from->place.address < start->place.address)
        lose(tally, start, LOSS_BACKWARD, count);
    else
        end->range_start = start;
}

/* A struct table, which hashes and compares bytes, takes over twice as long. */
static void count_run(struct tally *tally, struct run seen)
{
    uint64_t hash = hash_word((uintptr_t)seen.context + 3 * (uintptr_t)seen.start,
                              (uintptr_t)seen.from + ((uintptr_t)seen.to << 16));
    struct index_search search = index_search(&tally->run_index, hash);

    while (index_next(&search)) {
        struct run *run = &tally->runs.items[search.position];

        if (run->context == seen.context && run->start == seen.start && run->from == seen.from &&
            run->to == seen.to) {
            run->count = count_add(run->count, seen.count);
            return;
        }
    }
    index_add(&tally->run_index, hash, tally->runs.count);
    array_push(&tally->runs, seen);
}

void tally_add(struct tally *tally, struct history *history, struct stack_result stack,
               uint64_t count)
{
    struct losses *losses = losses_of(tally, stack.site);

    losses->stacks = count_add(losses->stacks, count);
    if (stack.use != STACK_USED)
        lose(tally, stack.site, stack.use == STACK_UNRELATED ? LOSS_UNRELATED : LOSS_FRAMELESS,
             count);
    for (size_t i = 1; i < history->branches.count; i++)
        find_range(tally, history, i, count);
    ARRAY_EACH(branch, &history->branches)
        count_run(tally, (struct run){context_of(tally, history, branch), branch->range_start,
                                      branch->from, branch->to, count});
}

static void add(struct table *table, const struct context *context, const struct site *from,
                const struct site *to, uint64_t count)
{
    struct counted *counted = table_insert(table, &(struct counted){.key = {context, from, to}});

    counted->count = count_add(counted->count, count);
}

static void add_range(struct table *ranges, const struct run *run)
{
    const struct site *start = run->start, *end = run->from;
    bool is_in_function = start->function && start->function == end->function;

    add(ranges, is_in_function ? run->context : NULL, start, end, run->count);
}

static void write_counts(const struct tally *tally, enum record_type type, struct writer *writer)
{
    struct table sums = TABLE_OF(struct counted);

    ARRAY_EACH(run, &tally->runs)
        if (type == RECORD_BRANCH)
            add(&sums, run->context, run->from, run->to, run->count);
        else if (run->start)
            add_range(&sums, run);
    TABLE_EACH(struct counted, counted, &sums) {
        struct place from = counted->key.from->place, to = counted->key.to->place;

        writer_put(writer, &(struct record){type, .binary = from.binary, .to_binary = to.binary,
                                            .context = counted->key.context, .from = from.address,
                                            .to = to.address, .count = counted->count});
    }
    table_deinit(&sums);
}

/* Libraries that were merely found are seldom the user's to rebuild. */
static void warn_of_useless_stacks(const struct losses *losses, struct binary_set *binaries)
{
    struct binary *binary = binary_set_find(binaries, label_text(losses->key));
    double share = count_share(losses->counts[LOSS_FRAMELESS], losses->stacks);

    if (share < 0.5 || !binary ||
        (binaries->searches && !binary_set_has_debug_info(binaries, binary)))
        return;
    remark("%s: %.0f%% of its stacks are useless because frame pointers were omitted, so contexts "
           "reach no further than the branches; build it with -fno-omit-frame-pointer "
           "-mno-omit-leaf-frame-pointer, or convert with --no-stacks",
           binary->path, 100 * share);
}

void tally_write(struct tally *tally, struct writer *writer, struct binary_set *binaries)
{
    write_counts(tally, RECORD_RANGE, writer);
    write_counts(tally, RECORD_BRANCH, writer);
    TABLE_EACH(struct losses, losses, &tally->losses) {
        for (size_t loss = 0; loss < LOSS_COUNT; loss++)
            writer_put_skipped(writer, tally->keys, losses->key, loss_names[loss].unit,
                               loss_names[loss].reason, losses->counts[loss]);
        warn_of_useless_stacks(losses, binaries);
    }
}
