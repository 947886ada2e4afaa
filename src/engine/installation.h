/* Where commfault's own files are, and which Open MPI a launcher belongs to. */
#pragma once

#include "reports/support/entity.h"

#define SHIM_NAME "libcommfault.so"

/* Found beside the running command, in an installed tree or a build folder. Interned. */
const char *installed_file(const char *name);

struct open_mpi {
    const char *mpirun; /* as an absolute path, with which it puts its own libraries first */
    const char *library;
};

/* Fails with EXIT_INCONCLUSIVE for anything but a dynamically linked Open MPI. */
bool open_mpi_find(struct open_mpi *mpi, const char *mpirun, GError **error);

/* The names of the workload's cases that this Open MPI can run on so many ranks. */
GStrv workload_cases(const struct open_mpi *mpi, guint rank_count, GError **error);

/* The launch command, up to the names of the cases. */
GPtrArray *workload_command(const struct open_mpi *mpi, guint rank_count);
