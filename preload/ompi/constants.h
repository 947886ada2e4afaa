/* The values from Open MPI's mpi.h that the shim needs. They are the same from 3.1 to main. */
#pragma once

#include "inject/calls.h"
#include "inject/count_of.h"

enum {
    MPI_IDENT = 0,
    MPI_SIMILAR = 2,
    MPI_UNEQUAL = 3,
    OMPI_IN_PLACE = 1, /* MPI_IN_PLACE, as an address */
    MPI_PROC_NULL = -2,
    MPI_UNDEFINED = -32766,
    MPI_ERR_UNSUPPORTED_OPERATION = 52,
    MPI_COMBINER_NAMED = 0,
    MPI_COMBINER_F90_REAL = 14, /* MPI_COMBINER_F90_COMPLEX is between these two */
    MPI_COMBINER_F90_INTEGER = 16,
};

/* The name of a result of MPI_Group_compare. */
static inline const char *comparison_name(unsigned result)
{
    static const char *const names[] = {"MPI_IDENT", "MPI_CONGRUENT", "MPI_SIMILAR", "MPI_UNEQUAL"};

    return names[result % COUNT_OF(names)];
}

/* The ompi_errhandler_type_t of an object that has an error handler; 0 for any other class. */
static inline unsigned errhandler_type_for(enum object_class class)
{
    static const unsigned types[CLASS_COUNT] = {
        [CLASS_COMMUNICATOR] = 1, [CLASS_WINDOW] = 2, [CLASS_FILE] = 3, [CLASS_SESSION] = 4};

    return types[class];
}

/* The MPI function that makes an error handler of this ompi_errhandler_type_t. */
static inline enum call_id errhandler_constructor(unsigned type)
{
    static const enum call_id calls[] = {
        CALL_MPI_Comm_create_errhandler, CALL_MPI_Comm_create_errhandler,
        CALL_MPI_Win_create_errhandler, CALL_MPI_File_create_errhandler,
        CALL_MPI_Session_create_errhandler};

    return calls[type % COUNT_OF(calls)];
}

/* The MPI function that makes a keyval of this ompi_attribute_type_t. */
static inline enum call_id keyval_constructor(unsigned type)
{
    static const enum call_id calls[] = {CALL_MPI_Keyval_create, CALL_MPI_Comm_create_keyval,
                                         CALL_MPI_Type_create_keyval, CALL_MPI_Win_create_keyval};

    return calls[type % COUNT_OF(calls)];
}
