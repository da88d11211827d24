#include "filters/match/heirs.h"

#include "common/base/count.h"

/* Each costs a copy of the function's profile. */
enum { MAX_HEIRS = 16 };

void heirs_init(struct heirs *heirs, struct roster *roster)
{
    *heirs = (struct heirs){roster, .estates = TABLE_OF(struct estate)};
}

void heirs_deinit(struct heirs *heirs)
{
    TABLE_EACH(struct estate, estate, &heirs->estates)
        array_deinit(&estate->heirs);
    table_deinit(&heirs->estates);
}

static struct heir *heir_named(struct heirs *heirs, struct estate *estate, const struct name *name,
                               bool usual)
{
    ARRAY_EACH(heir, &estate->heirs)
        if (heir->name == name)
            return heir;
    if (estate->heirs.count == MAX_HEIRS)
        return NULL;
    estate->unusual |= !usual;
    heirs->unusual += !usual;
    array_push(&estate->heirs, (struct heir){name, 0});
    return &array_last(&estate->heirs);
}

void heirs_add_calls(struct heirs *heirs, const struct name *old, const struct name *new,
                     uint64_t calls)
{
    const struct name *successor = roster_successor(heirs->roster, roster_name(heirs->roster, old));

    if (!successor || !calls)
        return;

    struct estate *estate = table_insert(&heirs->estates, (const void *)&old);
    struct heir *heir = heir_named(heirs, estate, new, new == successor);

    if (heir) {
        heir->calls = count_add(heir->calls, calls);
        estate->calls = count_add(estate->calls, calls);
    }
}

const struct estate *heirs_of(const struct heirs *heirs, const struct name *old)
{
    const struct estate *estate = table_find(&heirs->estates, (const void *)&old);

    return estate && estate->unusual ? estate : NULL;
}
