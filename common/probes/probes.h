/* Pseudo-probes, which clang leaves with -fpseudo-probe-for-profiling. The first use indexes the
 * sections; a function's probes are decoded when it is first asked about. */
#ifndef COMMON_PROBES_PROBES_H
#define COMMON_PROBES_PROBES_H

#include "common/code/source.h"

struct probe_descriptor {
    uint64_t guid, checksum;
    struct text name;
};

enum probe_kind { PROBE_BLOCK, PROBE_INDIRECT_CALL, PROBE_DIRECT_CALL };

struct probe {
    uint64_t address; /* First, for sorting and searching. */
    const struct inline_scope *scope;
    uint32_t index, discriminator; /* Its location in a profile. Index 1 is the entry block. */
    enum probe_kind kind;
};

struct probe_list {
    const struct probe *items;
    size_t count;
};

struct function_probes {
    struct inline_tree scopes;
    struct probe_list probes; /* By address; without sentinels. */
};

struct probe_descriptor_list {
    const struct probe_descriptor *items;
    size_t count;
};

bool binary_has_probes(struct binary *binary);

/* One for each function that was compiled, even if it only survives inlined; by GUID. */
struct probe_descriptor_list binary_probe_descriptors(struct binary *binary);
/* NULL if there is none. */
const struct probe_descriptor *binary_probe_descriptor(struct binary *binary, uint64_t guid);

/* NULL for a function without probes. */
const struct function_probes *function_probes(struct function *function);

/* The probes at addresses from `first` to `last`, both included. */
struct probe_list function_probes_between(struct function *function, uint64_t first, uint64_t last);

/* The probe of the call, or tail call, at the address; or NULL. */
const struct probe *function_call_probe_at(struct function *function, uint64_t address);

/* From the probes or from DWARF. Empty if the function has none of that kind. */
struct inline_tree function_inline_tree(struct function *function, bool from_probes);

#endif
