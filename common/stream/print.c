#include "common/stream/print.h"

enum binary_numbering { WHOLE_FIELD, IN_FRAME, IN_LIST };

static bool needs_hex_escape(struct text text, size_t at, enum binary_numbering placement)
{
    unsigned char c = (unsigned char)text.data[at];

    if (c == ' ')
        return placement != WHOLE_FIELD || at == 0 || at == text.size - 1;
    if (c == ',')
        return placement == IN_LIST;
    return c < ' ' || c == 0x7f || (at == 0 && looks_like_syntax(text));
}

static void print_escaped(struct buffer *out, struct text text, enum binary_numbering placement)
{
    static const char *const short_escapes[256] = {
        ['\t'] = "\\t", ['\n'] = "\\n", ['\r'] = "\\r", ['\\'] = "\\\\"};

    for (size_t i = 0; i < text.size; i++) {
        unsigned char c = (unsigned char)text.data[i];

        if (short_escapes[c]) {
            buffer_add_string(out, short_escapes[c]);
        } else if (needs_hex_escape(text, i, placement)) {
            buffer_add_string(out, "\\x");
            buffer_add_hex(out, c, 2);
        } else {
            buffer_add_char(out, text.data[i]);
        }
    }
}

static void print_name_in(struct buffer *out, const struct name *name,
                          enum binary_numbering placement)
{
    if (name->is_plain) {
        buffer_add_text(out, name_text(name));
    } else if (name->text) {
        print_escaped(out, name_text(name), placement);
    } else {
        buffer_add_string(out, "md5:");
        buffer_add_hex(out, name->guid, 16);
    }
}

static void print_label_in(struct buffer *out, const struct label *label,
                           enum binary_numbering placement)
{
    if (label->is_plain)
        buffer_add_text(out, label_text(label));
    else if (label->size)
        print_escaped(out, label_text(label), placement);
    else
        buffer_add_char(out, '-');
}

void print_name(struct buffer *out, const struct name *name)
{
    print_name_in(out, name, WHOLE_FIELD);
}

void print_label(struct buffer *out, const struct label *label)
{
    print_label_in(out, label, WHOLE_FIELD);
}

void print_location(struct buffer *out, struct location location)
{
    buffer_add_decimal(out, location.offset);
    if (location.discriminator) {
        buffer_add_char(out, '.');
        buffer_add_decimal(out, location.discriminator);
    }
}

static void print_frame(struct buffer *out, const struct frame *frame)
{
    if (frame->kind == FRAME_ADDRESS) {
        print_label_in(out, frame->binary, IN_FRAME);
        buffer_add_string(out, ":0x");
        buffer_add_hex(out, frame->address, 1);
        return;
    }
    print_name_in(out, frame->name, IN_FRAME);
    buffer_add_char(out, ':');
    print_location(out, frame->location);
    if (frame->checksum) {
        buffer_add_char(out, '/');
        buffer_add_decimal(out, frame->checksum);
    }
    if (frame->kind == FRAME_INLINE)
        buffer_add_string(out, ":inline");
}

static void print_id(struct buffer *out, uint64_t id)
{
    buffer_add_char(out, '#');
    buffer_add_hex(out, id, 16);
}

static void print_frames(struct buffer *out, const struct context *context)
{
    context_path path = {0};

    context_get_path(context, &path);
    ARRAY_EACH(step, &path) {
        if (step != path.items)
            buffer_add_string(out, " @ ");
        print_frame(out, &(*step)->frame);
    }
    array_deinit(&path);
}

void print_context(struct buffer *out, const struct context *context, bool expand)
{
    if (!context)
        buffer_add_char(out, '-');
    else if (!context_has_id(context))
        print_frame(out, &context->frame);
    else if (expand)
        print_frames(out, context);
    else
        print_id(out, context->hash);
}

void print_function_key(struct buffer *out, const struct context *context,
                        const struct name *function, uint64_t checksum, bool expand)
{
    buffer_add_char(out, '\t');
    print_context(out, context, expand);
    buffer_add_char(out, '\t');
    print_name(out, function);
    buffer_add_char(out, '\t');
    buffer_add_decimal(out, checksum);
}

static void print_vector(struct buffer *out, struct vector vector)
{
    if (!vector.count)
        buffer_add_char(out, '-');
    for (size_t i = 0; i < vector.count; i++) {
        if (i)
            buffer_add_char(out, ',');
        buffer_add_decimal(out, vector.items[i]);
    }
}

