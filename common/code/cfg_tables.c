/* Walks the function once, keeping track of what its registers hold. A table's address is the same
 * on every path to its jump, so the first path that arrives will do, however far back the compiler
 * has hoisted the load of that address. */
#include "common/code/cfg_tables.h"

#include "common/code/instructions.h"

#include <endian.h>

enum { MAX_ENTRIES = 1 << 16 };

struct register_value {
    enum { UNKNOWN, ADDRESS, INDEXED, ENTRY } kind;
    uint8_t size, shift; /* An ENTRY is address + (an item of `table` << shift). */
    bool is_signed;
    uint32_t limit;   /* The number of items that the index allows, or 0. */
    uint64_t address; /* An INDEXED value is this plus something unknown. */
    uint64_t table;
};

/* What the last branch or mask has established: these registers may be below the limit. */
struct bounds_check {
    uint32_t limit;
    uint64_t registers;
};

struct register_path {
    uint32_t position;
    uint32_t compared; /* The constant of the last comparison plus one, or 0. */
    struct bounds_check check;
    struct register_value registers[REGISTER_COUNT];
};

struct table_search {
    struct function *function;
    struct instruction_list instructions;
    const bool *continues;
    bool *seen;
    ARRAY(struct register_path) pending;
    struct jump_tables *found;
};

static bool is_checked(const struct register_path *path, uint8_t number)
{
    return path->check.registers >> number & 1;
}

/* Only code for a fixed place holds addresses as plain numbers. */
static bool is_absolute_address(const struct binary *binary, uint64_t number)
{
    return binary->file.header->e_type == ET_EXEC && binary_data_at(binary, number).size;
}

static struct register_value sum_of(const struct binary *binary, const struct register_path *path,
                                    const struct operation *operation)
{
    struct register_value base = path->registers[operation->base],
                          index = path->registers[operation->index];
    bool alone = operation->base == REGISTER_NONE || operation->index == REGISTER_NONE;

    if (operation->is_address || is_absolute_address(binary, operation->constant)) {
        bool exact = operation->base == REGISTER_NONE && operation->index == REGISTER_NONE;

        return (struct register_value){exact ? ADDRESS : INDEXED, .address = operation->constant};
    }
    if (!operation->shift && index.kind != UNKNOWN && (alone || index.kind == ADDRESS) &&
        base.kind != ADDRESS) {
        struct register_value swapped = base;

        base = index;
        index = swapped;
    }
    if (base.kind == ADDRESS && index.kind == ENTRY && operation->kind == OPERATION_SUM) {
        index.shift = operation->shift;
        index.is_signed |= operation->is_signed;
        index.address = base.address + operation->constant;
        return index;
    }
    base.address += operation->constant;
    if (!alone)
        base.kind = base.kind == ADDRESS ? INDEXED : UNKNOWN;
    return base;
}

static struct register_value result_of(const struct binary *binary,
                                       const struct register_path *path,
                                       const struct operation *operation)
{
    struct register_value sum = sum_of(binary, path, operation);

    if (operation->kind == OPERATION_SUM)
        return sum;
    if (sum.kind != INDEXED || !operation->size || operation->size > sizeof(uint64_t))
        return (struct register_value){.kind = UNKNOWN};
    return (struct register_value){ENTRY, .size = operation->size, .table = sum.address,
                                   .is_signed = operation->is_signed || operation->size == 4,
                                   .limit =
                                       is_checked(path, operation->index) ? path->check.limit : 0};
}

static uint64_t target_of(const struct register_value *entry, const char *bytes)
{
    uint64_t item = 0, sign = (uint64_t)entry->is_signed << (8 * entry->size - 1);

    memcpy(&item, bytes, entry->size);
    return entry->address + (((le64toh(item) ^ sign) - sign) << entry->shift);
}

/* A case that cannot happen is given the address after the code. */
static bool is_end_of(const struct function *function, uint64_t address)
{
    for (size_t i = 0; i < function->range_count; i++)
        if (function->ranges[i].end == address)
            return true;
    return false;
}

/* A table ends at the first item that is no instruction of the function. In a table of distances,
 * the next function's items can pass that test, so it also ends where the range check says. */
static void read_targets(struct table_search *walk, struct jump_table *table,
                         const struct register_value *entry)
{
    struct text data = binary_data_at(walk->function->binary, entry->table);
    size_t count =
        MIN(data.size / entry->size, entry->address && entry->limit ? entry->limit : MAX_ENTRIES);

    table->entry_size = entry->size;
    for (size_t i = 0; i < count; i++) {
        uint64_t target = target_of(entry, data.data + i * entry->size);
        const struct instruction *found = function_instruction_at(walk->function, target);

        if (i && table_find(&walk->found->tables, &(uint64_t){entry->table + i * entry->size}))
            break;
        if (found && target != walk->function->entry)
            array_push(&table->targets, (uint32_t)(found - walk->instructions.items));
        else if (is_end_of(walk->function, target))
            array_push(&table->targets, NO_TARGET);
        else
            break;
    }
}

static void branch_off(struct table_search *walk, const struct register_path *path,
                       uint32_t position)
{
    if (position == NO_TARGET || walk->seen[position])
        return;
    walk->seen[position] = true;
    array_push(&walk->pending, *path);
    array_last(&walk->pending).position = position;
}

