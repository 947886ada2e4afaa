/* Correct uses of MPI that an accounting could easily take for leaks. */
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

static void constructors(void)
{
    MPI_Comm made[7];
    MPI_Request request;

    MPI_Comm_dup(MPI_COMM_WORLD, &made[0]);
    MPI_Comm_split(made[0], rank == 1 ? MPI_UNDEFINED : rank % 2, 0, &made[1]);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, -rank, MPI_INFO_NULL, &made[2]);
    MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){size, 1}, (int[]){1, 0}, 0, &made[3]);
    MPI_Cart_sub(made[3], (int[]){1, 0}, &made[4]);
    MPI_Comm_dup(made[3], &made[5]);
    MPI_Comm_idup(MPI_COMM_WORLD, &made[6], &request);
    for (int done = 0; !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    for (int index = 0; index < 7; index++) {
        if (made[index] == MPI_COMM_NULL)
            continue;
        use(made[index]);
        MPI_Comm_free(&made[index]);
    }
}

static void groups(void)
{
    MPI_Group world;
    MPI_Group again;
    MPI_Group first;
    MPI_Group empty;
    MPI_Comm communicator;

    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Comm_group(MPI_COMM_WORLD, &again);
    MPI_Group_incl(world, 1, (int[]){0}, &first);
    MPI_Group_difference(first, world, &empty);
    MPI_Comm_create(MPI_COMM_WORLD, first, &communicator);
    MPI_Group_free(&world);
    MPI_Group_free(&first);
    MPI_Group_free(&again);
    if (communicator != MPI_COMM_NULL) {
        MPI_Comm_group(communicator, &first);
        MPI_Comm_free(&communicator);
        MPI_Group_free(&first);
    }
}

static void intercommunicators(void)
{
    MPI_Comm low_id;
    MPI_Comm half;
    MPI_Comm inter;
    MPI_Comm merged;

    if (size < 2)
        return;
    /* With a context id below its parent's, an intercommunicator gets a further reference. */
    MPI_Comm_dup(MPI_COMM_WORLD, &low_id);
    MPI_Comm_dup(MPI_COMM_WORLD, &merged);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &half);
    MPI_Comm_free(&low_id);
    MPI_Comm_free(&merged);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank % 2, 0, &inter);
    MPI_Intercomm_merge(inter, rank % 2, &merged);
    use(merged);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
    MPI_Comm_free(&merged);
}

static void pending_requests(void)
{
    MPI_Comm communicator;
    MPI_Comm other;
    MPI_Request requests[3];
    int received[2];

    MPI_Comm_dup(MPI_COMM_WORLD, &communicator);
    MPI_Irecv(&received[0], 1, MPI_INT, rank, 0, communicator, &requests[0]);
    MPI_Irecv(&received[1], 1, MPI_INT, rank, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Send_init(&rank, 1, MPI_INT, rank, 0, communicator, &requests[2]);
    MPI_Iprobe(MPI_ANY_SOURCE, 0, communicator, &received[0], MPI_STATUS_IGNORE);
    MPI_Comm_dup(communicator, &other);
    MPI_Start(&requests[2]);
    MPI_Comm_free(&communicator);
    MPI_Comm_free(&other);
    MPI_Send(&rank, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[2]);
    expect(received[0] == rank && received[1] == rank, "the messages");
}

/* More than the shim has places for. The sends share one handle, and all are copied before use. */
static void many_requests(void)
{
    enum {
        PAIRS = 1000
    };
    static MPI_Request requests[2 * PAIRS];
    static int received[PAIRS];
    MPI_Request made;

    for (int pair = 0; pair < PAIRS; pair++) {
        MPI_Irecv(&received[pair], 1, MPI_INT, 0, 0, MPI_COMM_SELF, &made);
        requests[pair] = made;
        MPI_Isend(&pair, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_SELF, &made);
        requests[PAIRS + pair] = made;
        MPI_Send(&pair, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
    }
    MPI_Waitall(2 * PAIRS, requests, MPI_STATUSES_IGNORE);
    expect(received[PAIRS - 1] == PAIRS - 1, "the last message");
}

static int free_attached(MPI_Comm communicator, int keyval, void *attached, void *state)
{
    (void)communicator;
    (void)keyval;
    (void)state;
    return MPI_Comm_free(attached);
}

static void attach_copy(MPI_Comm owner, MPI_Comm *attached)
{
    int keyval;

    MPI_Comm_dup(MPI_COMM_WORLD, attached);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_attached, &keyval, NULL);
    MPI_Comm_set_attr(owner, keyval, attached);
    MPI_Comm_free_keyval(&keyval);
}

static void delete_callbacks(void)
{
    static MPI_Comm attached[2];
    MPI_Comm owner;

    attach_copy(MPI_COMM_SELF, &attached[0]);
    MPI_Comm_dup(MPI_COMM_WORLD, &owner);
    attach_copy(owner, &attached[1]);
    MPI_Comm_free(&owner);
}

/* Open MPI 5 never runs these. */
static void world_callback(void)
{
    static MPI_Comm attached;

    attach_copy(MPI_COMM_WORLD, &attached);
}

static void ignore_error(MPI_Comm *communicator, int *error, ...)
{
    (void)communicator;
    (void)error;
}

static void error_handlers(void)
{
    MPI_Errhandler before;
    MPI_Errhandler own;
    MPI_Comm communicator;

    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &before);
    MPI_Comm_create_errhandler(ignore_error, &own);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, own);
    MPI_Errhandler_free(&own);
    expect(MPI_Comm_split(MPI_COMM_WORLD, -7, 0, &communicator) != MPI_SUCCESS, "a bad colour");
    MPI_Comm_dup(MPI_COMM_WORLD, &communicator);
    MPI_Comm_set_errhandler(communicator, before);
    MPI_Errhandler_free(&before);
    MPI_Comm_free(&communicator);
}

