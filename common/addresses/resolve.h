/* Finds the instructions at a stream's addresses, and judges whether they fit the binary. */
#ifndef COMMON_ADDRESSES_RESOLVE_H
#define COMMON_ADDRESSES_RESOLVE_H

#include "common/addresses/binary_set.h"
#include "common/addresses/skip_reasons.h"
#include "common/code/instructions.h"

struct resolved_address {
    struct function *function;             /* NULL outside all functions. */
    const struct instruction *instruction; /* NULL unless one of the function's starts there. */
};

struct resolved_address mapping_resolve(const struct binary_mapping *mapping, uint64_t recorded);

/* SKIP_NONE if execution can run from one to the other without a taken branch. */
enum skip_reason check_range(struct resolved_address first, struct resolved_address last);

/* The evidence on whether a file is the binary that was recorded. Zero it, give it the binary's
 * branches or its samples without branches, and call fit_require. */
struct binary_fit {
    uint64_t branches, impossible_branches, distinct_impossible;
    uint64_t ips, ips_off_instructions, ips_outside_functions, ips_outside_code;
};

/* For a branch within the binary; `source` is `from`, resolved. False if it cannot have happened.
 */
bool fit_add_branch(struct binary_fit *fit, const struct binary_mapping *mapping,
                    struct resolved_address source, uint64_t from, uint64_t to, uint64_t count);

/* Returns the sampled instruction, or NULL. */
const struct instruction *fit_add_ip(struct binary_fit *fit, const struct binary_mapping *mapping,
                                     uint64_t recorded, uint64_t count);

/* Fails if the evidence shows that another binary was recorded under this key. */
void fit_require(const struct binary_fit *fit, const struct binary_mapping *mapping,
                 const struct label *key);

/* Writes a `skipped` record for each kind of address that did not fit. */
void fit_put_skipped(const struct binary_fit *fit, const struct label *key, struct keys *keys,
                     struct writer *writer);

/* What to do about addresses that do not fit the binary of this key. */
const char *misfit_remedy(const struct label *key);

#endif
