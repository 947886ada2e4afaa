/* What the code outside the shim knows about Open MPI's insides: the judge, the readers, the
 * reports and the rule grammar. Any layer may include this file, which includes none of ours. */
#pragma once

#include <fnmatch.h>
#include <stdbool.h>
#include <string.h>

/* The names of Open MPI's error codes from -1 downwards. They are the same in every release. */
static const char *const ompi_error_names[] = {
    "error",           "out_of_resource", "temp_out_of_resource",
    "resource_busy",   "bad_param",       "fatal",
    "not_implemented", "not_supported",   "interrupted",
    "would_block",     "in_errno",        "unreach",
    "not_found",       "exists",          "timeout",
};

#define OMPI_OUT_OF_RESOURCE (-2)
#define OMPI_NOT_SUPPORTED (-8)

/* MPI_Get_library_version gives this, and then the release. */
#define OMPI_VERSION_PREFIX "Open MPI v"

/* The start of the file name of the library with the MPI functions. */
#define OMPI_LIBRARY_PREFIX "libmpi."

/* Defined by the library that has Open MPI's core: libmpi, or libopen_mpi on main. */
#define OMPI_CORE_SYMBOL "ompi_mpi_init"

/* Every library that implements the MPI functions uses it. */
#define OMPI_INTERFACE_SYMBOL "ompi_mpi_comm_null"

/* The newest release with whose source preload/ompi/functions.h has been compared. */
enum {
    OMPI_NEWEST_MAJOR = 6,
    OMPI_NEWEST_MINOR = 1,
};

/* Calls the error handler. A fatal handler ends the job from there, without tidying up. */
#define OMPI_ERROR_HANDLER_FUNCTION "ompi_errhandler_invoke"

/* The variables that make the launcher start each rank through another program: up to 4.1, and
 * from 5.0. */
#define OMPI_FORK_AGENT_VARIABLES                                                                  \
    {                                                                                              \
        "OMPI_MCA_orte_fork_agent", "PRTE_MCA_odls_base_exec_agent"                                \
    }

/* Where mpirun's --path option leaves its folders for the ranks. */
#define OMPI_EXEC_PATH_VARIABLE "OMPI_exec_path"

/* Whether the file is a rank's segment of the shared-memory transport: vader, or sm from 5.0. */
static inline bool ompi_is_message_segment(const char *path)
{
    return strstr(path, "/vader_segment.") || strstr(path, "/sm_segment.");
}

/* Defined by the libraries that copy straight from another rank's memory: up to 4.1, and from 5.0.
 */
#define OMPI_SINGLE_COPY_COMPONENTS                                                                \
    {                                                                                              \
        "mca_btl_vader_component", "mca_smsc_cma_component"                                        \
    }

/* Whether the file is part of PMIx's store, in which the launcher keeps facts about the job. */
static inline bool ompi_is_launcher_store(const char *path)
{
    return strstr(path, "/pmix_dstor") || strstr(path, "/pmix-gds-shmem");
}

/* han asks it whether a communicator spans several hosts. */
#define OMPI_REMOTE_PEERS_FUNCTION "ompi_group_have_remote_peers"

/* The polling loop, in which a rank spends its time while it waits. */
#define OMPI_PROGRESS_FUNCTION "opal_progress"
#define OMPI_WAIT_PREFIX "ompi_request_default_wait"

/* The lists of functions below state conventions of Open MPI's source: who owns what a function
 * makes, and who is responsible for its result. A running job does not show those.
 *
 * Whether the function's name matches one of the globs, which end with NULL. */
static inline bool ompi_function_is_among(const char *function, const char *const *globs)
{
    for (; function && *globs; globs++) {
        if (fnmatch(*globs, function, 0) == 0)
            return true;
    }
    return false;
}

/* The inline functions through which every object is made, retained, released and destroyed. */
static inline bool ompi_is_object_system(const char *function)
{
    return ompi_function_is_among(
        function, (const char *[]){"opal_obj_*", "opal_thread_*", "opal_atomic_*", NULL});
}

/* The C++ bindings are inline functions in headers, and so are compiled into the program. */
static inline bool ompi_is_cxx_binding(const char *file)
{
    return file && strstr(file, "/ompi/mpi/cxx/");
}

/* The end of a path that is within Open MPI's repository, wherever that was built; or NULL. */
static inline const char *ompi_repository_path(const char *file)
{
    const char *last = NULL;

    for (const char *slash = file; (slash = strchr(slash, '/')); slash++) {
        if (strncmp(slash, "/ompi/", 6) == 0 || strncmp(slash, "/opal/", 6) == 0)
            last = slash + 1;
    }
    return last;
}

/* What a failed request reports in 4.1, whichever error it met. */
#define OMPI_MPI_ERR_INTERN 17

