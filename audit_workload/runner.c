/* Lists the audit's cases that an MPI library supports, and runs the ones that are named. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "audit_workload/cases/cases.h"
#include "audit_workload/workload.h"
#include "inject/variables.h"

static const struct audit_case *const tables[] = {constructor_cases, connection_cases,
                                                  container_cases, group_cases, NULL};

static bool is_available(const struct audit_case *audit_case, void *mpi_library, long ranks)
{
    const char *name = audit_case->name;
    char function[64];

    if (ranks < 2 && (audit_case->leaves_one_out || audit_case->parent >= ON_HALF))
        return false;
    snprintf(function, sizeof function, "%.*s",
             (int)(strchrnul(name, WORKLOAD_VARIANT_MARK) - name), name);
    return strchr(function, '*') || dlsym(mpi_library, function);
}

static int list_cases(void *mpi_library, long ranks)
{
    for (const struct audit_case *const *table = tables; *table; table++) {
        for (const struct audit_case *audit_case = *table; audit_case->name; audit_case++) {
            if (is_available(audit_case, mpi_library, ranks))
                printf("%s %d\n", audit_case->name,
                       *table == connection_cases ? WORKLOAD_NEEDS_LAUNCHER
                                                  : (int)audit_case->parent);
        }
    }
    return EXIT_SUCCESS;
}

static const struct audit_case *find_case(const char *name)
{
    for (const struct audit_case *const *table = tables; *table; table++) {
        for (const struct audit_case *audit_case = *table; audit_case->name; audit_case++) {
            if (strcmp(audit_case->name, name) == 0)
                return audit_case;
        }
    }
    fprintf(stderr, "the workload has no case '%s'\n", name);
    exit(EXIT_FAILURE);
}

/* In a fork server, only the children come back from this, each with the case that it is to run. */
static const struct audit_case *case_after_fork(const struct audit_case *audit_case)
{
    void (*fork_here)(void) = dlsym(RTLD_DEFAULT, "commfault_fork_here");

    if (!fork_here || !variable_value(VARIABLE_CASE))
        return audit_case;
    fork_here();
    return find_case(variable_value(VARIABLE_CASE));
}

static int run_case(const struct audit_case *audit_case, char **argv)
{
    struct case_context context = {.parent = make_parent(audit_case->parent), .argv = argv};
    MPI_Comm made = MPI_COMM_NULL;

    audit_case = case_after_fork(audit_case);
    MPI_Comm_rank(context.parent, &context.rank);
    MPI_Comm_size(context.parent, &context.size);
    context.members = context.size - audit_case->leaves_one_out;
    int result = audit_case->run(&context, &made);
    if (result == MPI_SUCCESS)
        free_communicator(&made);
    if (context.parent != MPI_COMM_WORLD)
        free_communicator(&context.parent);
    return result;
}

/* Restricts Open MPI to local transports. The audit needs no network, and probing for one would
 * take most of each launch's time. */
static void prefer_this_machine(char **argv)
{
    bool reaches_other_jobs = false;

    for (const struct audit_case *connection = connection_cases; connection->name; connection++)
        reaches_other_jobs |= strcmp(connection->name, argv[2]) == 0;
    reaches_other_jobs |= strcmp(argv[2], SPAWNED_CHILD) == 0;
    setenv("OMPI_MCA_pml", "ob1", 0);
    setenv("OMPI_MCA_btl", reaches_other_jobs ? "self,vader,tcp" : "self,vader", 0);
    if (!getenv("OMPI_MCA_btl_tcp_if_exclude"))
        setenv("OMPI_MCA_btl_tcp_if_include", "lo", 0);
    setenv("OMPI_MCA_mpi_yield_when_idle", "1", 0);
}

/* A rank that is killed at the wrong moment leaves its shared memory in /dev/shm. The launcher's
 * own folder is removed in any case. */
static void keep_files_with_launcher(void)
{
    static const char *const variables[] = {"OMPI_MCA_btl_vader_backing_directory",
                                            "OMPI_MCA_osc_sm_backing_directory",
                                            "OMPI_MCA_osc_rdma_backing_directory", NULL};
    const char *folder = getenv("PMIX_SERVER_TMPDIR");

    for (const char *const *variable = variables; folder && *variable; variable++)
        setenv(*variable, folder, 0);
    setenv("OMPI_MCA_shmem", "mmap", 0); /* the other kinds are tried out in /dev/shm */
}

__attribute__((visibility("default"))) int workload_main(void *mpi_library, int argc, char **argv)
{
    bool has_failed = false;

    if (argc == 4 && strcmp(argv[2], "--list") == 0)
        return list_cases(mpi_library, strtol(argv[3], NULL, 10));
    prefer_this_machine(argv);
    keep_files_with_launcher();
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    if (strcmp(argv[2], SPAWNED_CHILD) == 0) {
        MPI_Comm parent;
        MPI_Comm_get_parent(&parent);
        MPI_Comm_disconnect(&parent);
    } else {
        for (int index = 2; index < argc; index++)
            has_failed |= run_case(find_case(argv[index]), argv) != MPI_SUCCESS;
    }
    MPI_Finalize();
    return has_failed && !variable_value(VARIABLE_INJECT) ? WORKLOAD_UNAVAILABLE : EXIT_SUCCESS;
}
