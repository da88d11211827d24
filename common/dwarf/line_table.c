#include "common/dwarf/line_table.h"

#include <dwarf.h>

struct line_program {
    struct line_header header;
    struct cursor cursor;
    struct line_row row;
    struct line_table *table;
};

static const struct line_row first_row = {.line = 1, .file = 1};

static void add_row(struct line_program *program)
{
    struct line_table *table = program->table;

    array_push(&table->rows, program->row);
    program->row.discriminator = 0;
}

static void end_sequence(struct line_program *program)
{
    struct line_table *table = program->table;
    size_t first = array_last(&table->sequence_starts);

    program->row.ends_sequence = true;
    add_row(program);

    uint64_t start = table->rows.items[first].address;

    if (is_dropped_address(start)) {
        table->rows.count = first;
    } else {
        range_map_add(&table->sequences, start, program->row.address,
                      table->sequence_starts.count - 1);
        array_push(&table->sequence_starts, table->rows.count);
    }
    program->row = first_row;
}

static void run_extended(struct line_program *program)
{
    uint64_t size = cursor_uleb(&program->cursor, "an operation's size");
    struct cursor operation = cursor_take(&program->cursor, size, "an operation");

    switch (size ? cursor_u8(&operation, "an opcode") : 0) {
    case DW_LNE_end_sequence:
        end_sequence(program);
        break;
    case DW_LNE_set_address:
        program->row.address = cursor_u64(&operation, "an address");
        break;
    case DW_LNE_set_discriminator:
        program->row.discriminator = (uint32_t)cursor_uleb(&operation, "a discriminator");
        break;
    default:
        break;
    }
}

static void advance(struct line_program *program, uint64_t instructions)
{
    program->row.address += instructions * program->header.instruction_size;
}

static void run_standard(struct line_program *program, uint8_t opcode)
{
    struct cursor *cursor = &program->cursor;

    switch (opcode) {
    case DW_LNS_copy:
        add_row(program);
        break;
    case DW_LNS_advance_pc:
        advance(program, cursor_uleb(cursor, "an address step"));
        break;
    case DW_LNS_advance_line:
        program->row.line += (uint32_t)cursor_sleb(cursor, "a line step");
        break;
    case DW_LNS_set_file:
        program->row.file = (uint32_t)cursor_uleb(cursor, "a file number");
        break;
    case DW_LNS_set_column:
        program->row.column = (uint16_t)cursor_uleb(cursor, "a column");
        break;
    case DW_LNS_const_add_pc:
        advance(program, (255U - program->header.opcode_base) / program->header.line_range);
        break;
    case DW_LNS_fixed_advance_pc:
        program->row.address += cursor_u16(cursor, "an address step");
        break;
    default:
        for (uint8_t left = program->header.operand_counts[opcode - 1]; left > 0; left--)
            cursor_uleb(cursor, "an operand");
    }
}

static void run_special(struct line_program *program, unsigned step)
{
    advance(program, step / program->header.line_range);
    program->row.line += (uint32_t)program->header.line_base + step % program->header.line_range;
    add_row(program);
}

void line_table_read(struct line_table *table, const struct line_header *header)
{
    struct line_program program = {*header, header->program, first_row, table};

    *table = (struct line_table){0};
    array_push(&table->sequence_starts, 0);
    while (cursor_left(&program.cursor)) {
        uint8_t opcode = program.cursor.data[program.cursor.position++];

        if (opcode >= program.header.opcode_base)
            run_special(&program, opcode - program.header.opcode_base);
        else if (opcode)
            run_standard(&program, opcode);
        else
            run_extended(&program);
    }
    range_map_seal(&table->sequences);
}

void line_table_deinit(struct line_table *table)
{
    array_deinit(&table->rows);
    array_deinit(&table->sequence_starts);
    range_map_deinit(&table->sequences);
}

/* A linker that folds identical functions may leave the sequences of all of them at one address.
 * The function's own starts at its first line, or the nearest after it. */
static const struct mapped_range *find_sequence(const struct line_table *table, uint64_t address,
                                                uint32_t first_line)
{
    const struct mapped_range *best = range_map_find(&table->sequences, address);
    uint32_t least = UINT32_MAX;

    if (!best)
        return NULL;
    for (const struct mapped_range *other = best + 1;
         other > table->sequences.ranges.items && other[-1].start == best->start;) {
        const struct line_row *first =
            &table->rows.items[table->sequence_starts.items[(--other)->value]];

        if (other->end > address && first->line - first_line < least) {
            least = first->line - first_line;
            best = other;
        }
    }
    return best;
}

const struct line_row *line_table_find(const struct line_table *table, uint64_t address,
                                       uint32_t first_line, const struct line_row *near)
{
    enum { SHORT_WALK = 8 };

    for (int step = 0; step < SHORT_WALK && near && !near->ends_sequence; step++, near++)
        if (near[1].address > address)
            return near;

    const struct mapped_range *sequence = find_sequence(table, address, first_line);

    if (!sequence)
        return NULL;

    const size_t *bounds = &table->sequence_starts.items[sequence->value];
    const struct line_row *rows = &table->rows.items[bounds[0]];
    size_t passed = count_below(address + 1, rows, bounds[1] - bounds[0], sizeof *rows);

    return passed ? &rows[passed - 1] : NULL;
}

const struct line_row *line_table_first_at(const struct line_table *table,
                                           const struct line_row *row)
{
    while (row > table->rows.items && row[-1].address == row->address && !row[-1].ends_sequence)
        row--;
    return row;
}
