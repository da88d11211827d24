/* Validates streams, and reports many faults in one run. */
#include "common/stream/reader.h"
#include "filters/explain/views.h"

enum { MOST_FAULTS = 20 };

struct stream_check {
    struct reader reader;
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

static void read_rest(void *state)
{
    struct stream_check *check = state;

    for (const struct record *record; (record = reader_next(&check->reader)); check->records++) {
        check->reader.can_resume = true;
        check_meaning(&check->reader.parser, record);
        check->reader.can_resume = false;
    }
}

static void read_all(struct stream_check *check)
{
    for (char *fault; check->faults < MOST_FAULTS && (fault = attempt(read_rest, check));) {
        if (!check->reader.can_resume)
            fail("%s", fault);
        check->reader.can_resume = false;
        check->faults++;
        remark("%s", fault);
        free(fault);
    }
}

int check_streams(const struct cli *cli)
{
    struct stream_check check = {0};
    struct keys keys = {0};
    struct output output;

    reader_open(&check.reader, &keys, cli->operands, cli->operand_count, cli->fragment);
    read_all(&check);
    reader_close(&check.reader);
    keys_deinit(&keys);
    if (check.faults == MOST_FAULTS)
        remark("stopped after %d faults", MOST_FAULTS);
    if (check.faults)
        return EXIT_FAILURE;
    output_open(&output, cli->output);
    output_printf(&output, "valid records: %ju\n", (uintmax_t)check.records);
    output_close(&output);
    return EXIT_SUCCESS;
}
