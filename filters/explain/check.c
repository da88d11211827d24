/* Validates streams, and reports many faults in one run. */
#include "common/stream/reader.h"
#include "filters/explain/views.h"

enum { MOST_FAULTS = 20 };

struct check_totals {
    uint64_t records, faults;
};

/* What is well formed, and yet no filter can use. */
static void check_meaning(const struct parser *parser, const struct record *record)
{
    unsigned kinds = record->context ? record->context->kinds : 0;

    if (record->type == RECORD_RANGE && record->start > record->end)
        parser_fail(parser, "the range ends before it starts");
    if (record_is_sample_profile(record->type) && kinds & FRAME_ADDRESS)
        parser_fail(parser, "the context of a %s record must name functions, not addresses",
                    record_spelling(record->type));
    if (record_holds_addresses(record->type) && kinds & ~(unsigned)FRAME_ADDRESS)
        parser_fail(parser, "%s records have addresses as their context, as in app:0x1a2b",
                    record_spelling(record->type));
}

static void read_all(struct reader *reader, struct check_totals *totals)
{
    jmp_buf next_line;

    reader->parser.recovery = &next_line;
    if (setjmp(next_line) != 0)
        totals->faults++;
    for (const struct record *record;
         totals->faults < MOST_FAULTS && (record = reader_next(reader)); totals->records++)
        check_meaning(&reader->parser, record);
    reader->parser.recovery = NULL;
}

int check_streams(const struct cli *cli)
{
    struct check_totals totals = {0};
    struct keys keys = {0};
    struct reader reader;
    struct output output;

    reader_open(&reader, &keys, cli->operands, cli->operand_count, cli->fragment);
    read_all(&reader, &totals);
    reader_close(&reader);
    keys_deinit(&keys);
    if (totals.faults == MOST_FAULTS)
        remark("stopped after %d faults", MOST_FAULTS);
    if (totals.faults)
        return EXIT_FAILURE;
    output_open(&output, cli->output);
    output_printf(&output, "valid records: %ju\n", (uintmax_t)totals.records);
    output_close(&output);
    return EXIT_SUCCESS;
}
