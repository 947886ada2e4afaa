/* Runs the audit's cases that are named on the command line. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "audit_workload/case_list.h"
#include "audit_workload/cases/refusals.h"
#include "audit_workload/reproducer_main.h"
#include "common/workload.h"
#include "common/workload_interface.h"
#include "inject/variables.h"

/* A case, as the command line or a fork's order names it. */
struct request {
    const struct audit_case *audit_case;
    bool retries;
};

static struct request find_case(const char *word)
{
    const char *suffix = strstr(word, WORKLOAD_RETRY_SUFFIX);
    char name[MAX_CASE_NAME];

    snprintf(name, sizeof name, "%.*s", (int)(suffix ? (size_t)(suffix - word) : strlen(word)),
             word);
    if (case_named(name))
        return (struct request){case_named(name), suffix != NULL};
    fprintf(stderr, "the workload has no case '%s'\n", word);
    exit(EXIT_FAILURE);
}

/* A parent may be made by the very call under test, and no fault must fire there. */
static void hold_faults(bool holds)
{
    if (commfault_hold_faults)
        commfault_hold_faults(holds);
}

/* In a fork server, only the children come back from this, each with the case that it is to run. */
static struct request case_after_fork(struct request request)
{
    if (!commfault_fork_here || !variable_value(VARIABLE_CASE))
        return request;
    commfault_fork_here();
    return find_case(variable_value(VARIABLE_CASE));
}

static int use_and_free(int error, MPI_Comm *made)
{
    int sum;

    if (error != MPI_SUCCESS || *made == MPI_COMM_NULL)
        return error;
    error = MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, *made);
    free_communicator(made);
    return error;
}

/* Another parent comes first, since a success on the same one can repair what the failure left. */
static void retry(const struct audit_case *audit_case, const struct case_context *context)
{
    MPI_Comm other_parent = context->parent == MPI_COMM_WORLD ? MPI_COMM_SELF : MPI_COMM_WORLD;
    MPI_Comm other = MPI_COMM_NULL;
    MPI_Comm made = MPI_COMM_NULL;
    int other_error = use_and_free(MPI_Comm_dup(other_parent, &other), &other);
    int error = use_and_free(audit_case->run(context, &made), &made);

    if ((error || other_error) && commfault_note_failed_retry)
        commfault_note_failed_retry(error ? error : other_error);
}

static int repeat(const struct audit_case *audit_case, const struct case_context *context)
{
    int error = MPI_SUCCESS;

    if (audit_case->traits & SENDS_EDGES)
        pass_edge_tags(context->parent);
    for (int number = 0; !error && number < WORKLOAD_ROUNDS * WORKLOAD_CALLS_IN_ROUND; number++) {
        MPI_Comm made = MPI_COMM_NULL;
        if (commfault_begin_round && number % WORKLOAD_CALLS_IN_ROUND == 0)
            commfault_begin_round();
        error = use_and_free(audit_case->run(context, &made), &made);
    }
    return error;
}

static int run_once(const struct audit_case *audit_case, const struct case_context *context)
{
    MPI_Comm made = MPI_COMM_NULL;

    if (case_lacks_ids(audit_case))
        use_up_context_ids();
    hold_faults(false);
    int result = audit_case->run(context, &made);
    /* A rank that is left out expects no communicator, and so frees none. */
    if (context->rank < context->members)
        free_if_made(result, &made);
    hold_faults(true);
    if (case_lacks_ids(audit_case))
        restore_context_ids();
    return result;
}

static int run_request(struct request request, char **argv)
{
    hold_faults(true);
    struct case_context context = {.parent = parent_specs[request.audit_case->parent].make(),
                                   .argv = argv};
    request = case_after_fork(request);
    const struct audit_case *audit_case = request.audit_case;
    MPI_Comm_rank(context.parent, &context.rank);
    MPI_Comm_size(context.parent, &context.size);
    context.members = audit_case->traits & LEAVES_ALL_OUT
                          ? 0
                          : context.size - !!(audit_case->traits & LEAVES_ONE_OUT);
    context.reorders = audit_case->traits & REORDERS;
    int result = (audit_case->traits & REPEATS ? repeat : run_once)(audit_case, &context);
    if (request.retries && result != MPI_SUCCESS)
        retry(audit_case, &context);
    free_parent(audit_case->parent, &context.parent);
    return case_fails_itself(audit_case) ? MPI_SUCCESS : result;
}

/* Restricts Open MPI to local transports. The audit needs no network, and probing for one would
 * take most of each launch's time. */
static void prefer_this_machine(bool reaches_other_jobs)
{
    /* After a fault, the other job may be gone before the last message to it is written. */
    if (reaches_other_jobs)
        signal(SIGPIPE, SIG_IGN);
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

/* A singleton looks for its launcher on the PATH. */
static void prefer_launcher_beside(const char *library)
{
    const char *others = getenv("PATH");
    char *path;

    if (asprintf(&path, "%.*s../bin:%s", (int)(basename(library) - library), library,
                 others ? others : "") < 0)
        abort();
    setenv("PATH", path, 1);
    free(path);
}

static void start_mpi(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
}

static int run_spawned_child(bool stays_connected)
{
    MPI_Comm parent;

    prefer_this_machine(true);
    start_mpi();
    MPI_Comm_get_parent(&parent);
    if (stays_connected)
        stay_connected(parent);
    else
        MPI_Comm_disconnect(&parent);
    return MPI_Finalize();
}

/* The first case decides how MPI is started. Returns whether any has failed. */
static bool run_cases(int argc, char **argv)
{
    const struct audit_case *first = find_case(argv[2]).audit_case;
    bool has_failed = false;

    prefer_this_machine(first->traits & REACHES_OTHER_JOBS);
    if (parent_specs[first->parent].variable)
        setenv(parent_specs[first->parent].variable, parent_specs[first->parent].value, 0);
    if (first->traits & STARTS_MPI_ITSELF) {
        hold_faults(false);
        return first->run(&(struct case_context){.argv = argv}, &(MPI_Comm){MPI_COMM_NULL}) !=
               MPI_SUCCESS;
    }
    start_mpi();
    for (int index = 2; index < argc; index++)
        has_failed |= run_request(find_case(argv[index]), argv) != MPI_SUCCESS;
    MPI_Finalize();
    return has_failed;
}

__attribute__((visibility("default"))) int workload_main(void *mpi_library, int argc, char **argv)
{
    if (argc == 4 && strcmp(argv[2], "--list") == 0) {
        cases_print(mpi_library, strtol(argv[3], NULL, 10));
        return EXIT_SUCCESS;
    }
    if (argc == 6 && strcmp(argv[2], WORKLOAD_REPRODUCER_FLAG) == 0) {
        struct request request = find_case(argv[3]);
        print_reproducer_main(request.audit_case, request.retries, argv[4], argv[5]);
        return EXIT_SUCCESS;
    }
    keep_files_with_launcher();
    prefer_launcher_beside(argv[1]);
    if (strcmp(argv[2], SPAWNED_CHILD) == 0)
        return run_spawned_child(argc > 3);
    return run_cases(argc, argv) && !variable_value(VARIABLE_INJECT) ? WORKLOAD_UNAVAILABLE
                                                                     : EXIT_SUCCESS;
}
