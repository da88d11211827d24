#include "filters/unwind/context_counts.h"

#include "common/addresses/range_rule.h"
#include "common/base/count.h"
#include "common/base/hash.h"
#include "filters/unwind/recursion.h"

enum { REMEMBERED_STACKS = 1 << 16 };

/* A branch with the range that it ends, so that one look-up counts both. */
struct counted_trace {
    const struct context *context;
    const struct address_info *start; /* NULL if there is no range. */
    const struct address_info *from, *to;
    uint64_t count;
};

/* A range or a branch. */
struct counted_transfer {
    struct {
        const struct context *context;
        const struct address_info *from, *to;
    } key;
    uint64_t count;
};

struct skip_counts {
    const struct label *key; /* A binary. */
    uint64_t stacks, counts[SKIP_REASON_COUNT];
};

struct known_stack {
    uint64_t key; /* A hash of its calls. */
    const struct context *context;
};

void context_counts_init(struct context_counts *counts, struct keys *keys,
                         struct context_limits limits)
{
    *counts = (struct context_counts){.keys = keys,
                                      .limits = limits,
                                      .skips = TABLE_OF(struct skip_counts),
                                      .contexts = TABLE_OF(struct known_stack)};
}

void context_counts_deinit(struct context_counts *counts)
{
    array_deinit(&counts->runs);
    index_deinit(&counts->run_index);
    table_deinit(&counts->skips);
    table_deinit(&counts->contexts);
}

static bool is_frame_of(const struct address_info *call, const struct frame *frame)
{
    return call->at.address == frame->address && call->at.binary == frame->binary;
}

/* How many frames to keep, from the innermost, so that no function has more than the limit. The
 * frames are some of the calls, in reverse. */
static size_t frames_within_recursion(const struct frame *frames, size_t frame_count,
                                      const struct address_info *const *calls, size_t call_count,
                                      uint64_t limit)
{
    const struct function *functions[STACK_MAX_FRAMES];
    size_t kept = 0;

    for (size_t i = 0; i < call_count && kept < frame_count; i++) {
        size_t earlier = 0;

        if (!is_frame_of(calls[i], &frames[frame_count - 1 - kept]))
            continue;
        for (size_t j = 0; j < kept; j++)
            earlier += functions[j] == calls[i]->function;
        if (earlier == limit)
            break;
        functions[kept++] = calls[i]->function;
    }
    return kept;
}

/* The calls go from the innermost. */
static const struct context *make_context(struct context_counts *counts,
                                          const struct address_info *const *calls, size_t count)
{
    struct frame frames[STACK_MAX_FRAMES];
    const struct context *context = NULL;

    for (size_t i = 0; i < count; i++)
        frames[count - 1 - i] = (struct frame){FRAME_ADDRESS, .binary = calls[i]->at.binary,
                                               .address = calls[i]->at.address};

    size_t left = compress_recursion(frames, count, counts->limits.cycle);
    size_t kept =
        counts->limits.recursion < left
            ? frames_within_recursion(frames, left, calls, count, counts->limits.recursion)
            : left;

    for (size_t i = left - MIN(kept, counts->limits.depth); i < left; i++)
        context = context_extend(counts->keys, context, frames[i]);
    return context;
}

static const struct context *find_context(struct context_counts *counts,
                                          const struct replay *replay,
                                          const struct activation *activation)
{
    const struct address_info *calls[STACK_MAX_FRAMES];
    uint64_t hash = 0;
    size_t count = 0;

    for (; activation->call && !activation->may_be_callback && count < STACK_MAX_FRAMES;
         activation = &replay->activations.items[activation->caller]) {
        calls[count++] = activation->call;
        hash = hash_word(hash, (uintptr_t)activation->call);
    }
    if (counts->contexts.count == REMEMBERED_STACKS)
        table_deinit(&counts->contexts);
    struct known_stack *known = table_insert(&counts->contexts, &hash);
    if (!known->context)
        known->context = make_context(counts, calls, count);
    return known->context;
}

/* Of the branch's source. A linker stub has one, which is that of the function it jumps to. */
static const struct context *context_of(struct context_counts *counts, struct replay *replay,
                                        const struct replayed_branch *branch)
{
    struct activation *activation = &replay->activations.items[branch->from_activation];

    if (!branch->from->function && branch->from_activation != branch->to_activation)
        return NULL;
    if (!branch->from->function && !branch->to->function)
        return NULL;
    if (!activation->has_context)
        activation->context = find_context(counts, replay, activation);
    activation->has_context = true;
    return activation->context;
}

static struct skip_counts *skips_of(struct context_counts *counts, const struct address_info *info)
{
    return table_insert(&counts->skips, (const void *)&info->at.binary);
}

static void skip(struct context_counts *counts, const struct address_info *info,
                 enum skip_reason reason, uint64_t count)
{
    uint64_t *lost = &skips_of(counts, info)->counts[reason];

    *lost = count_add(*lost, count);
}

static uintptr_t binary_of(const void *entries, size_t position, bool of_target)
{
    const struct replayed_branch *branch = (const struct replayed_branch *)entries + position;

    return (uintptr_t)(of_target ? branch->to : branch->from)->at.binary;
}

