#include "filters/perf2ranges/script_fields.h"

/* perf right-aligns addresses in this many columns, which tells them from other numbers. */
enum { ADDRESS_WIDTH = 16 };

static bool parse_id(struct text text, uint32_t *id)
{
    uint64_t number = NO_PID;

    if (!text_is(text, "-1") && (!text_to_decimal(text, &number) || number > UINT32_MAX))
        return false;
    *id = (uint32_t)number;
    return true;
}

bool script_parse_task(struct text word, char separator, struct task_id *task)
{
    struct task_id parsed = {NO_PID, NO_PID};
    struct text pid;

    if (text_split(word, separator, &pid, &word) && !parse_id(pid, &parsed.pid))
        return false;
    if (!parse_id(word, &parsed.tid))
        return false;
    *task = parsed;
    return true;
}

struct text script_file_at_end(struct text text)
{
    text = text_trim(text);
    if (!text_take_suffix(&text, ")"))
        return text_of("");
    /* The file may itself end with " (deleted)". */
    for (size_t i = text.size; i-- > 2;)
        if (text.data[i - 1] == '(' && text.data[i - 2] == ' ' &&
            (text.data[i] == '/' || text.data[i] == '[' || text_is(text_after(text, i), "inlined")))
            return text_after(text, i);
    return text_of("");
}

static struct text between(const char *start, const char *end)
{
    return (struct text){start, (size_t)(end - start)};
}

static bool is_decimal(struct text word)
{
    uint64_t number;

    return text_to_decimal(word, &number);
}

static bool is_time(struct text word)
{
    struct text seconds, fraction;

    return text_take_suffix(&word, ":") && text_split(word, '.', &seconds, &fraction) &&
           is_decimal(seconds) && is_decimal(fraction);
}

static bool is_cpu(struct text word)
{
    return text_take_prefix(&word, "[") && text_take_suffix(&word, "]") &&
           (is_decimal(word) || text_is(word, "-01"));
}

static bool is_event(struct text word)
{
    return word.size > 1 && word.data[word.size - 1] == ':' && !is_time(word);
}

/* Splits off the last word. */
static struct text take_last_word(struct text *text)
{
    size_t start = text->size;

    while (start && text->data[start - 1] != ' ' && text->data[start - 1] != '\t')
        start--;
    struct text word = text_after(*text, start);
    *text = text_trim((struct text){text->data, start});
    return word;
}

/* COMMAND PID/TID [CPU], and then a PERIOD if no time or CPU parts it from them. */
static void parse_identity(struct text text, struct script_fields *fields)
{
    struct text rest = text = text_trim(text);
    struct text word = take_last_word(&rest);

    if (is_cpu(word)) {
        text = rest;
        word = take_last_word(&rest);
    } else if (!fields->has_time && is_decimal(word)) {
        struct text before = rest, earlier = take_last_word(&before);

        if (word.data + word.size - (rest.size ? rest.data + rest.size : word.data) >
                PERIOD_WIDTH ||
            is_cpu(earlier)) {
            text = rest = is_cpu(earlier) ? before : rest;
            word = take_last_word(&rest);
        }
    }
    fields->command = script_parse_task(word, '/', &fields->task) ? rest : text;
}

/* Finds the time and the event, and returns what follows them. */
static struct text parse_time_and_event(struct text line, struct script_fields *fields)
{
    struct text rest = line, word, after = line;
    const char *identity_end = NULL;

    if (!memchr(line.data, ':', line.size))
        return line;
    while (text_take_word(&rest, &word)) {
        if (!fields->has_time && is_time(word)) {
            /* Whatever looked like an event was part of the command. */
            fields->has_time = true;
            fields->time = word;
            fields->event.size = 0;
            identity_end = word.data;
            after = rest;
        } else if (!fields->event.size && is_event(word)) {
            fields->event = (struct text){word.data, word.size - 1};
            identity_end = identity_end ?: word.data;
            after = rest;
        }
    }
    if (identity_end)
        parse_identity(between(line.data, identity_end), fields);
    return after;
}

/* The last address that is aligned as perf does it. A data address may come before. */
static struct text find_aligned_address(struct text text)
{
    struct text word, found = {0};
    uint64_t number;

    for (const char *start = text.data; text_take_word(&text, &word); start = text.data)
        if (text.data - start >= ADDRESS_WIDTH && text_to_hex(word, &number))
            found = word;
    return found;
}

/* For text whose spacing is not perf's: the last of a row of numbers that starts the text. */
static struct text find_loose_address(struct text text)
{
    struct text word, found = {0};
    struct task_id task;
    uint64_t number;

    while (text_take_word(&text, &word) && (!found.size || is_decimal(found)))
        if (text_to_hex(word, &number))
            found = word;
        else if (found.size || !script_parse_task(word, '/', &task))
            break;
    return found;
}

void script_fields_parse(struct text line, bool before_branches, struct script_fields *fields)
{
    *fields = (struct script_fields){.task = {NO_PID, NO_PID}};
    fields->has_ip =
        before_branches && line.size > ADDRESS_WIDTH && text_to_hex(text_trim(line), &fields->ip);
    if (fields->has_ip) /* The usual line has nothing else. */
        return;
    struct text rest = parse_time_and_event(line, fields);
    bool labelled = rest.data != line.data;
    struct text address = find_aligned_address(rest);

    if (!address.size &&
        (labelled ? fields->event.size || before_branches : before_branches || line.data[0] == ' '))
        address = find_loose_address(rest);
    fields->has_ip = address.size && text_to_hex(address, &fields->ip);
    if (!labelled)
        parse_identity(fields->has_ip ? between(line.data, address.data) : line, fields);
}
