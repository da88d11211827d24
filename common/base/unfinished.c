#include "common/base/unfinished.h"

#include "common/base/array.h"
#include "common/base/diag.h"

#include <signal.h>
#include <unistd.h>

enum { MAX_UNFINISHED = 8 };

/* Global because signal handlers read it. */
static const char *volatile paths[MAX_UNFINISHED];
static volatile pid_t owner;

void unfinished_remove_all(void)
{
    if (getpid() != owner)
        return;
    for (size_t i = 0; i < MAX_UNFINISHED; i++) {
        const char *path = paths[i];

        if (path)
            unlink(path);
    }
}

static void remove_and_die(int number)
{
    unfinished_remove_all();
    signal(number, SIG_DFL);
    raise(number);
}

static void catch_fatal_signals(void)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};

    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        struct sigaction current;

        if (sigaction(fatal[i], NULL, &current) == 0 && current.sa_handler == SIG_DFL)
            signal(fatal[i], remove_and_die);
    }
}

void unfinished_add(const char *path)
{
    owner = getpid();
    catch_fatal_signals();
    for (size_t i = 0; i < MAX_UNFINISHED; i++) {
        if (!paths[i]) {
            paths[i] = path;
            return;
        }
    }
    unlink(path);
    fail("more than %d output files are open at once", MAX_UNFINISHED);
}

void unfinished_forget(const char *path)
{
    for (size_t i = 0; i < MAX_UNFINISHED; i++)
        if (paths[i] == path)
            paths[i] = NULL;
}
