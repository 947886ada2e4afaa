/* Programs to inject faults into, and programs that end badly by themselves. */
#include <signal.h>
#include <unistd.h>

#include "support.h"

static void fatal_split(void)
{
    MPI_Comm made;

    MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &made); /* mark: fatal_split */
    use(made);
    MPI_Comm_free(&made);
}

static char try_dup(MPI_Comm parent)
{
    MPI_Comm made;

    if (MPI_Comm_dup(parent, &made) != MPI_SUCCESS) /* mark: try_dup */
        return 'F';
    while (MPI_Comm_free(&made) != MPI_SUCCESS)
        continue;
    return '.';
}

static char dup_in_solver(MPI_Comm parent)
{
    return try_dup(parent);
}

static void print_pattern(MPI_Comm parent)
{
    char pattern[64] = "";

    for (long pass = 0; pass < amount; pass++)
        pattern[pass] = (char)(pass == 3 ? dup_in_solver(parent) : try_dup(parent));
    printf("pattern %d %s\n", rank, pattern);
}

/* Prints which of its calls failed. */
static void loop(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    print_pattern(MPI_COMM_WORLD);
}

static void loop_alone(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    print_pattern(MPI_COMM_SELF);
}

/* Rank 0 has made more calls than the others when they meet. */
static void uneven_loop(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    if (rank == 0)
        try_dup(MPI_COMM_SELF);
    loop();
}

static void in_halves(void)
{
    MPI_Comm half;

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &half);
    print_pattern(half);
    MPI_Comm_free(&half);
}

static void different_paths(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (rank == 0) {
        try_dup(MPI_COMM_SELF);
        dup_in_solver(MPI_COMM_WORLD);
    } else {
        try_dup(MPI_COMM_WORLD);
    }
}

static void careless_recovery(void)
{
    MPI_Info always_forgotten;
    MPI_Group group;
    MPI_Comm made;

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Info_create(&always_forgotten);
    MPI_Comm_group(MPI_COMM_WORLD, &group); /* mark: careless_recovery */
    if (MPI_Comm_create(MPI_COMM_WORLD, group, &made) != MPI_SUCCESS)
        return;
    MPI_Comm_free(&made);
    MPI_Group_free(&group);
}

/* Its recovery has every rank wait for a message that nobody sends. */
static void deadlocking_recovery(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (try_dup(MPI_COMM_WORLD) == 'F')
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void crashing_recovery(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (try_dup(MPI_COMM_WORLD) == 'F')
        raise(SIGSEGV);
}

static void slow_recovery(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    if (try_dup(MPI_COMM_SELF) == 'F')
        for (int second = 0; second < 60; second++)
            sleep(1);
}

static void error_class(void)
{
    MPI_Comm made;
    int class;

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Error_class(MPI_Comm_dup(MPI_COMM_WORLD, &made), &class);
    puts(class == MPI_ERR_ARG ? "MPI_ERR_ARG" : "another class");
}

static void aborts(void)
{
    MPI_Abort(MPI_COMM_WORLD, 4);
}

static void exits(void)
{
    MPI_Comm made;

    MPI_Comm_dup(MPI_COMM_WORLD, &made); /* mark: exits */
    exit(0);
}

static void crashes(void)
{
    raise(SIGSEGV); /* mark: crashes */
}

static void churns(void)
{
    for (long pass = 0; pass < amount; pass++)
        try_dup(MPI_COMM_WORLD);
}

/* For a peer on another host, MPI_COMM_WORLD's group has a sentinel until the first contact. */
static void translates(void)
{
    int peer = size - 1 - rank;
    int answer;
    MPI_Group world;
    MPI_Group one;
    MPI_Group combined[4];

    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &peer, &one);
    MPI_Group_incl(world, 1, &peer, &combined[3]);
    MPI_Group_translate_ranks(one, 1, (int[]){0}, world, &answer);
    MPI_Group_compare(one, combined[3], &answer);
    MPI_Group_union(one, world, &combined[0]);
    MPI_Group_intersection(one, world, &combined[1]);
    MPI_Group_difference(one, world, &combined[2]);
    use(MPI_COMM_WORLD);
    for (int index = 0; index < 4; index++)
        MPI_Group_free(&combined[index]);
    MPI_Group_free(&one);
    MPI_Group_free(&world);
}

static void aborts_meanwhile(void)
{
    MPI_Comm made;
    MPI_Request request;

    MPI_Comm_idup(MPI_COMM_WORLD, &made, &request);
    if (rank == 0)
        MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    sleep(1); /* for rank 0 to reach its fault */
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static void even_ranks(void)
{
    MPI_Group world;
    MPI_Group even;

    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 2, (int[]){0, 2}, &even);
    MPI_Group_free(&even);
    MPI_Group_free(&world);
}

int main(int argc, char **argv)
{
    static const struct behaviour behaviours[] = {BEHAVIOUR(fatal_split),
                                                  BEHAVIOUR(loop),
                                                  BEHAVIOUR(loop_alone),
                                                  BEHAVIOUR(uneven_loop),
                                                  BEHAVIOUR(in_halves),
                                                  BEHAVIOUR(different_paths),
                                                  BEHAVIOUR(careless_recovery),
                                                  BEHAVIOUR(deadlocking_recovery),
                                                  BEHAVIOUR(crashing_recovery),
                                                  BEHAVIOUR(slow_recovery),
                                                  BEHAVIOUR(error_class),
                                                  BEHAVIOUR(aborts),
                                                  BEHAVIOUR(exits),
                                                  BEHAVIOUR(crashes),
                                                  BEHAVIOUR(churns),
                                                  BEHAVIOUR(translates),
                                                  BEHAVIOUR(aborts_meanwhile),
                                                  BEHAVIOUR(even_ranks),
                                                  {0}};

    return run_behaviour(argc, argv, behaviours, MPI_THREAD_SINGLE);
}
