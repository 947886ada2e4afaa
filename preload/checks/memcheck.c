#include "preload/checks/memcheck.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <valgrind/memcheck.h>

#include "common/rank_agent.h"
#include "inject/variables.h"
#include "preload/base/ledger_writer.h"
#include "preload/base/lock.h"
#include "preload/base/warn.h"
#include "preload/ompi/launcher.h"
#include "preload/stacks/modules.h"

static const char *const options[] = {
    "--tool=memcheck",
    "--xml=yes",
    ("--xml-file=%q{COMMFAULT_OUT}/%p.%q{COMMFAULT_HOST}" MEMCHECK_SUFFIX),
    "--quiet",
    "--trace-children=yes",
    "--child-silent-after-fork=yes",
    "--leak-check=full",
    "--show-leak-kinds=definite",
    "--undef-value-errors=no",
    "--num-callers=40",
    "--vgdb=no",
    /* Leaves the shim's malloc in place, for the `alloc` site. */
    "--soname-synonyms=somalloc=nouserintercepts",
};

/* Each rank restarts itself under Valgrind. The command cannot insert Valgrind for it, because only
 * the launcher knows where in its command line each program starts.
 *
 * No other constructor may have this priority. Link-time optimisation would merge them, and this
 * one would lose its arguments. */
__attribute__((constructor(102))) static void restart_under_valgrind(int argc, char **argv)
{
    const char *valgrind = variable_value(VARIABLE_VALGRIND);
    char program[PATH_MAX];
    char host[HOST_NAME_MAX + 1] = "";

    if (!valgrind || RUNNING_ON_VALGRIND || !launcher_started_rank() ||
        !realpath("/proc/self/exe", program) || strcmp(basename(program), RANK_AGENT_FILE) == 0)
        return;
    const char **command = calloc(COUNT_OF(options) + (size_t)argc + 2, sizeof *command);
    if (!command)
        return;
    command[0] = valgrind;
    memcpy(command + 1, options, sizeof options);
    memcpy(command + 1 + COUNT_OF(options), argv, (size_t)argc * sizeof *argv);
    command[1 + COUNT_OF(options)] = program;
    gethostname(host, sizeof host - 1);
    setenv(variable_name(VARIABLE_HOST), host, 1);
    /* Valgrind's own launcher has the shim preloaded too, and must not restart itself in turn. */
    unsetenv(variable_name(VARIABLE_VALGRIND));
    execvp(valgrind, (char **)command);
    shim_warn("cannot run %s: %s", valgrind, strerror(errno));
    _exit(EXIT_FAILURE);
}

void memcheck_note_fault(void)
{
    static bool is_done;

    if (!shim.under_valgrind || is_done)
        return;
    is_done = true;
    VALGRIND_DO_QUICK_LEAK_CHECK; /* lists nothing, but is what the added losses are counted from */
    VALGRIND_PRINTF(MEMCHECK_FAULT_MARK "\n");
}

void memcheck_find_leaks(void)
{
    static bool is_done;

    if (!shim.under_valgrind || is_done)
        return;
    is_done = true;
    lock_acquire();
    modules_add_all_to_ledger();
    lock_release();
    if (ledger.header->fired_rules) {
        VALGRIND_PRINTF(MEMCHECK_ADDED_MARK "\n");
        VALGRIND_DO_ADDED_LEAK_CHECK;
    }
    VALGRIND_PRINTF(MEMCHECK_ALL_MARK "\n");
    VALGRIND_DO_LEAK_CHECK;
    VALGRIND_PRINTF(MEMCHECK_END_MARK "\n");
}
