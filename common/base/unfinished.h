/* Files that must not outlive a failure or a fatal signal. */
#ifndef COMMON_BASE_UNFINISHED_H
#define COMMON_BASE_UNFINISHED_H

/* The path is borrowed until unfinished_forget. SIGHUP, SIGINT, SIGPIPE and SIGTERM get a handler,
 * unless the program has its own or ignores them. */
void unfinished_add(const char *path);
void unfinished_forget(const char *path);

/* Safe in a signal handler. Does nothing in a forked child. */
void unfinished_remove_all(void);

#endif
