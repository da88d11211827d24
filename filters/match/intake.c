#include "filters/match/intake.h"

void intake_init(struct intake *intake, struct keys *keys, struct reader *reader,
                 struct writer *writer)
{
    bool has_addresses = false, has_counters = false;

    *intake = (struct intake){0};
    profile_init(&intake->profile, keys);
    for (const struct record *record; (record = reader_next(reader));) {
        has_addresses |= record_holds_addresses(record->type);
        has_counters |= record_is_instrumentation(record->type);
        if (record->type == RECORD_SOURCE)
            array_push(&intake->sources, *record);
        else if (!profile_take(&intake->profile, reader, record))
            writer_put(writer, record);
    }
    profile_finalize(&intake->profile);
    if (!intake->profile.all_samples.count && has_addresses)
        fail("the input holds addresses, not a profile; put symbolize, with the binary that was "
             "recorded, before match");
    if (!intake->profile.all_samples.count && has_counters)
        fail("the input is an instrumentation profile; only sample profiles can be matched");
}

void intake_deinit(struct intake *intake)
{
    profile_deinit(&intake->profile);
    array_deinit(&intake->sources);
}

/* Where the new binary has the function; unchanged if that is unknown or the same. */
static void move_source(struct roster *roster, struct record *record, const struct name *successor)
{
    const struct listing *listing = catalogue_listing(&roster->new, successor);
    const struct name *name = roster_name_for_profile(roster, successor);

    if (listing->source_scope &&
        (name != record->function || listing->source_scope->first_line != record->value)) {
        const char *file = scope_file_name(listing->source_host, listing->source_scope);

        record->value = listing->source_scope->first_line;
        if (file)
            record->label = label_of(roster->profile->keys, text_of(file));
    }
    record->function = name;
}

void intake_write_sources(const struct intake *intake, struct roster *roster, struct writer *writer)
{
    ARRAY_EACH(source, &intake->sources) {
        const struct name *name = roster_name(roster, source->function);
        const struct name *successor = roster_successor(roster, name);
        struct record record = *source;

        if (successor)
            move_source(roster, &record, successor);
        if (roster_entry(roster, name)->absence != ABSENCE_GONE)
            writer_put(writer, &record);
    }
}
