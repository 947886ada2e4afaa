/* The cases of the audit, each of which tests one MPI call. A case makes its call once and frees
 * whatever the call gave it, so anything left over was leaked by Open MPI. A case's set-up never
 * uses the call under test, so a fault in that call cannot fire too early. */
#pragma once

#include <stddef.h>

#include "audit_workload/cases/parents.h"

struct case_context {
    MPI_Comm parent;
    int rank; /* this process's rank in `parent` */
    int size;
    int members; /* how many of the parent's first ranks are to be in the result */
    char **argv;
};

struct audit_case {
    const char *name;
    /* Returns the call's error code. If the call made a communicator, `*result` receives it for the
     * runner to free. */
    int (*run)(const struct case_context *context, MPI_Comm *result);
    enum parent_kind parent;
    bool leaves_one_out;
};

/* Each table ends with an entry whose name is NULL. */
extern const struct audit_case constructor_cases[];
extern const struct audit_case connection_cases[];
extern const struct audit_case container_cases[];
extern const struct audit_case group_cases[];

#define SPAWNED_CHILD "--spawned-child"

#if MPI_VERSION < 4 && OMPI_MAJOR_VERSION < 5
int MPI_Comm_idup_with_info(MPI_Comm, MPI_Info, MPI_Comm *, MPI_Request *);
int MPI_Comm_create_from_group(MPI_Group, const char *, MPI_Info, MPI_Errhandler, MPI_Comm *);
int MPI_Intercomm_create_from_groups(MPI_Group, int, MPI_Group, int, const char *, MPI_Info,
                                     MPI_Errhandler, MPI_Comm *);
#endif
