/* Finds commfault's own files and the Open MPI that a launcher belongs to, and builds the commands
 * that run the audit's workload with it. */
#pragma once

#include "reports/support/entity.h"

#define SHIM_NAME "libcommfault.so"
#define PYTEST_PLUGIN "integrations/python/pytest_commfault.py"

/* The interned path of the running command. */
const char *installed_command(void);

/* Returns the interned path of one of commfault's own files. It is found relative to the running
 * executable, in a build folder or an installed tree. */
const char *installed_file(const char *name);

struct open_mpi {
    /* An absolute path, because mpirun then puts its own libraries first in the ranks' search
     * path. */
    const char *mpirun;
    const char *library;
};

/* Fails with EXIT_INCONCLUSIVE for anything but a dynamically linked Open MPI. */
bool open_mpi_find(struct open_mpi *mpi, const char *mpirun, GError **error);

/* Runs the workload without a launcher, and returns what it prints. The arguments end with NULL. */
char *workload_output(const char *library, const char *const *arguments, GError **error);

/* A line of the workload's list; see common/workload.h. */
struct workload_case {
    const char *name;
    int set_up;
    int revision;
    unsigned flags;
};

/* Returns the workload's cases that this Open MPI can run on `rank_count` ranks. */
GPtrArray *workload_cases(const struct open_mpi *mpi, guint rank_count, GError **error);

/* Returns the command that launches the workload. The caller appends the names of the cases. */
GPtrArray *workload_command(const struct open_mpi *mpi, guint rank_count, bool is_fault_tolerant);
