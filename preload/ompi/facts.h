/* What the code outside the shim knows about Open MPI's insides: the judge, the readers, the
 * reports and the rule grammar. Any layer may include this file, which includes none of ours. */
#pragma once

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

/* MPI_Get_library_version gives this, and then the release. */
#define OMPI_VERSION_PREFIX "Open MPI v"

/* Defined by the library that has Open MPI's core: libmpi, or libopen_mpi on main. */
#define OMPI_CORE_SYMBOL "ompi_mpi_init"

/* Every library that implements the MPI functions uses it. */
#define OMPI_INTERFACE_SYMBOL "ompi_mpi_comm_null"

/* The function behind the `proc_resolve` site. */
#define OMPI_PROC_LOOKUP "ompi_proc_lookup"

/* Calls the error handler. A fatal handler ends the job from there, without tidying up. */
#define OMPI_ERROR_HANDLER_FUNCTION "ompi_errhandler_invoke"

/* The polling loop, in which a rank spends its time while it waits. */
#define OMPI_PROGRESS_FUNCTION "opal_progress"

/* The inline functions through which every object is made, retained, released and destroyed. */
static inline bool ompi_is_object_system(const char *function)
{
    static const char *const prefixes[] = {"opal_obj_", "opal_thread_", "opal_atomic_", NULL};

    for (const char *const *prefix = prefixes; function && *prefix; prefix++) {
        if (strncmp(function, *prefix, strlen(*prefix)) == 0)
            return true;
    }
    return false;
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
