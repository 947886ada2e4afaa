#include "preload/memcheck.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <valgrind/memcheck.h>

#include "preload/guard.h"
#include "preload/ledger.h"
#include "preload/modules.h"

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

static bool is_rank(void)
{
    return getenv("OMPI_COMM_WORLD_RANK") || getenv("PMIX_RANK") || getenv("SLURM_PROCID") ||
           dlsym(RTLD_NEXT, "PMPI_Init");
}

/* Done here because only the launcher knows where in its command line each program starts. */
__attribute__((constructor)) static void restart_under_valgrind(int argc, char **argv)
{
    const char *valgrind = getenv("COMMFAULT_VALGRIND");
    char program[PATH_MAX];
    char host[HOST_NAME_MAX + 1] = "";

    if (!valgrind || RUNNING_ON_VALGRIND || !is_rank() || !realpath("/proc/self/exe", program))
        return;
    const char **command = calloc(COUNT_OF(options) + (size_t)argc + 2, sizeof *command);
    if (!command)
        return;
    command[0] = valgrind;
    memcpy(command + 1, options, sizeof options);
    memcpy(command + 1 + COUNT_OF(options), argv, (size_t)argc * sizeof *argv);
    command[1 + COUNT_OF(options)] = program;
    gethostname(host, sizeof host - 1);
    setenv("COMMFAULT_HOST", host, 1);
    unsetenv("COMMFAULT_VALGRIND"); /* Valgrind's own launcher has the shim preloaded too */
    execvp(valgrind, (char **)command);
    shim_warn("cannot run %s: %s", valgrind, strerror(errno));
    _exit(EXIT_FAILURE);
}

void memcheck_note_fault(void)
{
    if (under_valgrind)
        VALGRIND_PRINTF(MEMCHECK_FAULT_MARK "\n");
}

void memcheck_find_leaks(void)
{
    static bool is_done;

    if (!under_valgrind || is_done)
        return;
    is_done = true;
    guard_enter();
    modules_add_all_to_ledger();
    guard_leave();
    if (ledger->fired_rules)
        VALGRIND_DO_LEAK_CHECK;
    VALGRIND_PRINTF(MEMCHECK_END_MARK "\n");
}
