/* A last line without a line end was either typed so or cut. It passes if it is as complete as what
 * came before it. */
#include "filters/perf2ranges/script.h"

#include "filters/perf2ranges/script_branches.h"

/* Hardware fills at least this many entries, and the same number each time. */
enum { LEAST_DEPTH = 8 };

static size_t count_slashes(struct text text)
{
    size_t count = 0;

    for (size_t i = 0; i < text.size; i++)
        count += text.data[i] == '/';
    return count;
}

static bool entries_look_whole(struct text text, size_t count_before)
{
    struct text first = {0}, last = {0}, word, from, to;
    size_t count = 0;

    for (; text_take_word(&text, &word); last = word)
        first = count++ ? first : word;
    if (count < count_before && count_before >= LEAST_DEPTH)
        return false;
    if (count_slashes(last) != count_slashes(first) || !text_split(last, '/', &from, &to))
        return false;
    return to.size >= from.size || count_slashes(to);
}

bool script_line_looks_whole(const struct script *script, struct text line)
{
    const struct recording *recording = script->recording;
    struct text branches = text_after(line, script_find_branches(line));

    if (branches.size)
        return entries_look_whole(branches, recording->added ? recording->sample->branch_count : 0);
    if (!text_trim(line).size)
        return !script->frames.pending.count;
    return !recording->has_branches &&
           (line.size == script->last_line_size || script_file_at_end(line).size);
}
