/* Tests that talk to the shim through commfault.h. */
#include "integrations/include/commfault.h"
#include "support.h"

static MPI_Comm duplicate(void)
{
    MPI_Comm copy = MPI_COMM_NULL;

    MPI_Comm_dup(MPI_COMM_WORLD, &copy); /* mark: duplicate */
    return copy;
}

static void end(const char *name)
{
    int alive = commfault_end();

    if (rank == 0)
        printf("%s: %d\n", name, alive);
}

static void table(void)
{
    const char *const names[] = {"tidy", "leaks", "leaks too", "hands on"};
    MPI_Comm copy;

    for (int test = 0; test < 4; test++) {
        commfault_begin(names[test]);
        copy = duplicate();
        if (test == 0)
            MPI_Comm_free(&copy);
        end(names[test]);
    }
    MPI_Comm_free(&copy);
}

static void nested(void)
{
    MPI_Group group;
    MPI_Request request;

    commfault_begin("outer");
    commfault_begin("inner");
    MPI_Comm_group(MPI_COMM_WORLD, &group);
    end("inner");
    MPI_Recv_init(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    end("outer");
    end("none");
}

static void inject_into_duplicate(const char *rules)
{
    commfault_begin(rules);
    int answer = commfault_inject(rules);
    MPI_Comm copy = duplicate();
    if (rank == 0)
        printf("%d %s\n", answer, copy == MPI_COMM_NULL ? "failed" : "worked");
    if (copy != MPI_COMM_NULL)
        MPI_Comm_free(&copy);
    commfault_end();
}

static void injected(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    inject_into_duplicate("mpi_call:call=MPI_Comm_dup,times=all");
    inject_into_duplicate("comm_set");
    inject_into_duplicate("activate");
    MPI_Comm copy;
    commfault_begin("collective");
    commfault_inject("collective");
    if (MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &copy) == MPI_SUCCESS)
        MPI_Comm_free(&copy);
    commfault_end();
    copy = duplicate();
    use(copy);
    MPI_Comm_free(&copy);
}

static void unfired(void)
{
    inject_into_duplicate("activate:call=MPI_Comm_split");
    inject_into_duplicate("activte");
}

/* The library ignores the error, and only the sum shows it. */
static void checks_its_sum(void)
{
    int one = 1;
    int sum = 0;

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (sum != size)
        commfault_fail("wrong <sum>"); /* mark: fail */
}

static void aborts_in_scope(void)
{
    commfault_begin("tidy");
    commfault_end();
    commfault_begin("undecided");
    duplicate();
    commfault_end();
    commfault_begin("aborts");
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Abort(MPI_COMM_WORLD, 4);
}

static void fails_for_other_reasons(void)
{
    table();
    MPI_Finalize();
    exit(1);
}

int main(int argc, char **argv)
{
    static const struct behaviour behaviours[] = {BEHAVIOUR(table),
                                                  BEHAVIOUR(nested),
                                                  BEHAVIOUR(injected),
                                                  BEHAVIOUR(unfired),
                                                  BEHAVIOUR(checks_its_sum),
                                                  BEHAVIOUR(aborts_in_scope),
                                                  BEHAVIOUR(fails_for_other_reasons),
                                                  {0}};

    return run_behaviour(argc, argv, behaviours, MPI_THREAD_SINGLE);
}
