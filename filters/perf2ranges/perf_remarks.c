/* Warnings about a perf.data file that was usable, but may not be what the user meant. */
#include "filters/perf2ranges/perf_input.h"

/* A hybrid processor counts one event on each kind of core, as cpu_core/cycles/ and
 * cpu_atom/cycles/. This gives the part after the kind. */
static const char *name_on_any_core(const struct perf_event *event)
{
    const char *slash = strchr(event->name, '/');
    bool names_core = strncmp(event->name, "cpu_", 4) == 0 || strncmp(event->name, "armv", 4) == 0;

    return slash && names_core ? slash : event->name;
}

static void remark_on_events(const struct perf_input *input)
{
    const struct perf2ranges_options *options = input->recording->options;
    bool filtered = false, stacks_missing = false;
    struct buffer names = {0};
    const char *first = NULL;
    size_t sampled = 0;
    bool differ = false;

    ARRAY_EACH(event, &input->reader.events.all) {
        if (!event->samples)
            continue;
        filtered |= event->sample_type & PERF_SAMPLE_BRANCH_STACK && !event_has_all_branches(event);
        stacks_missing |= event->user_stack_missing;
        if (input->recording->has_branches && !event_has_all_branches(event))
            continue;
        buffer_printf(&names, "%s%s", sampled++ ? ", " : "", event->name);
        first = first ?: name_on_any_core(event);
        differ |= strcmp(first, name_on_any_core(event)) != 0;
    }
    if (filtered && !options->no_branches)
        remark("%s: the branch entries are of chosen kinds only and give no ranges, so they are "
               "ignored; record with -b or -j any,u",
               input->reader.name);
    if (stacks_missing && !options->no_stacks)
        remark("%s: the stacks are ignored, since the kernel did not walk them; record with "
               "--call-graph fp",
               input->reader.name);
    if (differ && !options->events.count)
        remark("%s: the samples of %zu events are added up (%.*s); --event chooses",
               input->reader.name, sampled, TEXT_SHOWN(buffer_text(&names)));
    buffer_deinit(&names);
}

static void check_event_chosen(const struct perf_input *input)
{
    struct buffer names = {0};

    if (!input->recording->options->events.count || !input->reader.events.all.count)
        return;
    ARRAY_EACH(event, &input->reader.events.all)
        if (event->selected)
            return;
    ARRAY_EACH(event, &input->reader.events.all)
        buffer_printf(&names, "%s%s", names.size ? ", " : "", event->name);
    remark("%s: --event matches none of its events: %.*s", input->reader.name,
           TEXT_SHOWN(buffer_text(&names)));
    buffer_deinit(&names);
}

void perf_input_report(const struct perf_input *input)
{
    /* Since Linux 6.0, perf ends by totalling the samples among the lost records. */
    uint64_t lost = MAX(input->reader.lost_records, input->reader.lost_samples);

    check_event_chosen(input);
    if (input->reader.samples_without_event)
        recording_skip(input->recording, BINARY_UNKNOWN, SKIP_UNKNOWN_EVENT,
                       input->reader.samples_without_event);
    if (lost)
        recording_skip(input->recording, BINARY_UNKNOWN, SKIP_LOST, lost);
    if (input->reader.order.late_changes)
        remark("%s: %ju changes to processes came too late to be put in order, so some samples may "
               "be misplaced; raise --sort-buffer above %zu",
               input->reader.name, (uintmax_t)input->reader.order.late_changes,
               input->reader.order.limit >> 20);
    if (input->recording->options->mode == MODE_CONVERT)
        remark_on_events(input);
}
