#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/ompi_facts.h"
#include "common/rank_agent.h"

enum {
    CANNOT_RUN = 127
};

static char *decoded(char *text)
{
    char *out = text;

    for (const char *in = text; *in; in++) {
        *out++ = *in;
        if (in[0] == '%' && in[1] && in[2]) {
            out[-1] = (char)strtol((char[]){in[1], in[2], '\0'}, NULL, 16);
            in += 2;
        }
    }
    *out = '\0';
    return text;
}

static char *joined(const char *first, const char *separator, const char *second)
{
    char *text;

    if (asprintf(&text, "%s%s%s", first, separator, second) < 0)
        exit(CANNOT_RUN);
    return text;
}

/* The shim goes before other preloads, so that it sees the blocks of a preloaded allocator. In the
 * other lists, the user's entries come first. */
static const char *with_entry(const char *name, const char *list, const char *entry)
{
    if (!list || !*list)
        return entry;
    if (strcmp(name, "LD_PRELOAD") == 0)
        return strncmp(list, entry, strlen(entry)) == 0 ? list : joined(entry, ":", list);
    return strstr(joined(":", list, ":"), joined(":", entry, ":")) ? list
                                                                   : joined(list, ":", entry);
}

static bool is_list(const char *name)
{
    return strcmp(name, "LD_PRELOAD") == 0 || strcmp(name, "LD_LIBRARY_PATH") == 0 ||
           strcmp(name, "PATH") == 0 || strcmp(name, "PYTHONPATH") == 0 ||
           strcmp(name, "ASAN_OPTIONS") == 0;
}

/* In `mpirun env LD_PRELOAD=tool ./app`, env would undo our setting. */
static void extend_assignments(char **command, const char *name, const char *entry)
{
    const char *prefix = joined(name, "", "=");

    if (!*command || strcmp(basename(*command), "env") != 0)
        return;
    for (char **word = command + 1; *word && strchr(*word, '='); word++) {
        if (strncmp(*word, prefix, strlen(prefix)) == 0)
            *word = joined(prefix, "", with_entry(name, *word + strlen(prefix), entry));
    }
}

static void apply(char *settings, char **command)
{
    for (char *value; (value = strsep(&settings, ","));) {
        const char *name = decoded(strsep(&value, "="));
        if (!value)
            continue;
        decoded(value);
        if (is_list(name))
            extend_assignments(command, name, value);
        setenv(name, is_list(name) ? with_entry(name, getenv(name), value) : value, 1);
        if (!*command)
            printf("export %s=%s\n", name, getenv(name));
    }
}

/* Looks for the program where the launcher would: in its --path, on the PATH, and here. */
static void run(char **command)
{
    const char *extra = getenv(OMPI_EXEC_PATH_VARIABLE);
    char *folders = extra && !strchr(*command, '/') ? strdup(extra) : NULL;

    for (const char *folder; (folder = strsep(&folders, ":"));)
        execv(joined(folder, "/", *command), command);
    execvp(*command, command);
    if (!strchr(*command, '/'))
        execvp(joined(".", "/", *command), command);
}

int main(int argc, char **argv)
{
    const char *settings = argc > 2 ? argv[1] : getenv(RANK_AGENT_SLURM_SETTINGS);

    if (!settings) {
        fputs("commfault's launches run this program; it is not meant to be run by hand.\n",
              stderr);
        return CANNOT_RUN;
    }
    apply(strdup(settings), argc > 2 ? argv + 2 : argv + argc);
    if (argc <= 2)
        return EXIT_SUCCESS;
    run(argv + 2);
    fprintf(stderr, "commfault: cannot run %s: %s\n", argv[2], strerror(errno));
    return CANNOT_RUN;
}