/* A sample's binaries, in order of first use. */
typedef ARRAY(const struct label *) binary_list;

static size_t position_of(const binary_list *binaries, const struct label *binary)
{
    size_t position = 0;

    while (position < binaries->count && binaries->items[position] != binary)
        position++;
    return position;
}

static inline void list_binary(struct buffer *out, binary_list *binaries,
                               const struct label *binary)
{
    if (!binary || position_of(binaries, binary) < binaries->count)
        return;
    if (binaries->count)
        buffer_add_char(out, ',');
    print_label_in(out, binary, IN_LIST);
    array_push(binaries, binary);
}

static inline void print_place(struct buffer *out, const binary_list *binaries,
                               struct code_address place)
{
    if (!place.binary) {
        buffer_add_char(out, '?');
        return;
    }
    size_t position = position_of(binaries, place.binary);
    if (position) {
        buffer_add_decimal(out, position);
        buffer_add_char(out, ':');
    }
    buffer_add_hex(out, place.address, 1);
}

void print_sample(struct buffer *out, const struct record *record)
{
    binary_list binaries = {0};

    ARRAY_EACH(place, &record->stack)
        list_binary(out, &binaries, place->binary);
    ARRAY_EACH(jump, &record->branches) {
        list_binary(out, &binaries, jump->from.binary);
        list_binary(out, &binaries, jump->to.binary);
    }
    buffer_add_string(out, binaries.count ? "\t" : "-\t");
    ARRAY_EACH(place, &record->stack) {
        if (place != record->stack.items)
            buffer_add_char(out, ',');
        print_place(out, &binaries, *place);
    }
    buffer_add_string(out, record->stack.count ? "\t" : "-\t");
    ARRAY_EACH(jump, &record->branches) {
        if (jump != record->branches.items)
            buffer_add_char(out, ',');
        print_place(out, &binaries, jump->from);
        buffer_add_char(out, '>');
        print_place(out, &binaries, jump->to);
    }
    if (!record->branches.count)
        buffer_add_char(out, '-');
    array_deinit(&binaries);
}

void print_field(struct buffer *out, const struct record *record, const struct field_schema *field)
{
    const void *member = (const char *)record + field->offset;

    switch (field->kind) {
    case FIELD_NUMBER:
        buffer_add_decimal(out, *(const uint64_t *)member);
        break;
    case FIELD_ADDRESS:
        buffer_add_hex(out, *(const uint64_t *)member, 1);
        break;
    case FIELD_LOCATION:
        print_location(out, record->location);
        break;
    case FIELD_HOTNESS:
        buffer_add_string(out, record->count == HOTNESS_HOT ? "hot" : "warm");
        break;
    case FIELD_NAME:
        print_name(out, *(const struct name *const *)member);
        break;
    case FIELD_OTHER_BINARY:
        if (record->to_binary && record->to_binary != record->binary)
            print_label(out, record->to_binary);
        else
            buffer_add_char(out, '-');
        break;
    case FIELD_CONTEXT:
        print_context(out, record->context, false);
        break;
    case FIELD_ID:
        print_id(out, record->value);
        break;
    case FIELD_FRAME:
        print_frame(out, &record->frame);
        break;
    case FIELD_VECTOR:
        print_vector(out, record->vector);
        break;
    default:
        print_label(out, *(const struct label *const *)member);
    }
}

void print_rest(struct buffer *out, const struct record *record, size_t first)
{
    const struct record_schema *schema = &record_schemas[record->type];

    for (size_t i = first; i < schema->field_count; i++) {
        buffer_add_char(out, '\t');
        print_field(out, record, &schema->fields[i]);
    }
    buffer_add_char(out, '\n');
}

void print_record(struct buffer *out, const struct record *record)
{
    buffer_add_text(out, record_schemas[record->type].spelling);
    if (record->type == RECORD_SAMPLE) {
        buffer_add_char(out, '\t');
        print_sample(out, record);
    }
    print_rest(out, record, record->type == RECORD_SAMPLE ? SAMPLE_FIELDS : 0);
}

void print_definition(struct buffer *out, const struct context *context)
{
    struct record definition = {RECORD_CONTEXT, .value = context->hash, .context = context->parent,
                                .frame = context->frame};

    print_record(out, &definition);
}
