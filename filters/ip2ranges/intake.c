#include "filters/ip2ranges/intake.h"

#include "common/base/count.h"
#include "common/base/progress.h"

struct declared {
    const struct label *key;
};

/* Of the binaries that are merely found, symbolize takes those with debug information. */
struct placement intake_placement(const struct intake *intake, const struct label *key)
{
    struct placement placement = {0};

    if (key)
        placement = binary_set_place(intake->files, label_text(key));
    if (placement.binary && intake->files->searches &&
        !binary_set_has_debug_info(intake->files, placement.binary))
        placement.binary = NULL;
    return placement;
}

static struct place leaf_of(const struct record *record)
{
    return record->type == RECORD_IP ? (struct place){record->binary, record->address}
                                     : record->stack.items[0];
}

static uint32_t add_node(struct intake *intake, struct place place, uint32_t parent, bool is_leaf,
                         uint64_t samples)
{
    struct stack_node *node =
        table_insert(&intake->nodes, &(struct stack_node){.key = {place, parent, is_leaf}});

    node->samples = count_add(node->samples, samples);
    return (uint32_t)(node - (struct stack_node *)intake->nodes.entries) + 1;
}

/* A sample in a library that is not ours still shows our calls that led there. */
static void take(struct intake *intake, const struct record *record, struct writer *writer)
{
    uint32_t parent = 0;

    if (record->type == RECORD_SAMPLE && record->count)
        for (size_t i = record->stack.count - 1; i > 0; i--)
            parent = add_node(intake, record->stack.items[i], parent, false, record->count);
    if (!intake_placement(intake, leaf_of(record).binary).binary)
        writer_put(writer, record);
    else if (record->count)
        add_node(intake, leaf_of(record), parent, true, record->count);
}

static bool must_wait(const struct intake *intake, const struct record *record)
{
    const struct label *key = leaf_of(record).binary;

    return intake->files->searches && key && !table_find(&intake->declared, (const void *)&key) &&
           is_build_id(label_text(key));
}

static void keep_waiting(struct intake *intake, struct record record)
{
    if (record.type == RECORD_SAMPLE)
        record.stack.items = arena_copy(&intake->waiting_stacks, record.stack.items,
                                        record.stack.count * sizeof *record.stack.items);
    array_push(&intake->waiting, record);
}

static bool lacks_branches(const struct record *record)
{
    return record->type == RECORD_IP ||
           (record->type == RECORD_SAMPLE && record->stack.count && !record->branches.count);
}

void intake_read(struct intake *intake, struct binary_set *files, struct reader *reader,
                 struct writer *writer)
{
    struct progress progress;
    uint64_t records = 0;

    *intake =
        (struct intake){files, TABLE_OF(struct stack_node), .declared = TABLE_OF(struct declared)};
    progress_start(&progress, "records", 0);
    for (const struct record *record; (record = reader_next(reader));) {
        if (record->type == RECORD_BINARY) {
            binary_set_declare(files, label_text(record->binary), label_text(record->label));
            table_insert(&intake->declared, (const void *)&record->binary);
        }
        if (!lacks_branches(record))
            writer_put(writer, record);
        else if (must_wait(intake, record))
            keep_waiting(intake, *record);
        else
            take(intake, record, writer);
        progress_update(&progress, ++records);
    }
    ARRAY_EACH(record, &intake->waiting)
        take(intake, record, writer);
    progress_finish(&progress);
}

void intake_deinit(struct intake *intake)
{
    table_deinit(&intake->nodes);
    table_deinit(&intake->declared);
    array_deinit(&intake->waiting);
    arena_deinit(&intake->waiting_stacks);
}
