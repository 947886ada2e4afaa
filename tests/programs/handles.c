/* Mistakes with handles that are freed, but too early, too late or in vain. Each behaviour is
 * correct if its second argument is 0. */
#include <sys/resource.h>

#include "support.h"

static int value;

/* Returns a copy of the handle, and frees the original first if the mistake is wanted. */
static MPI_Comm stale_communicator(MPI_Comm *owner)
{
    MPI_Comm_dup(MPI_COMM_WORLD, owner); /* mark: communicator_made */
    MPI_Comm copy = *owner;
    if (amount)
        MPI_Comm_free(owner); /* mark: communicator_freed */
    return copy;
}

static void free_unless_null(MPI_Comm *communicator)
{
    if (*communicator != MPI_COMM_NULL)
        MPI_Comm_free(communicator);
}

static void rank_of(void)
{
    MPI_Comm owner;
    MPI_Comm copy = stale_communicator(&owner);

    MPI_Comm_rank(copy, &value); /* mark: rank_of */
    free_unless_null(&owner);
}

static void broadcast(void)
{
    MPI_Comm owner;
    MPI_Comm copy = stale_communicator(&owner);

    MPI_Bcast(&value, 1, MPI_INT, 0, copy); /* mark: broadcast */
    free_unless_null(&owner);
}

static void datatype_twice(void)
{
    MPI_Datatype type;

    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Datatype copy = type;
    MPI_Type_free(&type);
    if (amount)
        MPI_Type_free(&copy); /* mark: datatype_twice */
}

/* The part lives on inside the whole, and MPI_Type_get_contents hands it out again. */
static void datatype_part(void)
{
    MPI_Datatype part;
    MPI_Datatype whole;

    MPI_Type_contiguous(2, MPI_INT, &part);
    MPI_Type_contiguous(2, part, &whole);
    MPI_Datatype copy = part;
    MPI_Type_free(&part);
    if (!amount)
        MPI_Type_get_contents(whole, 1, 0, 1, &value, NULL, &copy);
    MPI_Type_size(copy, &value); /* mark: datatype_part */
    if (!amount)
        MPI_Type_free(&copy);
    MPI_Type_free(&whole);
}

static void group_handle(void)
{
    MPI_Group group;

    MPI_Comm_group(MPI_COMM_WORLD, &group);
    MPI_Group copy = group;
    if (amount)
        MPI_Group_free(&group);
    MPI_Group_size(copy, &value); /* mark: group_handle */
    if (!amount)
        MPI_Group_free(&group);
}

static void info(void)
{
    MPI_Info made;

    MPI_Info_create(&made);
    MPI_Info copy = made;
    MPI_Info_free(&made);
    MPI_Info_create(&made);
    MPI_Info_get_nkeys(amount ? copy : made, &value); /* mark: info */
    MPI_Info_free(&made);
}

static void add_nothing(void *in, void *out, int *count, MPI_Datatype *type)
{
    (void)in, (void)out, (void)count;
    MPI_Type_size(*type, &value);
}

/* MPI ignores some arguments, and keeps what a pending operation uses. */
static void allowed_after_free(void)
{
    int pair[2] = {0};
    int all[2 * size];
    MPI_Datatype type;
    MPI_Op operation;
    MPI_Request request;

    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Op_create(add_nothing, 1, &operation);
    MPI_Iallreduce(MPI_IN_PLACE, pair, 1, type, operation, MPI_COMM_WORLD, &request);
    MPI_Datatype copy = type;
    MPI_Type_free(&type);
    MPI_Op_free(&operation);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Gather(pair, 2, MPI_INT, all, 2, rank == 0 ? MPI_INT : copy, 0, MPI_COMM_WORLD);
    MPI_Allgather(MPI_IN_PLACE, 0, copy, all, 2, MPI_INT, MPI_COMM_WORLD);
}

static void memory(void)
{
    void *block;

    MPI_Alloc_mem(1 << 20, MPI_INFO_NULL, &block); /* mark: memory */
    if (!amount)
        MPI_Free_mem(block);
}

static MPI_Group team;

static void free_team(void)
{
    MPI_Group_free(&team); /* mark: after_finalize */
}

