/* Each behaviour reacts in another way to an error from MPI. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

static int sum = -1;
static int failures;

static int add_up(void)
{
    return MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

APART static int checked_sum(void)
{
    if (add_up() != MPI_SUCCESS) {
        fputs("no sum\n", stderr);
        return -1;
    }
    return 0;
}

APART static bool has_sum(void)
{
    return add_up() == MPI_SUCCESS;
}

APART static int careless_sum(void)
{
    MPI_Comm world = MPI_COMM_WORLD;

    MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, world); /* mark: its_test_notices */
    return 0;
}

APART static void sum_or_default(void)
{
    if (add_up() != MPI_SUCCESS)
        sum = 0;
}

APART static void sum_with_status(int *status)
{
    *status = add_up();
}

APART static void stop_on(int error)
{
    if (error != MPI_SUCCESS)
        MPI_Abort(MPI_COMM_WORLD, 2);
}

APART static void use_default_on(int error)
{
    if (error != MPI_SUCCESS)
        sum = 0;
}

static void ignores(void)
{
    MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); /* mark: ignores */
    printf("sum %d\n", sum);
}

static void drops_a_code(void)
{
    checked_sum(); /* mark: drops_a_code */
    printf("sum %d\n", sum);
}

static void drops_a_passed_code(void)
{
    add_up(); /* mark: drops_a_passed_code */
    printf("sum %d\n", sum);
}

static void its_test_notices(void)
{
    failures += careless_sum() != 0 || sum < 0;
}

static void goes_on_to_abort(void)
{
    MPI_Comm copy = MPI_COMM_NULL;

    MPI_Comm_dup(MPI_COMM_WORLD, &copy); /* mark: goes_on_to_abort */
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_free(&copy);
}

static void ignores_a_free(void)
{
    MPI_Comm copy;

    stop_on(MPI_Comm_dup(MPI_COMM_WORLD, &copy));
    MPI_Comm_free(&copy); /* mark: ignores_a_free */
    printf("sum %d\n", sum);
}

static void retries(void)
{
    while (!has_sum())
        continue;
}

static void falls_back(void)
{
    sum_or_default();
    printf("sum %d\n", sum);
}

static void falls_back_in_a_helper(void)
{
    use_default_on(add_up());
    printf("sum %d\n", sum);
}

static void checks_a_variable(void)
{
    int status;

    sum_with_status(&status);
    if (status != MPI_SUCCESS)
        puts("going on without the sum");
}

static void counts_and_fails(void)
{
    failures += add_up() != MPI_SUCCESS;
}

static void stops(void)
{
    stop_on(add_up());
}

static void holds_a_handle_later(void)
{
    MPI_Comm copy;
    int size;

    stop_on(add_up());
    stop_on(MPI_Comm_size(MPI_COMM_WORLD, &size));
    stop_on(MPI_Comm_dup(MPI_COMM_WORLD, &copy));
    stop_on(MPI_Barrier(copy));
    stop_on(MPI_Comm_free(&copy));
}

static void asks_to_abort(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL); /* mark: asks_to_abort */
    add_up();
}

#define ENTRY(function)                                                                            \
    {                                                                                              \
#function, function                                                                        \
    }

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } behaviours[] = {ENTRY(ignores),
                      ENTRY(drops_a_code),
                      ENTRY(drops_a_passed_code),
                      ENTRY(its_test_notices),
                      ENTRY(goes_on_to_abort),
                      ENTRY(ignores_a_free),
                      ENTRY(retries),
                      ENTRY(falls_back),
                      ENTRY(falls_back_in_a_helper),
                      ENTRY(checks_a_variable),
                      ENTRY(counts_and_fails),
                      ENTRY(stops),
                      ENTRY(holds_a_handle_later),
                      ENTRY(asks_to_abort)};

    MPI_Init(&argc, &argv);
    if (argc < 3)
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (size_t index = 0; index < sizeof behaviours / sizeof *behaviours; index++) {
        if (strcmp(argv[1], behaviours[index].name) == 0)
            behaviours[index].run();
    }
    MPI_Finalize();
    return failures;
}
