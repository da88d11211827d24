#include "filters/profpipe/recorder.h"

#include "filters/profpipe/plan.h"

const char *const recorder_names[] = {"auto", "hardware", "softlbr", "timer", NULL};

static command start_command(enum recorder recorder)
{
    command words = {0};

    if (recorder == RECORDER_SOFTLBR)
        return command_for("softlbr");
    command_add(&words, "perf", "record", "--quiet", "--no-buildid-cache");
    /* A prime period does not fall in step with loops. */
    if (recorder == RECORDER_HARDWARE)
        command_add(&words, "-e", "branches:u", "-c", "200003", "-j", "any,u");
    else
        command_add(&words, "-e", "cpu-clock:u", "-c", "100003");
    return words;
}

static bool works_here(enum recorder recorder)
{
    command trial = start_command(recorder);

    if (recorder == RECORDER_SOFTLBR)
        command_add(&trial, "--check");
    else
        command_add(&trial, "--no-bpf-event", "-o", "-", "--", "true");
    bool works = command_succeeds(&trial);
    command_deinit(&trial);
    return works;
}

enum recorder recorder_choose(enum recorder wanted)
{
    static const char *const descriptions[] = {
        [RECORDER_HARDWARE] = "hardware branch records, through perf",
        [RECORDER_SOFTLBR] = "branches with softlbr",
        [RECORDER_TIMER] = "timer samples, through perf",
    };
    static const char *const reasons[] = {
        [RECORDER_HARDWARE] = "",
        [RECORDER_SOFTLBR] = ", as no hardware branch records are available",
        [RECORDER_TIMER] = ", as no hardware branch records are available and softlbr cannot run "
                           "(see softlbr --check)",
    };
    enum recorder recorder = wanted == RECORDER_AUTO ? RECORDER_HARDWARE : wanted;

    while (wanted == RECORDER_AUTO && !works_here(recorder))
        if (++recorder > RECORDER_TIMER)
            fail("nothing can record here: see softlbr --check, or install perf and set "
                 "kernel.perf_event_paranoid to 2 or less");
    remark("recording %s%s", descriptions[recorder],
           wanted == RECORDER_AUTO ? reasons[recorder] : "");
    return recorder;
}

command recorder_command(enum recorder recorder, bool stacks, const char *path,
                         char *const *program)
{
    command words = start_command(recorder);

    if (stacks)
        command_add(&words, "-g");
    command_add(&words, "-o", path, "--");
    command_add_words(&words, (const char *const *)program);
    return words;
}

unsigned recorder_content(enum recorder recorder, bool stacks)
{
    if (recorder == RECORDER_TIMER)
        return stacks ? CONTENT_STACKS : CONTENT_IPS;
    return stacks ? CONTENT_BRANCHES_AND_STACKS : CONTENT_BRANCHES;
}
