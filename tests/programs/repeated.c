/* Correct programs that do one thing `amount` times, so that whatever Open MPI loses piles up. */
#include "support.h"

static void intercommunicators(void)
{
    for (long pass = 0; pass < amount; pass++) {
        MPI_Comm alone;
        MPI_Comm inter;
        MPI_Comm_dup(MPI_COMM_SELF, &alone);
        MPI_Intercomm_create(alone, 0, MPI_COMM_WORLD, 1 - rank, 0, &inter);
        MPI_Comm_free(&inter);
        MPI_Comm_free(&alone);
    }
}

/* The target unpacks a copy of the datatype for each. */
static void puts_of_columns(void)
{
    static double exposed[16];
    double column[4] = {0};
    MPI_Datatype strided;
    MPI_Win window;

    MPI_Type_vector(4, 1, 4, MPI_DOUBLE, &strided);
    MPI_Type_commit(&strided);
    MPI_Win_create(exposed, sizeof exposed, sizeof *exposed, MPI_INFO_NULL, MPI_COMM_WORLD,
                   &window);
    for (long pass = 0; pass < amount; pass++) {
        MPI_Win_fence(0, window);
        MPI_Put(column, 4, MPI_DOUBLE, (rank + 1) % size, 0, 1, strided, window);
        MPI_Win_fence(0, window);
    }
    MPI_Win_free(&window);
    MPI_Type_free(&strided);
}

/* Needs Open MPI 5. */
static void guided_splits(void)
{
    enum {
        HW_GUIDED = 13
    };

    for (long pass = 0; pass < amount; pass++) {
        MPI_Comm part;
        MPI_Info info;
        MPI_Info_create(&info);
        MPI_Info_set(info, "mpi_hw_resource_type", "mpi_shared_memory");
        MPI_Comm_split_type(MPI_COMM_WORLD, HW_GUIDED, 0, info, &part);
        MPI_Info_free(&info);
        MPI_Comm_free(&part);
    }
}

/* Open MPI keeps each of these datatypes in a table, and never frees it. */
static void fill_caches(void)
{
    for (int digits = 1; digits <= amount; digits++) {
        MPI_Datatype real;
        MPI_Type_create_f90_real(1, digits, &real);
    }
}

/* Not correct: what these handles hold outlives MPI_Finalize through the program's fault. */
static void forget_holders(void)
{
    for (long pass = 0; pass < amount; pass++) {
        MPI_Datatype pair;
        MPI_Datatype row;
        MPI_Comm labelled;
        MPI_Info info;
        int keyval;
        MPI_Type_contiguous(2, MPI_INT, &pair);
        MPI_Type_contiguous(3, pair, &row);
        MPI_Type_free(&pair);
        MPI_Info_create(&info);
        MPI_Info_set(info, "colour", "green");
        MPI_Comm_dup_with_info(MPI_COMM_WORLD, info, &labelled);
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &keyval, NULL);
        MPI_Comm_set_attr(labelled, keyval, NULL);
        MPI_Comm_free_keyval(&keyval);
    }
}

static int broadcast_in_callback(MPI_Comm old, int keyval, void *state, void *value, void *copy,
                                 int *is_copied)
{
    (void)keyval, (void)state, (void)value, (void)copy;
    *is_copied = 0;
    expect(MPI_Bcast(is_copied, 1, MPI_INT, 0, old) == MPI_SUCCESS, "the callback's broadcast");
    return MPI_SUCCESS;
}

/* Its own collectives and messages run inside a creation, and while one is under way. */
static void communicate_meanwhile(void)
{
    MPI_Request requests[2];
    MPI_Comm made;
    int keyval;
    int sum;

    MPI_Comm_create_keyval(broadcast_in_callback, MPI_COMM_NULL_DELETE_FN, &keyval, NULL);
    MPI_Comm_set_attr(MPI_COMM_WORLD, keyval, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    expect(MPI_Iallreduce(&size, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &requests[0]) ==
               MPI_SUCCESS,
           "the start of a sum");
    int error = MPI_Comm_idup(MPI_COMM_WORLD, &made, &requests[1]);
    expect(MPI_Wait(&requests[0], MPI_STATUS_IGNORE) == MPI_SUCCESS && sum == size * size,
           "the sum");
    expect(MPI_Barrier(MPI_COMM_WORLD) == MPI_SUCCESS, "the barrier");
    error = error ? error : MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    printf("the creation gave %d\n", error);
    if (!error)
        MPI_Comm_free(&made);
    MPI_Comm_delete_attr(MPI_COMM_WORLD, keyval);
    MPI_Comm_free_keyval(&keyval);
}

int main(int argc, char **argv)
{
    static const struct behaviour behaviours[] = {BEHAVIOUR(intercommunicators),
                                                  BEHAVIOUR(puts_of_columns),
                                                  BEHAVIOUR(guided_splits),
                                                  BEHAVIOUR(fill_caches),
                                                  BEHAVIOUR(forget_holders),
                                                  BEHAVIOUR(communicate_meanwhile),
                                                  {0}};

    return run_behaviour(argc, argv, behaviours, MPI_THREAD_SINGLE);
}
