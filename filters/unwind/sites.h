/* The addresses that samples mention, each looked up in its binary once. */
#ifndef FILTERS_UNWIND_SITES_H
#define FILTERS_UNWIND_SITES_H

#include "common/base/table.h"
#include "common/binary/binary_set.h"
#include "common/binary/shape.h"
#include "common/stream/record.h"

/* There is one for each place, so equal sites are equal pointers. */
struct site {
    struct place place; /* Its binary is never NULL. */
    /* NULL in foreign code: a binary that we lack, a linker stub, or code without a symbol. */
    struct function *function;
    const struct site *call; /* The call that returns here, or NULL. */
    uint32_t run;            /* As in struct instruction. */
    bool framed;             /* As in struct shape. */
    uint8_t kind; /* An enum instruction_kind; INSTRUCTION_INVALID if we lack the binary. */
    bool is_entry;

    /* These need a function. */
    const struct shape *shape;
    struct function *callee; /* Of a direct call; otherwise NULL. */
};

enum { RECENT_SITES = 1 << 14 };

struct sites {
    struct binary_set *binaries; /* Borrowed. */
    const struct label *unknown;
    ARRAY(struct site *) all;
    struct index index;
    const struct site **recent; /* RECENT_SITES of them, by the low bits of the address. */
    struct table shapes, calls;
    struct arena arena;
};

void sites_init(struct sites *sites, struct binary_set *binaries, struct keys *keys);
void sites_deinit(struct sites *sites);

/* For site_at. */
NEVER_NULL const struct site *sites_look_up(struct sites *sites, struct place place);

/* Valid until sites_deinit. A sample asks some seventy times, mostly for the same few places. */
NEVER_NULL static inline const struct site *site_at(struct sites *sites, struct place place)
{
    const struct site **recent = &sites->recent[place.address % RECENT_SITES];

    if (!*recent || (*recent)->place.address != place.address ||
        (*recent)->place.binary != place.binary)
        *recent = sites_look_up(sites, place);
    return *recent;
}

struct direct_calls {
    size_t count;
    const struct site *last;
};

/* The direct calls to `callee` in `caller`, which is a function of `binary`. */
struct direct_calls sites_calling(struct sites *sites, const struct label *binary,
                                  struct function *caller, const struct function *callee);

/* Whether execution can run from one to the other without a taken branch. Of foreign code nothing
 * is known, so it always can. */
static inline bool site_runs_to(const struct site *from, const struct site *to)
{
    return from->function == to->function &&
           (!from->function || (from->run == to->run && from->place.address <= to->place.address));
}

#endif
