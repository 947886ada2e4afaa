/* Linked into Open MPI for the benchmark of mutations. DROPPED_STATEMENT names one statement that
 * is not to run. With STATEMENT_LOG, each process notes which statements it reaches, and in which
 * scenario. Nothing here allocates, since the audit would take that for Open MPI's doing. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_STATEMENTS = 4096
};

/* A statement that has nothing to free has no effect. */
int statement_is_on(int number, int has_effect);

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static int log_file = -1;
static const char *last_word = ""; /* of the command; a launched workload has its case there */

/* Some cases leave no descriptor for later. */
__attribute__((constructor)) static void open_log(int argc, char **argv)
{
    const char *log = getenv("STATEMENT_LOG");

    if (log)
        log_file = open(log, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    last_word = argv[argc - 1];
}

static void note_reach(int number, int has_effect)
{
    static pid_t noted_by[MOST_STATEMENTS][2];
    const char *forked_case = getenv("COMMFAULT_CASE");
    char line[1024];

    if (noted_by[number][has_effect] == getpid())
        return;
    noted_by[number][has_effect] = getpid();
    snprintf(line, sizeof line, "%d\t%d\t%s\t%.500s\n", number, has_effect,
             forked_case ? forked_case : last_word, or_empty(getenv("COMMFAULT_INJECT")));
    if (write(log_file, line, strlen(line)) < 0)
        abort();
}

int statement_is_on(int number, int has_effect)
{
    const char *dropped = getenv("DROPPED_STATEMENT");
    int error = errno;

    if (log_file >= 0)
        note_reach(number, has_effect);
    errno = error;
    return !dropped || strtol(dropped, NULL, 10) != number;
}