static void windows(void)
{
    MPI_Comm communicator;
    MPI_Win window;
    MPI_Group group;
    MPI_Group other;
    int *memory;

    MPI_Comm_dup(MPI_COMM_WORLD, &communicator);
    MPI_Win_allocate(sizeof *memory, 1, MPI_INFO_NULL, communicator, &memory, &window);
    MPI_Comm_free(&communicator);
    MPI_Win_get_group(window, &group);
    MPI_Win_post(group, 0, window);
    MPI_Win_start(group, 0, window);
    MPI_Group_union(group, group, &other);
    MPI_Group_free(&group);
    MPI_Group_free(&other);
    MPI_Win_complete(window);
    MPI_Win_wait(window);
    MPI_Win_free(&window);
}

static void files(void)
{
    char representation[MPI_MAX_DATAREP_STRING];
    MPI_Datatype pair;
    MPI_Datatype types[2];
    MPI_Offset displacement;
    MPI_File file;
    MPI_Info info;
    MPI_Request request;

    MPI_File_open(MPI_COMM_WORLD, "data.bin",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    MPI_File_set_view(file, 0, MPI_INT, pair, "native", MPI_INFO_NULL);
    MPI_Type_free(&pair);
    MPI_File_write_at_all(file, rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at(file, rank, &rank, 1, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_get_view(file, &displacement, &types[0], &types[1], representation);
    MPI_Type_free(&types[1]);
    MPI_File_get_info(file, &info);
    MPI_Info_free(&info);
    MPI_File_close(&file);
}

static void datatypes(void)
{
    MPI_Datatype inner;
    MPI_Datatype outer;
    MPI_Datatype parts[2];
    MPI_Aint addresses[2];
    int integers[3];

    MPI_Type_vector(2, 1, 2, MPI_INT, &inner);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 16}, (MPI_Datatype[]){inner, MPI_INT},
                           &outer);
    MPI_Type_get_contents(outer, 3, 2, 2, integers, addresses, parts);
    MPI_Type_free(&inner);
    MPI_Type_free(&outer);
    MPI_Type_free(&parts[0]);
    MPI_Type_create_f90_real(6, 30, &inner);
    MPI_Type_contiguous(2, inner, &outer);
    MPI_Type_get_contents(outer, 1, 0, 1, integers, addresses, parts);
    MPI_Type_free(&outer);
}

static void forks(void)
{
    MPI_Comm communicator;
    int status;

    MPI_Comm_dup(MPI_COMM_WORLD, &communicator);
    if (fork() == 0)
        exit(5);
    wait(&status);
    expect(WEXITSTATUS(status) == 5, "the child's status");
    MPI_Comm_free(&communicator);
}

static void everything(void)
{
    constructors();
    groups();
    pending_requests();
    many_requests();
    delete_callbacks();
    windows();
    files();
    datatypes();
    forks();
    error_handlers();
}

/* These are kept apart because Open MPI 5 really leaks in them. */
static void everything_before_5(void)
{
    world_callback();
    intercommunicators();
    everything();
}

int main(int argc, char **argv)
{
    static const struct behaviour behaviours[] = {BEHAVIOUR(constructors),
                                                  BEHAVIOUR(groups),
                                                  BEHAVIOUR(files),
                                                  BEHAVIOUR(everything),
                                                  BEHAVIOUR(everything_before_5),
                                                  {0}};

    return run_behaviour(argc, argv, behaviours, MPI_THREAD_SINGLE);
}
