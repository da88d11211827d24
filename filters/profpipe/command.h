/* Command lines, to run or to print. */
#ifndef FILTERS_PROFPIPE_COMMAND_H
#define FILTERS_PROFPIPE_COMMAND_H

#include "common/base/buffer.h"

#include <sys/types.h>

/* Owns copies of its words. A zeroed command is empty. */
typedef ARRAY(char *) command;

/* Where our programs are, if not beside this one; or NULL. */
extern const char *filter_directory;

/* Starts a command with one of our programs: from this one's directory, and with any prefix or
 * suffix that this one was installed with. */
command command_for(const char *program);

#define command_add(to, ...) command_add_words(to, (const char *const[]){__VA_ARGS__, NULL})
void command_add_words(command *to, const char *const *words);
/* A file name, which must not be taken for an option. */
void command_add_path(command *to, const char *path);
void command_deinit(command *words);

/* Quoted for a shell. */
void spell_word(struct buffer *out, const char *word);
void command_spell(struct buffer *out, const command *words);

/* Descriptors for the child's standard input, output and error. -1 leaves one as it is. */
struct redirection {
    int input, output, errors;
};

/* The child is ended if this program dies. It exits with status 127 if it cannot be run. */
pid_t command_start(command *words, struct redirection redirection);
/* The same, with its standard output in a pipe, whose other end the caller must close. */
pid_t command_start_piped(command *words, int *output);
/* Returns the status, as waitpid does. */
int command_wait(pid_t child);

/* Whether execvp would find it. */
bool command_exists(const char *name);

/* Runs it without any input or output. */
bool command_succeeds(command *words);
/* Appends its output. If it fails, so does this program, after the command's own message. */
void command_capture(command *words, struct buffer *output);

/* "exited with status 3", or the like. The caller frees it. */
char *describe_status(int status);

#endif
