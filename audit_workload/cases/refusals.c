#include "audit_workload/cases/refusals.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "common/workload.h"

enum {
    PREDEFINED_IDS = 3,
    HIGHEST_OB1_ID = UINT16_MAX,
    PML_WORDS = 64, /* every release's table of the PML has at least that many */
};

static uint32_t *highest_id;

/* The limit's offset differs between releases. In ob1 it stands just before the highest tag. */
void use_up_context_ids(void)
{
    uint32_t *pml = dlsym(RTLD_DEFAULT, "mca_pml");

    for (size_t index = 0; pml && !highest_id && index + 1 < PML_WORDS; index++) {
        if (pml[index] == HIGHEST_OB1_ID && pml[index + 1] == INT_MAX)
            highest_id = &pml[index];
    }
    if (!highest_id) {
        MPI_Finalize();
        exit(WORKLOAD_UNAVAILABLE);
    }
    *highest_id = PREDEFINED_IDS;
}

void restore_context_ids(void)
{
    *highest_id = HIGHEST_OB1_ID;
}

/* `refuses` is NULL or points at a flag. */
static int copy_unless(MPI_Comm communicator, int keyval, void *refuses, void *value, void *copy,
                       int *is_copied)
{
    (void)communicator;
    (void)keyval;
    *(void **)copy = value;
    *is_copied = 1;
    return refuses ? MPI_ERR_OTHER : MPI_SUCCESS;
}

static int delete_unless(MPI_Comm communicator, int keyval, void *value, void *refuses)
{
    bool *refuses_now = refuses;

    (void)communicator;
    (void)keyval;
    (void)value;
    if (!refuses_now || !*refuses_now)
        return MPI_SUCCESS;
    *refuses_now = false;
    return MPI_ERR_OTHER;
}

static void add_three_attributes(MPI_Comm communicator, MPI_Comm_copy_attr_function *copy,
                                 MPI_Comm_delete_attr_function *delete)
{
    static bool refuses;

    refuses = true;
    for (int index = 0; index < 3; index++) {
        int keyval;
        MPI_Comm_create_keyval(copy, delete, &keyval, index == 1 ? &refuses : NULL);
        MPI_Comm_set_attr(communicator, keyval, &refuses);
        MPI_Comm_free_keyval(&keyval);
    }
}

void refuse_copying(MPI_Comm communicator)
{
    add_three_attributes(communicator, copy_unless, MPI_COMM_NULL_DELETE_FN);
}

void refuse_deleting(MPI_Comm communicator)
{
    add_three_attributes(communicator, MPI_COMM_DUP_FN, delete_unless);
}