static void after_finalize(void)
{
    MPI_Comm_group(MPI_COMM_WORLD, &team);
    if (amount)
        atexit(free_team);
    else
        free_team();
}

static void freed_receive(void)
{
    for (int round = 0; round < 20; round++) {
        MPI_Comm made;
        MPI_Request request;
        MPI_Comm_dup(MPI_COMM_SELF, &made);
        MPI_Irecv(&value, 1, MPI_INT, 0, 0, made, &request); /* mark: freed_receive */
        MPI_Request_free(&request);
        if (!amount)
            MPI_Send(&rank, 1, MPI_INT, 0, 0, made);
        MPI_Comm_free(&made);
    }
}

static void matched_message(void)
{
    for (int round = 0; round < 20; round++) {
        MPI_Comm made;
        MPI_Message message;
        MPI_Request request;
        MPI_Comm_dup(MPI_COMM_SELF, &made);
        MPI_Improbe(0, 0, made, &value, &message, MPI_STATUS_IGNORE);
        MPI_Mprobe(MPI_PROC_NULL, 0, made, &message, MPI_STATUS_IGNORE);
        MPI_Isend(&rank, 1, MPI_INT, 0, 0, made, &request);
        MPI_Mprobe(0, 0, made, &message, MPI_STATUS_IGNORE); /* mark: matched_message */
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Comm_free(&made);
        if (!amount && round % 2)
            MPI_Mrecv(&value, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
        else if (!amount)
            MPI_Imrecv(&value, 1, MPI_INT, &message, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

static MPI_Comm kept[100];

static int free_kept(MPI_Comm self, int keyval, void *attribute, void *state)
{
    (void)self, (void)keyval, (void)attribute, (void)state;
    for (long index = 0; index < amount; index++)
        MPI_Comm_free(&kept[index]);
    return MPI_SUCCESS;
}

/* As a library does that tidies up from an attribute of MPI_COMM_SELF. */
static void kept_until_finalize(void)
{
    int keyval;

    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_kept, &keyval, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, keyval, NULL);
    MPI_Comm_free_keyval(&keyval);
    for (long index = 0; index < amount; index++)
        MPI_Comm_dup(MPI_COMM_WORLD, &kept[index]); /* mark: kept_until_finalize */
}

static void many_groups(void)
{
    static MPI_Group groups[5000];
    MPI_Group world;
    MPI_Comm made;

    MPI_Comm_group(MPI_COMM_WORLD, &world);
    for (long index = 0; index < amount; index++)
        MPI_Group_incl(world, 1, (int[]){0}, &groups[index]);
    for (long index = 0; index < amount; index++)
        MPI_Group_free(&groups[index]);
    MPI_Group_free(&world);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (MPI_Comm_dup(MPI_COMM_WORLD, &made) == MPI_SUCCESS)
        MPI_Comm_free(&made);
}

static void without_descriptors(void)
{
    struct rlimit limit;

    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max});
    many_groups();
    setrlimit(RLIMIT_NOFILE, &limit);
}

/* The fifth word of a group points at its processes. */
static void overwritten_group(void)
{
    MPI_Group world;
    MPI_Group group;

    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, (int[]){0}, &group);
    if (amount)
        ((void **)group)[4] = (void *)8;
    MPI_Group_free(&group);
    MPI_Group_free(&world);
}

int main(int argc, char **argv)
{
    static const struct behaviour behaviours[] = {BEHAVIOUR(rank_of),
                                                  BEHAVIOUR(broadcast),
                                                  BEHAVIOUR(datatype_twice),
                                                  BEHAVIOUR(datatype_part),
                                                  BEHAVIOUR(group_handle),
                                                  BEHAVIOUR(info),
                                                  BEHAVIOUR(allowed_after_free),
                                                  BEHAVIOUR(memory),
                                                  BEHAVIOUR(after_finalize),
                                                  BEHAVIOUR(freed_receive),
                                                  BEHAVIOUR(matched_message),
                                                  BEHAVIOUR(kept_until_finalize),
                                                  BEHAVIOUR(many_groups),
                                                  BEHAVIOUR(without_descriptors),
                                                  BEHAVIOUR(overwritten_group),
                                                  {0}};

    return run_behaviour(argc, argv, behaviours, MPI_THREAD_SINGLE);
}
