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

/* Its error handler gets the errors of MPI_File_open. */
#define NULL_FILE_SYMBOL "ompi_mpi_file_null"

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

/* A library's role follows from the symbols that it defines or uses, because the libraries' own
 * names change between releases. Each pattern is searched for in the table of dynamic symbol names,
 * where a NUL stands before and after every name. The first match decides. Ends with a NULL. */
static const struct role_pattern {
    const char *bytes;
    size_t size;
    enum module_role role;
} role_patterns[] = {
#define PATTERN(bytes, role)                                                                       \
    {                                                                                              \
        bytes, sizeof(bytes) - 1, role                                                             \
    }
    PATTERN("mpi_init_f\0", MODULE_BINDING),
    PATTERN("_ZN3MPI20InitializeInterceptsEv\0", MODULE_BINDING),
    PATTERN("Java_mpi_Comm_dup\0", MODULE_BINDING),
    PATTERN("\0opal_", MODULE_MPI),
    PATTERN("\0mca_", MODULE_MPI),
#undef PATTERN
    {0},
};
