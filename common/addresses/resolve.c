#include "common/addresses/resolve.h"

#include "common/base/count.h"

/* Interrupts and hardware errata leave a few branches that fit nothing. A rebuild may move only
 * part of the code, but then leaves many different ones. */
static const double CERTAIN_MISFIT_SHARE = 0.5, SUSPECT_MISFIT_SHARE = 0.02;
enum { SUSPECT_MISFITS = 8 };

/* In another build of an x86-64 program, about three quarters of the samples miss. */
static const double MOST_MISSING_IPS = 0.2;

struct resolved_address mapping_resolve(const struct binary_mapping *mapping, uint64_t recorded)
{
    struct resolved_address resolved = {0};
    uint64_t address;

    if (mapping_to_address(mapping, recorded, &address))
        resolved.function = binary_function_at(mapping->binary, address);
    if (resolved.function)
        resolved.instruction = function_instruction_at(resolved.function, address);
    return resolved;
}

enum skip_reason check_range(struct resolved_address first, struct resolved_address last)
{
    if (!first.function || !last.function)
        return SKIP_OUTSIDE_FUNCTIONS;
    if (!first.instruction || !last.instruction)
        return SKIP_OFF_INSTRUCTIONS;
    if (first.instruction->address > last.instruction->address)
        return SKIP_BACKWARD;
    if (first.function != last.function)
        return SKIP_ACROSS_FUNCTIONS;
    return instructions_run_straight(first.instruction, last.instruction) ? SKIP_NONE
                                                                          : SKIP_PAST_BRANCH;
}

static bool is_possible(const struct binary_mapping *mapping, struct resolved_address source,
                        uint64_t from, uint64_t to)
{
    struct instruction stub;
    const struct instruction *instruction = source.instruction;

    /* Addresses that count from a base are shared with whatever else was loaded. */
    if (!mapping_to_address(mapping, from, &from) || !mapping_to_address(mapping, to, &to))
        return mapping->linear;
    if (!source.function && binary_decode(mapping->binary, from, &stub))
        instruction = &stub;
    return instruction && instruction_is_branch(instruction) &&
           (!instruction->target || instruction->target == to);
}

bool fit_add_branch(struct binary_fit *fit, const struct binary_mapping *mapping,
                    struct resolved_address source, uint64_t from, uint64_t to, uint64_t count)
{
    fit->branches = count_add(fit->branches, count);
    if (is_possible(mapping, source, from, to))
        return true;
    fit->impossible_branches = count_add(fit->impossible_branches, count);
    fit->distinct_impossible++;
    return false;
}

const struct instruction *fit_add_ip(struct binary_fit *fit, const struct binary_mapping *mapping,
                                     uint64_t recorded, uint64_t count)
{
    struct resolved_address resolved = mapping_resolve(mapping, recorded);
    uint64_t address, *sum = &fit->ips_outside_code;

    if (resolved.function)
        sum = resolved.instruction ? &fit->ips : &fit->ips_off_instructions;
    else if (mapping_to_address(mapping, recorded, &address))
        sum = &fit->ips_outside_functions;
    *sum = count_add(*sum, count);
    return resolved.instruction;
}

static bool is_absolute(const struct label *key)
{
    return text_is(label_text(key), ABSOLUTE_BINARY);
}

const char *misfit_remedy(const struct label *key)
{
    return is_absolute(key) ? "the recording has no mappings, so print it again with perf script "
                              "--show-mmap-events"
                            : SAME_BUILD;
}

static void require_branches_fit(const struct binary_fit *fit, const char *path,
                                 const struct label *key)
{
    double share = count_share(fit->impossible_branches, fit->branches);
    bool suspect = !is_build_id(label_text(key)) && share > SUSPECT_MISFIT_SHARE &&
                   fit->distinct_impossible >= SUSPECT_MISFITS;

    if (suspect || share > CERTAIN_MISFIT_SHARE)
        fail("%s: this is not the binary that was recorded: %.0f%% of the branches do not start at "
             "a branch instruction that leads to their target; %s",
             path, 100 * share, misfit_remedy(key));
}

void fit_require(const struct binary_fit *fit, const struct binary_mapping *mapping,
                 const struct label *key)
{
    const char *path = mapping->binary->path;
    uint64_t missing =
        count_add(fit->ips_off_instructions, mapping->linear ? 0 : fit->ips_outside_code);
    double share = count_share(missing, count_add(missing, fit->ips));

    require_branches_fit(fit, path, key);
    if (!is_build_id(label_text(key)) && share > MOST_MISSING_IPS)
        fail("%s: %.0f%% of its samples are at none of its instructions; " SAME_BUILD, path,
             100 * share);
    if (is_absolute(key) && !fit->ips && (fit->ips_outside_code || fit->ips_outside_functions))
        fail("%s: no sample is at its link addresses, and the recording does not say where it was "
             "loaded; print it again with perf script --show-mmap-events",
             path);
}

void fit_put_skipped(const struct binary_fit *fit, const struct label *key, struct keys *keys,
                     struct writer *writer)
{
    put_skipped(writer, keys, key, SKIP_IMPOSSIBLE_BRANCH, fit->impossible_branches);
    put_skipped(writer, keys, key, SKIP_IP_OUTSIDE_FUNCTIONS,
                count_add(fit->ips_outside_code, fit->ips_outside_functions));
    put_skipped(writer, keys, key, SKIP_IP_OFF_INSTRUCTIONS, fit->ips_off_instructions);
}