/* What a request reports when a peer has died, with fault tolerance. */
#define OMPI_MPI_ERR_PROC_FAILED 75
#define OMPI_MPI_ERR_REVOKED 77

/* The name of an error class, without "MPI_ERR_"; or NULL. The numbers are the same in every
 * release. */
static inline const char *ompi_error_class_name(int error)
{
    /* clang-format off */
    static const char *const names[] = {
        [1] =
        "BUFFER", "COUNT", "TYPE", "TAG", "COMM", "RANK", "REQUEST", "ROOT", "GROUP", "OP",
        "TOPOLOGY", "DIMS", "ARG", "UNKNOWN", "TRUNCATE", "OTHER", "INTERN", "IN_STATUS", "PENDING",
        "ACCESS", "AMODE", "ASSERT", "BAD_FILE", "BASE", "CONVERSION", "DISP", "DUP_DATAREP",
        "FILE_EXISTS", "FILE_IN_USE", "FILE", "INFO_KEY", "INFO_NOKEY", "INFO_VALUE", "INFO", "IO",
        "KEYVAL", "LOCKTYPE", "NAME", "NO_MEM", "NOT_SAME", "NO_SPACE", "NO_SUCH_FILE", "PORT",
        "QUOTA", "READ_ONLY", "RMA_CONFLICT", "RMA_SYNC", "SERVICE", "SIZE", "SPAWN",
        "UNSUPPORTED_DATAREP", "UNSUPPORTED_OPERATION", "WIN",
        [68] = "RMA_RANGE", "RMA_ATTACH", "RMA_FLAVOR", "RMA_SHARED",
        [74] = "PROC_ABORTED", "PROC_FAILED", "PROC_FAILED_PENDING", "REVOKED", "SESSION",
        "VALUE_TOO_LARGE"};
    /* clang-format on */

    return (size_t)error < sizeof names / sizeof *names ? names[error] : NULL;
}

/* The one function that frees a communicator together with its local communicator. */
#define OMPI_COMMUNICATOR_FREE "ompi_comm_free"

/* Reports use MPI's word for a class where it has one, and otherwise the descriptor's name. */
static inline const char *ompi_class_in_reports(const char *descriptor_name)
{
    static const char *const words[][2] = {
        {"ompi_datatype_t", "datatype"}, {"ompi_info_t", "info"},
        {"opal_info_t", "info"},         {"ompi_op_t", "operation"},
        {"ompi_request_t", "request"},   {"ompi_attribute_keyval_t", "keyval"}};

    for (size_t index = 0; index < sizeof words / sizeof *words; index++) {
        if (strcmp(descriptor_name, words[index][0]) == 0)
            return words[index][1];
    }
    return descriptor_name;
}

/* Functions that make an object of the class for their caller, who then has to free it. The class
 * of a plain block is NULL. */
static inline bool ompi_makes_for_caller(const char *function, const char *class)
{
    static const struct {
        const char *class;
        const char *globs[4];
    } constructors[] = {
        {"communicator", {"ompi_comm_set*", "ompi_comm_allocate"}},
        {"group", {"ompi_group_*"}},
        {"topology", {"mca_topo_*_query", "*mca_topo_base_*select*", "mca_topo_base_*_allocate"}},
        {"errhandler", {"ompi_errhandler_create"}},
        {"datatype", {"*datatype_*"}},
    };

    for (size_t index = 0; class && index < sizeof constructors / sizeof *constructors; index++) {
        if (strcmp(class, constructors[index].class) == 0)
            return ompi_function_is_among(function, constructors[index].globs);
    }
    return ompi_function_is_among(function,
                                  (const char *[]){"opal_*", "mca_base_*", "*_alloc", "*_query",
                                                   "query*", "ompi_attr_hash_init", NULL});
}

/* Functions that make what a communicator's destructor leaves for ompi_comm_free to free. */
static inline bool ompi_makes_parts(const char *function)
{
    return ompi_function_is_among(function, (const char *[]){"ompi_attr_*", NULL});
}

/* The classes in which attributes are kept, by the names of their descriptors. */
static inline bool ompi_is_attribute_storage(const char *class)
{
    return ompi_function_is_among(
        class, (const char *[]){"*attribute_*value_t", "opal_hash_table_t", NULL});
}

/* Functions in which a collective component makes communicators of its own. If that fails, another
 * component does the collective. */
static inline bool ompi_may_fall_back(const char *function)
{
    return ompi_function_is_among(function, (const char *[]){"mca_coll_*_comm_create*", NULL});
}

/* Functions that look for a better order of the ranks, and keep the old one if they get an error.
 */
static inline bool ompi_falls_back_on_error(const char *function)
{
    return ompi_function_is_among(function,
                                  (const char *[]){"mca_topo_treematch_dist_graph_create", NULL});
}

/* How Open MPI's source gives up a reference. It is a macro, and so is on no stack. */
#define OMPI_RELEASE_MACRO "OBJ_RELEASE"

