#include "filters/softlbr/sampler.h"

#include "common/base/hash.h"
#include "filters/softlbr/clock.h"

#define CODE_TRUSTED_FOR (10 * SECOND)

enum { BURST_INSTRUCTIONS = 16000, TYPICAL_CYCLES_PER_BRANCH = 4, MAX_SAMPLES_PER_BURST = 20000 };

void sampler_init(struct sampler *sampler, struct perf_file *file, uint64_t max_samples)
{
    *sampler = (struct sampler){.file = file, .max_samples = max_samples};
    burst_init(&sampler->burst);
}

void sampler_deinit(struct sampler *sampler)
{
    burst_deinit(&sampler->burst);
    stack_deinit(&sampler->stack);
    buffer_deinit(&sampler->scratch);
}

static int compare_hashes(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static uint64_t hash_mapping(const struct mapping *mapping)
{
    const uint64_t parts[] = {mapping->start, mapping->end, mapping->offset, mapping->inode,
                              hash_bytes(mapping->path.data, mapping->path.size)};

    return hash_bytes(parts, sizeof parts);
}

static void announce_new_code(struct sampler *sampler, struct process *process)
{
    __typeof__(process->announced) old = process->announced;
    const struct maps *maps = &process->maps;

    process->announced = (__typeof__(old)){0};
    ARRAY_EACH(mapping, &maps->mappings) {
        uint64_t hash = hash_mapping(mapping);

        if (!mapping->executable)
            continue;
        array_push(&process->announced, hash);
        if (!old.count || !bsearch(&hash, old.items, old.count, sizeof hash, compare_hashes))
            perf_file_add_mapping(sampler->file, sampler->origin, mapping,
                                  build_id_of((pid_t)sampler->origin.tid, maps, mapping));
    }
    array_sort(&process->announced, compare_hashes);
    array_deinit(&old);
    process->announced_hash = maps->code_hash;
}

static void announce(struct sampler *sampler, struct thread *thread)
{
    if (!thread->name_announced)
        perf_file_add_name(sampler->file, sampler->origin, thread->name);
    thread->name_announced = true;
    if (thread->process->announced_hash != thread->process->maps.code_hash)
        announce_new_code(sampler, thread->process);
}

bool sampler_capture(struct sampler *sampler, struct thread *thread)
{
    struct process *process = thread->process;
    struct burst *burst = &sampler->burst;
    int64_t time = now();

    if (!maps_refresh(&process->maps, thread->tid))
        return false;
    /* The time is in it because a program can patch its code without changing its mappings. */
    uint64_t space = hash_word(hash_word(process->maps.code_hash, (uint64_t)process->pid),
                               (uint64_t)(time / CODE_TRUSTED_FOR));
    struct memory_source source = {thread->tid, &process->maps,
                                   thread_has_siblings(thread, &sampler->scratch)};
    if (!burst_begin(burst, source, space)) {
        sampler->foreign += burst_is_foreign(burst);
        return false;
    }
    if (sampler->file->with_stacks)
        stack_begin(&sampler->stack, burst);
    burst_run(burst, BURST_INSTRUCTIONS);
    if (sampler->file->with_stacks)
        stack_complete(&sampler->stack, burst);
    burst_cut_at_races(burst);
    sampler->origin =
        (struct origin){(uint32_t)process->pid, (uint32_t)thread->tid, (uint64_t)time};
    announce(sampler, thread);
    return true;
}

static size_t count_branches(const struct burst *burst)
{
    size_t count = 0;

    EACH_STEP(step, burst)
        count += burst_exit(burst, step)->kind != EXIT_ONWARD;
    return count;
}

/* The sample whose newest branch is this step. */
static void write_sample(struct sampler *sampler, const struct step *step)
{
    struct branch branches[BRANCHES_PER_SAMPLE];

    for (int left = BRANCHES_PER_SAMPLE; left; step--) {
        const struct block_exit *exit = burst_exit(&sampler->burst, step);

        if (exit->kind != EXIT_ONWARD)
            branches[--left] = (struct branch){exit->from, step->to};
    }
    perf_file_add_sample(sampler->file, sampler->origin, branches, &sampler->stack);
}

void sampler_write(struct sampler *sampler, double share)
{
    const struct burst *burst = &sampler->burst;
    size_t branches = count_branches(burst), seen = 0;

    if (branches < BRANCHES_PER_SAMPLE) {
        sampler->too_short++;
        return;
    }
    double wanted = share * TYPICAL_CYCLES_PER_BRANCH * (double)branches /
                    estimate_cycles(&sampler->predictor, burst);
    double per_branch =
        MIN(wanted, MAX_SAMPLES_PER_BURST) / (double)(branches - BRANCHES_PER_SAMPLE + 1);
    /* One sample falls at random in each stretch; even spacing could keep step with a loop. */
    double progress = 0, stretch = 0, due = random_fraction();

    EACH_STEP(step, burst) {
        const struct block_exit *exit = burst_exit(burst, step);

        if (sampler->file->with_stacks)
            stack_follow(&sampler->stack, exit, step);
        if (exit->kind == EXIT_ONWARD || ++seen < BRANCHES_PER_SAMPLE)
            continue;
        progress += per_branch;
        while (due < progress && sampler->file->samples < sampler->max_samples) {
            write_sample(sampler, step);
            due = ++stretch + random_fraction();
        }
    }
    perf_file_end_round(sampler->file);
    sampler->bursts++;
}
