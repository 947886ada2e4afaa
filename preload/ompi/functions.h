/* The signatures of Open MPI's internal functions that the shim hooks or calls. The hooks are in
 * preload/hooks/, and the compiler holds them to these declarations.
 *
 * An argument that the shim does not use is passed on as a word, whatever its type: a1, a2 and so
 * on. Their order differs between releases, but their number must not exceed the one given here.
 * Unlike the offsets in layout.c, none of this can be checked at start-up, so
 * tests/full/test_signatures.py compares it with Open MPI's source. */
#pragma once

#include "preload/base/state.h"
#include "preload/ompi/layout.h"

/* Agreeing on a context id, and making the communicator usable. The blocking forms call the _nb
 * forms, unless the compiler has inlined those. */
#define STEP_PARAMETERS void *a1, void *a2, void *a3, void *a4, void *a5, void *a6
#define STEP_ARGUMENTS a1, a2, a3, a4, a5, a6
int ompi_comm_nextcid(void *communicator, STEP_PARAMETERS);
int ompi_comm_nextcid_nb(void *communicator, STEP_PARAMETERS, void *request);
int ompi_comm_activate(void **communicator, STEP_PARAMETERS);
int ompi_comm_activate_nb(void **communicator, STEP_PARAMETERS, void *request);

/* Runs nextcid, the static ompi_comm_fill_rest, and activate. Nothing calls it from 5.0 on. */
int ompi_comm_enable(void *parent, void *communicator, void *a2, void *a3, void *a4);

/* Allocates a communicator and gives it its groups. Those are two of the last three arguments;
 * which two depends on the release. */
#define SET_PARAMETERS                                                                             \
    void *new_communicator, void *parent, void *a2, void *a3, void *a4, void *a5, void *a6,        \
        void *a7, void *a8, void *a9, void *a10
#define SET_ARGUMENTS new_communicator, parent, a2, a3, a4, a5, a6, a7, a8, a9, a10
#define SET_GROUP_CANDIDATES 3
#define SET_GROUPS ((void *const[SET_GROUP_CANDIDATES]){a8, a9, a10})
int ompi_comm_set(SET_PARAMETERS);
int ompi_comm_set_nb(SET_PARAMETERS, void **request);

int ompi_attr_copy_all(void *type, void *from, void *to, void *a3, void *a4);
int mca_coll_base_comm_select(void *communicator);
int ompi_comm_free(void **communicator);

/* Fills the PML's table of functions, early in MPI's start. */
int mca_pml_base_select(void *a0, void *a1);

/* Takes a request for a step of a creation from a free list. Returns NULL if that cannot grow. */
void *ompi_comm_request_get(void);
void ompi_comm_request_return(void *request);

/* The first finds a proc that exists; the second, which is not hooked, makes one if need be. */
void *ompi_proc_lookup(struct proc_name name);
void *ompi_proc_for_name(struct proc_name name);

/* Has the polling loop call the function in every round. It is not hooked. */
int opal_progress_register(int (*callback)(void));

/* One round of that loop. It is not hooked. */
void opal_progress(void);

/* MPI_Finalize calls it right before its barrier. */
int opal_progress_set_event_flag(int flag);

/* With these, MPI_Finalize takes leave of the launcher: the first up to 4.1, the others from 5.0.
 */
int orte_finalize(void);
int PMIx_Finalize(void *a0, void *a1);
int PMIx_Deregister_event_handler(size_t handler, void (*done)(int status, void *data), void *data);

/* These send a help message to the launcher: up to 4.1, and from 5.0. If the second fails, Open MPI
 * prints the message itself. */
int orte_show_help_norender(void *a0, void *a1, void *a2, void *a3);
int PMIx_Log_nb(void *a0, void *a1, void *a2, void *a3, void *a4, void *a5);

/* Begins the list of options of a request. The other functions of PMIx are in operations.h. */
void *PMIx_Info_list_start(void);

/* These make and remove the file behind a segment of shared memory. */
int opal_shmem_segment_create(void *segment, const char *path, size_t size);
int opal_shmem_unlink(void *segment);

/* Adds items to a free list. Taking and returning an item are inline. */
int opal_free_list_grow_st(void *list, void *a1, void *a2);

/* Every class passes through it before its first use. */
void opal_class_initialize(struct opal_class *class);

/* The ways in which an error leaves an MPI call other than by returning. */
int ompi_errhandler_invoke(void *handler, void *object, void *type, int error,
                           const char *function);
int ompi_mpi_abort(void *communicator, int error);

/* The Fortran and C++ bindings call these directly, and not through PMPI. Each of the keyval
 * functions has seven arguments: the first is the type of object, and the fourth gets the keyval.
 */
void *ompi_errhandler_create(void *owner_type, void *function, void *language, void *a3);
#define KEYVAL_FUNCTIONS(X)                                                                        \
    X(ompi_attr_create_keyval) X(ompi_attr_create_keyval_fint) X(ompi_attr_create_keyval_aint)
