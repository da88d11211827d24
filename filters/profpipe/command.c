#include "filters/profpipe/command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

const char *filter_directory;

command command_for(const char *program)
{
    static const char own_name[] = "profpipe";
    char *path = realpath("/proc/self/exe", NULL);
    command words = {0};

    if (!path)
        fail_errno("cannot find this program's directory through /proc/self/exe");
    char *file = strrchr(path, '/') + 1;
    const char *name = NULL;
    for (const char *next = file; (next = strstr(next, own_name)); next++)
        name = next;
    file[-1] = '\0';
    array_push(&words, xasprintf("%s/%.*s%s%s", filter_directory ? filter_directory : path,
                                 name ? (int)(name - file) : 0, file, program,
                                 name ? name + strlen(own_name) : ""));
    free(path);
    return words;
}

void command_add_words(command *to, const char *const *words)
{
    for (; *words; words++)
        array_push(to, xstrdup(*words));
}

void command_add_path(command *to, const char *path)
{
    array_push(to, xasprintf("%s%s", path[0] == '-' && path[1] ? "./" : "", path));
}

void command_deinit(command *words)
{
    ARRAY_EACH(word, words)
        free(*word);
    array_deinit(words);
}

void spell_word(struct buffer *out, const char *word)
{
    static const char harmless[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                   "0123456789+,-./:=@_";

    if (*word && !word[strspn(word, harmless)]) {
        buffer_add_string(out, word);
        return;
    }
    buffer_add_char(out, '\'');
    for (; *word; word++)
        if (*word == '\'')
            buffer_add_string(out, "'\\''");
        else
            buffer_add_char(out, *word);
    buffer_add_char(out, '\'');
}

void command_spell(struct buffer *out, const command *words)
{
    ARRAY_EACH(word, words) {
        if (word != words->items)
            buffer_add_char(out, ' ');
        spell_word(out, *word);
    }
}

static bool redirect(int from, int to)
{
    return from < 0 || dup2(from, to) == to;
}

pid_t command_start(command *words, struct redirection redirection)
{
    array_reserve(words, words->count + 1);
    words->items[words->count] = NULL;
    pid_t child = fork();
    if (child < 0)
        fail_errno("cannot start %s", words->items[0]);
    if (child)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (redirect(redirection.input, STDIN_FILENO) && redirect(redirection.output, STDOUT_FILENO) &&
        redirect(redirection.errors, STDERR_FILENO))
        execvp(words->items[0], words->items);
    remark("cannot run %s: %s", words->items[0], strerror(errno));
    _exit(127);
}

int command_wait(pid_t child)
{
    int status;

    if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        fail_errno("waitpid");
    return status;
}

bool command_succeeds(command *words)
{
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);

    if (nothing < 0)
        fail_errno("/dev/null");
    pid_t child = command_start(words, (struct redirection){nothing, nothing, nothing});
    close(nothing);
    return command_wait(child) == 0;
}

bool command_exists(const char *name)
{
    const char *directories = getenv("PATH");
    bool found = false;

    if (strchr(name, '/'))
        return access(name, X_OK) == 0;
    char *list = xstrdup(directories ? directories : "/bin:/usr/bin");
    for (char *rest = list, *directory; !found && (directory = strsep(&rest, ":"));) {
        char *path = xasprintf("%s/%s", *directory ? directory : ".", name);

        found = access(path, X_OK) == 0;
        free(path);
    }
    free(list);
    return found;
}

pid_t command_start_piped(command *words, int *output)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        fail_errno("pipe");
    pid_t child = command_start(words, (struct redirection){-1, ends[1], -1});
    close(ends[1]);
    *output = ends[0];
    return child;
}

void command_capture(command *words, struct buffer *output)
{
    enum { CHUNK = 4096 };
    int source;
    pid_t child = command_start_piped(words, &source);

    for (ssize_t size;
         (size = TEMP_FAILURE_RETRY(read(source, buffer_room(output, CHUNK), CHUNK))) > 0;)
        output->size += (size_t)size;
    close(source);
    int status = command_wait(child);
    if (WIFSIGNALED(status))
        fail("%s %s", words->items[0], describe_status(status));
    if (status)
        exit_failed(EXIT_FAILURE);
}

char *describe_status(int status)
{
    if (WIFSIGNALED(status))
        return xasprintf("was ended by signal %d (%s)", WTERMSIG(status),
                         strsignal(WTERMSIG(status)));
    return xasprintf("exited with status %d", WEXITSTATUS(status));
}