/* Functions that free what they are given. If that was wrong, the mistake is their caller's. */
static inline bool ompi_frees_for_caller(const char *function)
{
    return ompi_is_object_system(function) ||
           ompi_function_is_among(
               function, (const char *[]){OMPI_COMMUNICATOR_FREE, "ompi_group_free", NULL});
}

/* The inline function through which Open MPI frees its own requests. */
static inline bool ompi_is_request_helper(const char *function)
{
    return function && strcmp(function, "ompi_request_free") == 0;
}

/* Functions that wait for requests. What happens meanwhile is the doing of some callback. */
static inline bool ompi_waits_for_requests(const char *function)
{
    return ompi_function_is_among(function,
                                  (const char *[]){"opal_progress", "ompi_request_*wait*",
                                                   "ompi_request_*test*", "ompi_sync_*", NULL});
}

/* Functions that communicate or wait. If they never return, the mistake is their caller's. */
static inline bool ompi_waits_for_caller(const char *function)
{
    return ompi_function_is_among(
        function,
        (const char *[]){"opal_*", "ompi_request_*", "ompi_sync_*", "ompi_coll_*", "mca_coll_*",
                         "mca_pml_*", "mca_btl_*", "ompi_comm_nextcid*", "ompi_comm_activate*",
                         "ompi_comm_split*", "ompi_comm_dup*", NULL});
}

/* MPI functions that do all their work through the same calls, and are slow to test. */
static inline bool ompi_shares_its_body(const char *function)
{
    return ompi_function_is_among(function, (const char *[]){"MPI_Comm_spawn*", NULL});
}

/* The code that makes and frees communicators, groups, topologies and procs, as opposed to the
 * components and containers that it uses. A few functions are left out, because a failure there
 * leaves an operation in flight, and a race decides what follows. */
static inline bool ompi_is_life_cycle_code(const char *function)
{
    static const char *const racing[] = {"ompi_comm_request_*", "ompi_dpm_dyn_finalize", NULL};
    static const char *const own[] = {"ompi_comm_*",  "ompi_intercomm_*", "mca_comm_*",
                                      "ompi_group_*", "*mca_topo_base_*", "mca_topo_basic_*",
                                      "ompi_dpm_*",   "disconnect_init",  "ompi_proc_*",
                                      "*MPI_*",       "*MPIX_*",          NULL};

    return ompi_function_is_among(function, own) && !ompi_function_is_among(function, racing);
}

/* Functions that only allocate what their caller asks for, and pass a failure on. */
static inline bool ompi_allocates_for_caller(const char *function)
{
    return ompi_function_is_among(function,
                                  (const char *[]){"opal_obj_new*", "opal_*asprintf", NULL});
}

/* Functions that allocate, or not, as messages happen to arrive. */
static inline bool ompi_allocates_by_timing(const char *function)
{
    return ompi_function_is_among(function,
                                  (const char *[]){OMPI_PROGRESS_FUNCTION, "opal_free_list_*",
                                                   "mca_pml_*", "mca_bml_*", "mca_btl_*", NULL});
}

/* Under these, memory is allocated for whichever message arrives before its receive is posted. */
static inline bool ompi_takes_in_messages(const char *function)
{
    return ompi_function_is_among(function, (const char *[]){"mca_pml_*_recv_frag_*", NULL});
}

/* Functions that call the program back: for an attribute, an error, a request or a reduction. */
static inline bool ompi_runs_callbacks(const char *function)
{
    return ompi_function_is_among(
        function, (const char *[]){"ompi_attr_*", "ompi_errhandler_*", "ompi_grequest_*",
                                   "ompi_op_*", "mca_coll_*reduce*", "ompi_coll_*reduce*", NULL});
}

/* It runs a thread for Open MPI, on whose stack there is no frame of Open MPI's. */
#define OMPI_PMIX_LIBRARY "libpmix"

/* Functions that retain what they are told to. If that was wrong, the mistake is their caller's. */
static inline bool ompi_retains_for_caller(const char *function)
{
    return ompi_function_is_among(function,
                                  (const char *[]){"ompi_group_increment_proc_count", NULL});
}

/* From 6.0, the build makes each MPI function's file from a template, with no #line. So
 * cart_create_ompi_generated.c stands for cart_create.c.in. The first group is their common part.
 */
#define OMPI_GENERATED_BINDING "^(.*ompi/mpi/c/\\w+?)(_ompi|_abi)?_generated\\.c$"
#define OMPI_TEMPLATE_SUFFIX ".c.in"

/* Up to 4.1, the build compiles each MPI function's file through a link of this name, which is not
 * in the repository: profile/pcomm_dup.c stands for comm_dup.c. */
#define OMPI_PROFILE_LINK "/ompi/mpi/c/profile/p"
#define OMPI_PROFILE_TARGET "/ompi/mpi/c/"