static void find_range(struct context_counts *counts, struct replay *replay, size_t older,
                       uint64_t count)
{
    struct replayed_branch *branches = replay->branches.items;
    const struct address_info *start = branches[older].to;
    size_t end = find_range_end(branches, older, binary_of);
    bool is_mapped = start->kind != INSTRUCTION_INVALID ||
                     !text_is(label_text(start->at.binary), UNKNOWN_BINARY);
    enum skip_reason reason =
        check_range_ends(is_mapped, end != NO_RANGE_END, start->at.address,
                         end != NO_RANGE_END ? branches[end].from->at.address : 0);

    if (reason)
        skip(counts, start, reason, count);
    else
        branches[end].range_start = start;
}

/* A struct table, which hashes and compares bytes, takes over twice as long. */
static void count_run(struct context_counts *counts, struct counted_trace seen)
{
    uint64_t hash = hash_word((uintptr_t)seen.context + 3 * (uintptr_t)seen.start,
                              (uintptr_t)seen.from + ((uintptr_t)seen.to << 16));
    struct index_search search = index_search(&counts->run_index, hash);

    while (index_next(&search)) {
        struct counted_trace *run = &counts->runs.items[search.position];

        if (run->context == seen.context && run->start == seen.start && run->from == seen.from &&
            run->to == seen.to) {
            run->count = count_add(run->count, seen.count);
            return;
        }
    }
    index_add(&counts->run_index, hash, counts->runs.count);
    array_push(&counts->runs, seen);
}

void context_counts_add(struct context_counts *counts, struct replay *replay,
                        struct stack_result stack, uint64_t count)
{
    /* A stack that was used may have ended anywhere, so it counts for the binary of its leaf. */
    struct skip_counts *skips =
        skips_of(counts, stack.use == STACK_USED ? replay->branches.items[0].to : stack.info);

    skips->stacks = count_add(skips->stacks, count);
    if (stack.use != STACK_USED)
        skip(counts, stack.info,
             stack.use == STACK_UNRELATED ? SKIP_UNRELATED_STACK : SKIP_NO_FRAME_POINTER, count);
    for (size_t i = 1; i < replay->branches.count; i++)
        find_range(counts, replay, i, count);
    ARRAY_EACH(branch, &replay->branches)
        count_run(counts,
                  (struct counted_trace){context_of(counts, replay, branch), branch->range_start,
                                         branch->from, branch->to, count});
}

static void add(struct table *table, const struct context *context, const struct address_info *from,
                const struct address_info *to, uint64_t count)
{
    struct counted_transfer *counted =
        table_insert(table, &(struct counted_transfer){.key = {context, from, to}});

    counted->count = count_add(counted->count, count);
}

static void add_range(struct table *ranges, const struct counted_trace *run)
{
    const struct address_info *start = run->start, *end = run->from;
    bool is_in_function = start->function && start->function == end->function;

    add(ranges, is_in_function ? run->context : NULL, start, end, run->count);
}

static void write_counts(const struct context_counts *counts, enum record_type type,
                         struct writer *writer)
{
    struct table sums = TABLE_OF(struct counted_transfer);

    ARRAY_EACH(run, &counts->runs)
        if (type == RECORD_BRANCH)
            add(&sums, run->context, run->from, run->to, run->count);
        else if (run->start)
            add_range(&sums, run);
    TABLE_EACH(struct counted_transfer, counted, &sums) {
        struct code_address from = counted->key.from->at, to = counted->key.to->at;

        writer_put(writer, &(struct record){type, .binary = from.binary, .to_binary = to.binary,
                                            .context = counted->key.context, .from = from.address,
                                            .to = to.address, .count = counted->count});
    }
    table_deinit(&sums);
}

/* Libraries that were merely found are seldom the user's to rebuild, so one of them gets a warning
 * only if it has debug information and a good part of all stacks. */
static void warn_of_useless_stacks(const struct skip_counts *skips, uint64_t all_stacks,
                                   struct binary_set *binaries)
{
    struct binary *binary = binary_set_find(binaries, label_text(skips->key));
    double share = count_share(skips->counts[SKIP_NO_FRAME_POINTER], skips->stacks);

    if (share < 0.5 || !binary)
        return;
    if (binaries->searches && (count_share(skips->stacks, all_stacks) < 0.1 ||
                               !binary_set_has_debug_info(binaries, binary)))
        return;
    remark("%s: %.0f%% of its stacks are useless because frame pointers were omitted, so contexts "
           "reach no further than the branches; build it with -fno-omit-frame-pointer "
           "-mno-omit-leaf-frame-pointer, or convert with --no-stacks",
           binary->path, 100 * share);
}

void context_counts_write(struct context_counts *counts, struct writer *writer,
                          struct binary_set *binaries)
{
    uint64_t all_stacks = 0;

    TABLE_EACH(struct skip_counts, skips, &counts->skips)
        all_stacks = count_add(all_stacks, skips->stacks);
    write_counts(counts, RECORD_RANGE, writer);
    write_counts(counts, RECORD_BRANCH, writer);
    TABLE_EACH(struct skip_counts, skips, &counts->skips) {
        for (enum skip_reason reason = SKIP_NONE + 1; reason < SKIP_REASON_COUNT; reason++)
            put_skipped(writer, counts->keys, skips->key, reason, skips->counts[reason]);
        warn_of_useless_stacks(skips, all_stacks, binaries);
    }
}