static void follow_table(struct table_search *walk, const struct register_path *path)
{
    const struct register_value *entry = &path->registers[REGISTER_PC];
    struct table *tables = &walk->found->tables;
    struct jump_table *table = table_insert(tables, &entry->table);

    if (!table->entry_size) {
        read_targets(walk, table, entry);
        ARRAY_EACH(target, &table->targets)
            branch_off(walk, path, *target);
    }
    if (table->targets.count)
        walk->found->used_by[path->position] =
            (uint32_t)(table - (struct jump_table *)tables->entries) + 1;
}

static void update_registers(const struct binary *binary, struct register_path *path,
                             const struct operation *operation)
{
    bool assigns = operation->kind == OPERATION_SUM || operation->kind == OPERATION_LOAD;
    struct register_value result =
        assigns ? result_of(binary, path, operation) : (struct register_value){.kind = UNKNOWN};

    path->registers[REGISTER_PC].kind = UNKNOWN;
    for (uint32_t left = operation->written; left; left &= left - 1)
        path->registers[__builtin_ctz(left)].kind = UNKNOWN;
    if (assigns)
        path->registers[operation->result] = result;
}

/* A range check says nothing of a number that was computed or loaded after it. */
static void update_check(struct register_path *path, const struct instruction *instruction,
                         const struct operation *operation)
{
    uint32_t cases = operation->constant < MAX_ENTRIES ? (uint32_t)operation->constant + 1 : 0;
    bool copies = operation->kind == OPERATION_SUM && operation->index == REGISTER_NONE &&
                  !operation->constant && is_checked(path, operation->base);
    bool narrows = operation->kind == OPERATION_MASK && path->check.limit;

    if (operation->kind == OPERATION_COMPARE)
        path->compared = cases;
    else if (operation->kind == OPERATION_OTHER && instruction->kind == INSTRUCTION_PLAIN)
        path->compared = 0;
    if (copies || narrows)
        path->check.registers |= operation->written;
    else if (operation->kind == OPERATION_MASK)
        path->check = (struct bounds_check){cases, operation->written};
    else
        path->check.registers &= ~(uint64_t)operation->written;
}

static void step(struct table_search *walk, struct register_path *path)
{
    const struct instruction *instruction = &walk->instructions.items[path->position];
    struct operation operation = operation_of(walk->function->binary, instruction);

    update_registers(walk->function->binary, path, &operation);
    update_check(path, instruction, &operation);
    if (instruction_is_direct_jump(instruction)) {
        struct bounds_check passed = {path->compared, UINT32_MAX}, none = {0};
        const struct instruction *target =
            function_instruction_at(walk->function, instruction->target);

        path->check = operation.kind == OPERATION_JUMP_IF_WITHIN ? passed : none;
        if (target)
            branch_off(walk, path, (uint32_t)(target - walk->instructions.items));
        path->check = operation.kind == OPERATION_JUMP_IF_ABOVE ? passed : none;
    }
    if (instruction->kind == INSTRUCTION_INDIRECT_JUMP &&
        path->registers[REGISTER_PC].kind == ENTRY) {
        path->check = (struct bounds_check){0};
        follow_table(walk, path);
    }
}

static void walk_from(struct table_search *walk, uint32_t position)
{
    branch_off(walk, &(struct register_path){0}, position);
    while (walk->pending.count) {
        struct register_path path = walk->pending.items[--walk->pending.count];

        for (;; walk->seen[++path.position] = true) {
            step(walk, &path);
            if (!walk->continues[path.position] || walk->seen[path.position + 1])
                break;
        }
    }
}

/* A table that was read before its neighbour was known may have run on into it. */
static void trim(struct jump_table *table, const struct table *tables)
{
    for (size_t i = 1; i < table->targets.count; i++)
        if (table_find(tables, &(uint64_t){table->key + i * table->entry_size}))
            table->targets.count = i;
}

void jump_tables_find(struct jump_tables *found, struct function *function, const bool *continues)
{
    struct instruction_list list = function_instructions(function);
    const struct instruction *entry = function_instruction_at(function, function->entry);
    struct table_search walk = {function, list, continues, .found = found};
    bool needed = false;

    *found = (struct jump_tables){TABLE_OF(struct jump_table),
                                  xcalloc(list.count, sizeof *found->used_by)};
    for (size_t i = 0; i < list.count; i++)
        needed |= list.items[i].kind == INSTRUCTION_INDIRECT_JUMP;
    if (!needed)
        return;
    walk.seen = xcalloc(list.count, sizeof *walk.seen);
    if (entry)
        walk_from(&walk, (uint32_t)(entry - list.items));
    for (uint32_t i = 0; i < list.count; i++)
        if (!walk.seen[i])
            walk_from(&walk, i);
    TABLE_EACH(struct jump_table, table, &found->tables)
        trim(table, &found->tables);
    array_deinit(&walk.pending);
    free(walk.seen);
}

void jump_tables_deinit(struct jump_tables *found)
{
    TABLE_EACH(struct jump_table, table, &found->tables)
        array_deinit(&table->targets);
    table_deinit(&found->tables);
    free(found->used_by);
}
