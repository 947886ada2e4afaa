/* Symbols by which the shim recognises Open MPI's predefined objects and its libraries. */
#pragma once

#include "common/ledger_format.h"
#include "inject/sites.h"

/* Functions that every release calls from inside the library, and the site that each is hooked
 * for. Ends with a NULL name. */
static const struct site_function {
    const char *name;
    enum site site;
} site_functions[] = {
    {"ompi_comm_nextcid", SITE_NEXTCID},
    {"ompi_comm_nextcid_nb", SITE_NEXTCID},
    {"ompi_comm_activate", SITE_ACTIVATE},
    {"ompi_comm_activate_nb", SITE_ACTIVATE},
    {"mca_coll_base_comm_select", SITE_COLL_SELECT},
    {"ompi_comm_set", SITE_COMM_SET},
    {"ompi_comm_set_nb", SITE_COMM_SET},
    {"ompi_attr_copy_all", SITE_ATTR_COPY},
    {"ompi_comm_free", SITE_FREE},
    {"ompi_proc_lookup", SITE_PROC_RESOLVE},
    {"ompi_comm_request_get", SITE_COMM_REQUEST},
    {0},
};

/* Every MPI library exports this, and no profiling tool does. */
#define MPI_LIBRARY_SYMBOL "PMPI_Get_version"

#define FATAL_HANDLER_SYMBOL "ompi_mpi_errors_are_fatal"

/* Their error handlers get the errors of MPI_File_open and of MPI_Comm_join. */
#define NULL_FILE_SYMBOL "ompi_mpi_file_null"
#define SELF_COMMUNICATOR_SYMBOL "ompi_mpi_comm_self"

/* These list every object of a class, lost or not, so that Fortran can refer to it by a number. */
static const char *const fortran_table_symbols[] = {
    "ompi_datatype_f_to_c_table", "ompi_info_f_to_c_table", "ompi_op_f_to_c_table", NULL};
#define FORTRAN_TABLE_CLASS_SYMBOL "opal_pointer_array_t_class"

/* Reports call these objects by their names in MPI. Ends with a NULL symbol. */
static const struct predefined_name {
    const char *symbol;
    const char *in_mpi;
} predefined_names[] = {
    {"ompi_mpi_comm_world", "MPI_COMM_WORLD"},
    {"ompi_mpi_comm_self", "MPI_COMM_SELF"},
    {"ompi_mpi_comm_null", "MPI_COMM_NULL"},
    {"ompi_mpi_group_null", "MPI_GROUP_NULL"},
    {"ompi_mpi_group_empty", "MPI_GROUP_EMPTY"},
    {"ompi_mpi_errors_are_fatal", "MPI_ERRORS_ARE_FATAL"},
    {"ompi_mpi_errors_return", "MPI_ERRORS_RETURN"},
    {0},
};

/* Each of Open MPI's own libraries is the only one to define one of these functions. Their file
 * names would not do, since those change between releases. Ends with a NULL name. */
static const struct library_marker {
    const char *function;
    enum module_role role;
} library_markers[] = {
    {MPI_LIBRARY_SYMBOL, MODULE_MPI},
    {"ompi_mpi_init", MODULE_MPI},
    {"opal_class_initialize", MODULE_MPI},
    {"opal_init", MODULE_MPI},
    {"orte_init", MODULE_MPI},
    {"oshmem_shmem_init", MODULE_MPI},
    {"ompi_init_f", MODULE_BINDING},
    {"pmpi_init_f08_", MODULE_BINDING},
    {"_ZN3MPI20InitializeInterceptsEv", MODULE_BINDING},
    {"Java_mpi_Comm_dup", MODULE_BINDING},
    {0},
};

#define LAST_ERROR_CODE_SYMBOL "ompi_mpi_errcode_lastused"

/* Code that makes or frees Open MPI's objects itself uses symbols with this prefix. */
#define OBJECT_SYSTEM_PREFIX "opal_"

/* Open MPI loads a component from the file NAME.so, and takes its description from this variable.
 */
#define COMPONENT_SYMBOL_FORMAT "%.*s_component"
#define COMPONENT_FILE_PREFIX "mca_"
