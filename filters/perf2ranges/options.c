#include "filters/perf2ranges/options.h"

#include "filters/perf2ranges/machine.h"

static void add_pids(struct perf2ranges_options *options, struct text list)
{
    for (bool more = true; more;) {
        struct text item = list;
        uint64_t pid;

        more = text_split(list, ',', &item, &list);
        if (!text_to_decimal(text_trim(item), &pid) || pid > INT32_MAX)
            fail_usage("--pid: '%.*s' is not a process id", TEXT_SHOWN(item));
        array_push(&options->pid_numbers, (uint32_t)pid);
    }
}

void options_prepare(struct perf2ranges_options *options)
{
    ARRAY_EACH(list, &options->pids)
        add_pids(options, text_of(*list));
}

void options_deinit(struct perf2ranges_options *options)
{
    array_deinit(&options->pids);
    array_deinit(&options->commands);
    array_deinit(&options->events);
    array_deinit(&options->pid_numbers);
}

bool options_select_pid(const struct perf2ranges_options *options, uint32_t pid)
{
    ARRAY_EACH(wanted, &options->pid_numbers)
        if (*wanted == pid)
            return true;
    return !options->pid_numbers.count;
}

/* A name may itself hold commas, so each list is tried whole as well. */
static bool any_matches(const cli_strings *lists, struct text name,
                        bool (*matches)(struct text wanted, struct text name))
{
    ARRAY_EACH(list, lists) {
        struct text rest = text_of(*list), item;

        if (matches(rest, name))
            return true;
        while (text_split(rest, ',', &item, &rest))
            if (matches(text_trim(item), name) || matches(text_trim(rest), name))
                return true;
    }
    return !lists->count;
}

/* The kernel keeps only the start of a command's name. */
static bool is_command(struct text wanted, struct text command)
{
    wanted.size = MIN(wanted.size, COMMAND_SIZE - 1);
    command.size = MIN(command.size, COMMAND_SIZE - 1);
    return text_equal(wanted, command);
}

bool options_select_command(const struct perf2ranges_options *options, struct text command)
{
    return any_matches(&options->commands, command, is_command);
}

/* "cycles" names cycles:u and cpu_core/cycles:u/ too, and so does "cycles:u". */
static bool is_event(struct text wanted, struct text name)
{
    struct text rest;

    if (text_equal(wanted, name))
        return true;
    if (text_split(name, '/', &rest, &name)) {
        if (text_equal(wanted, rest)) /* As in cpu-clock/period=9/. */
            return true;
        text_split(name, '/', &name, &rest);
    }
    if (text_equal(wanted, name))
        return true;
    text_split_last(name, ':', &name, &rest);
    text_split(name, ',', &name, &rest);
    return text_equal(wanted, name);
}

bool options_select_event(const struct perf2ranges_options *options, struct text name)
{
    return any_matches(&options->events, name, is_event);
}
