/* Uses sessions only, twice over. It declares MPI 4's calls itself, to build with any mpi.h. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#if OMPI_MAJOR_VERSION < 5
typedef struct session *MPI_Session;
__attribute__((weak)) int MPI_Session_init(MPI_Info, MPI_Errhandler, MPI_Session *);
__attribute__((weak)) int MPI_Session_finalize(MPI_Session *);
__attribute__((weak)) int MPI_Group_from_session_pset(MPI_Session, const char *, MPI_Group *);
__attribute__((weak)) int MPI_Comm_create_from_group(MPI_Group, const char *, MPI_Info,
                                                     MPI_Errhandler, MPI_Comm *);
#endif

int main(int argc, char **argv)
{
    int forgets = argc > 1 && strcmp(argv[1], "forget") == 0;
    int overlaps = argc > 1 && strcmp(argv[1], "overlap") == 0;

    for (int round = 0; round < 2; round++) {
        MPI_Session session;
        MPI_Session other;
        MPI_Group group;
        MPI_Comm made;
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
        if (overlaps)
            MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &other);
        MPI_Group_from_session_pset(session, "mpi://WORLD", &group); /* mark: sessions */
        if (overlaps)
            MPI_Session_finalize(&other);
        if (MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_RETURN, &made) ==
            MPI_SUCCESS) {
            MPI_Barrier(made);
            MPI_Comm_free(&made);
        }
        if (!forgets || round > 0)
            MPI_Group_free(&group);
        MPI_Session_finalize(&session);
    }
    puts("done");
    return 0;
}
