/* Each behaviour forgets one thing, on the line that is marked with its name. */
#include <unistd.h>

#include "support.h"

static void communicator(void)
{
    MPI_Comm freed;
    MPI_Comm forgotten;

    MPI_Comm_dup(MPI_COMM_WORLD, &freed);
    MPI_Comm_dup(MPI_COMM_WORLD, &forgotten); /* mark: communicator */
    MPI_Comm_set_name(forgotten, getenv("NAME") ? getenv("NAME") : "solver");
    use(forgotten);
    MPI_Comm_free(&freed);
}

static void cart(void)
{
    MPI_Comm forgotten;

    MPI_Cart_create(MPI_COMM_WORLD, 1, &size, (int[]){0}, 0, &forgotten); /* mark: cart */
}

static void group(void)
{
    MPI_Group world;
    MPI_Group forgotten;

    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, (int[]){0}, &forgotten); /* mark: group */
    MPI_Group_free(&world);
}

static void group_handle(void)
{
    MPI_Group first;
    MPI_Group forgotten;

    MPI_Comm_group(MPI_COMM_WORLD, &first);
    MPI_Comm_group(MPI_COMM_WORLD, &forgotten); /* mark: group_handle */
    MPI_Group_free(&first);
}

static void window(void)
{
    MPI_Win forgotten;
    int *memory;

    MPI_Win_allocate(4, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &forgotten); /* mark: window */
}

static void file(void)
{
    int mode = MPI_MODE_CREATE | MPI_MODE_RDWR;
    MPI_File forgotten;

    MPI_File_open(MPI_COMM_WORLD, "data.bin", mode, MPI_INFO_NULL, &forgotten); /* mark: file */
}

static void info(void)
{
    MPI_Info forgotten;

    MPI_Info_create(&forgotten); /* mark: info */
}

static void datatype(void)
{
    MPI_Datatype forgotten;

    MPI_Type_contiguous(2, MPI_INT, &forgotten); /* mark: datatype */
}

static void combine(void *in, void *out, int *count, MPI_Datatype *type)
{
    (void)type;
    memcpy(out, in, (size_t)*count);
}

static void operation(void)
{
    MPI_Op forgotten;

    MPI_Op_create(combine, 1, &forgotten); /* mark: operation */
}

static void keyval(void)
{
    MPI_Comm_delete_attr_function *no_deletion = MPI_COMM_NULL_DELETE_FN;
    int forgotten;

    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, no_deletion, &forgotten, NULL); /* mark: keyval */
}

static void ignore_error(MPI_Comm *failed, int *error, ...)
{
    (void)failed;
    (void)error;
}

static void errhandler(void)
{
    MPI_Errhandler forgotten;

    MPI_Comm_create_errhandler(ignore_error, &forgotten); /* mark: errhandler */
}

/* The request keeps the freed communicator alive, which is not a second leak. */
static void request(void)
{
    MPI_Comm freed;
    MPI_Request forgotten;

    MPI_Comm_dup(MPI_COMM_WORLD, &freed);
    MPI_Send_init(&rank, 1, MPI_INT, 0, 0, freed, &forgotten); /* mark: request */
    MPI_Comm_free(&freed);
}

/* Open MPI gives the same handle for all of these. */
#define SEND(request) MPI_Isend(&rank, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_SELF, request)

static void shared_request(void)
{
    MPI_Request sent[3];

    SEND(&sent[0]); /* mark: send_0 */
    SEND(&sent[1]); /* mark: send_1 */
    SEND(&sent[2]); /* mark: send_2 */
    for (int index = 0; index < 3; index++) {
        if (index != amount)
            MPI_Wait(&sent[index], MPI_STATUS_IGNORE);
    }
}

static void overwritten_request(void)
{
    MPI_Request sent;

    SEND(&sent); /* mark: overwritten_request */
    SEND(&sent);
    MPI_Wait(&sent, MPI_STATUS_IGNORE);
}

static void request_before_a_copy(void)
{
    MPI_Request sent[3];

    SEND(&sent[0]);
    SEND(&sent[1]); /* mark: request_before_a_copy */
    MPI_Wait(&sent[0], MPI_STATUS_IGNORE);
    SEND(&sent[2]);
    MPI_Request copy = sent[2];
    MPI_Wait(&copy, MPI_STATUS_IGNORE);
}

static void many_requests(void)
{
    MPI_Request made;

    for (long index = 0; index < 3 * amount; index++) {
        MPI_Recv_init(&rank, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &made);
        if (index % 3)
            MPI_Request_free(&made);
    }
}

static void two_lines(void)
{
    MPI_Comm first;
    MPI_Comm second;

    MPI_Comm_dup(MPI_COMM_WORLD, &first);  /* mark: two_lines */
    MPI_Comm_dup(MPI_COMM_WORLD, &second); /* mark: second_line */
}

static void growing(void)
{
    MPI_Comm made;

    for (int kept = 0; kept < 60; kept++)
        MPI_Comm_dup(MPI_COMM_WORLD, &made); /* mark: kept */
    for (long step = 0; step < amount; step++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &made);
        MPI_Comm_free(&made);
        MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &made); /* mark: growing */
    }
}

static void growing_then_stuck(void)
{
    growing();
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        fclose(fopen("stuck", "we"));
    sleep(60);
}

static void double_free(void)
{
    MPI_Group world;
    MPI_Group first;

    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, (int[]){0}, &first); /* mark: born */
    MPI_Group copy = first;
    MPI_Group_free(&first); /* mark: died */
    MPI_Group_free(&copy);  /* mark: double_free */
    MPI_Group_free(&world);
}

static void freed_twice_while_held(void)
{
    MPI_Comm made;
    MPI_Group handle;

    MPI_Comm_dup(MPI_COMM_WORLD, &made);
    MPI_Comm_group(made, &handle);
    MPI_Group copy = handle;
    MPI_Group_free(&handle);
    MPI_Group_free(&copy); /* mark: freed_twice_while_held */
    MPI_Comm_free(&made);
}

int main(int argc, char **argv)
{
    static const struct behaviour behaviours[] = {BEHAVIOUR(communicator),
                                                  BEHAVIOUR(cart),
                                                  BEHAVIOUR(group),
                                                  BEHAVIOUR(group_handle),
                                                  BEHAVIOUR(window),
                                                  BEHAVIOUR(file),
                                                  BEHAVIOUR(info),
                                                  BEHAVIOUR(datatype),
                                                  BEHAVIOUR(operation),
                                                  BEHAVIOUR(keyval),
                                                  BEHAVIOUR(errhandler),
                                                  BEHAVIOUR(request),
                                                  BEHAVIOUR(shared_request),
                                                  BEHAVIOUR(overwritten_request),
                                                  BEHAVIOUR(request_before_a_copy),
                                                  BEHAVIOUR(many_requests),
                                                  BEHAVIOUR(two_lines),
                                                  BEHAVIOUR(growing),
                                                  BEHAVIOUR(growing_then_stuck),
                                                  BEHAVIOUR(double_free),
                                                  BEHAVIOUR(freed_twice_while_held),
                                                  {0}};

    return run_behaviour(argc, argv, behaviours, MPI_THREAD_SINGLE);
}
