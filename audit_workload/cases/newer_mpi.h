/* mpi.h, and what Open MPI 5 has added to it. One build of the workload serves every release, and
 * runs a case only if the library has its functions. */
#pragma once

#include <mpi.h>

enum {
    SPLIT_BY_ANY_RESOURCE = 12,   /* MPI_COMM_TYPE_HW_UNGUIDED */
    SPLIT_BY_NAMED_RESOURCE = 13, /* MPI_COMM_TYPE_HW_GUIDED */
};

#if MPI_VERSION < 4 && OMPI_MAJOR_VERSION < 5
typedef struct ompi_instance_t *MPI_Session;
int MPI_Session_init(MPI_Info, MPI_Errhandler, MPI_Session *);
int MPI_Session_finalize(MPI_Session *);
int MPI_Group_from_session_pset(MPI_Session, const char *, MPI_Group *);
int MPI_Comm_idup_with_info(MPI_Comm, MPI_Info, MPI_Comm *, MPI_Request *);
int MPI_Comm_create_from_group(MPI_Group, const char *, MPI_Info, MPI_Errhandler, MPI_Comm *);
int MPI_Intercomm_create_from_groups(MPI_Group, int, MPI_Group, int, const char *, MPI_Info,
                                     MPI_Errhandler, MPI_Comm *);
#endif

int MPIX_Comm_revoke(MPI_Comm);
int MPIX_Comm_shrink(MPI_Comm, MPI_Comm *);
int MPIX_Comm_ishrink(MPI_Comm, MPI_Comm *, MPI_Request *);
int MPIX_Comm_agree(MPI_Comm, int *);
int MPIX_Comm_iagree(MPI_Comm, int *, MPI_Request *);
int MPIX_Comm_ack_failed(MPI_Comm, int, int *);
int MPIX_Comm_get_failed(MPI_Comm, MPI_Group *);

/* Weak, so that the cases load where the library lacks these, even if linked with `-z now`. */
#pragma weak MPI_Session_init
#pragma weak MPI_Session_finalize
#pragma weak MPI_Group_from_session_pset
#pragma weak MPI_Comm_idup_with_info
#pragma weak MPI_Comm_create_from_group
#pragma weak MPI_Intercomm_create_from_groups
#pragma weak MPIX_Comm_revoke
#pragma weak MPIX_Comm_shrink
#pragma weak MPIX_Comm_ishrink
#pragma weak MPIX_Comm_agree
#pragma weak MPIX_Comm_iagree
#pragma weak MPIX_Comm_ack_failed
#pragma weak MPIX_Comm_get_failed
