/* A small library's error paths. Each has one planted mistake, which a second argument of 1 mends.
 */
#include <signal.h>

#include "support.h"

struct grid {
    MPI_Comm row;
    MPI_Comm column;
};

static int make_row(MPI_Comm *row)
{
    return MPI_Comm_dup(MPI_COMM_WORLD, row); /* mark: make_row */
}

static int grid_open(struct grid *grid)
{
    int error = make_row(&grid->row); /* mark: got_row */

    if (error)
        return error;
    error = MPI_Comm_split(grid->row, 0, 0, &grid->column); /* mark: failed_split */
    if (error && !amount)
        goto out; /* mark: skips_the_free */
    if (error)
        MPI_Comm_free(&grid->row); /* mark: skipped_free */
out:
    return error;
}

static void loses_a_row(void)
{
    struct grid grid;

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (grid_open(&grid) != MPI_SUCCESS)
        return;
    MPI_Comm_free(&grid.column);
    MPI_Comm_free(&grid.row);
}

static int add_column(struct grid *grid)
{
    MPI_Comm copy = grid->row;
    int error = MPI_Comm_split(grid->row, 0, 0, &grid->column);

    if (error && !amount)
        MPI_Comm_free(&copy); /* mark: frees_early */
    return error;
}

static void frees_a_row_twice(void)
{
    struct grid grid;

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (make_row(&grid.row) != MPI_SUCCESS)
        return;
    if (add_column(&grid) == MPI_SUCCESS)
        MPI_Comm_free(&grid.column);
    MPI_Comm_free(&grid.row);
}

/* The crash has nothing to do with the fault before it. */
static void crashes_after_a_cart(void)
{
    MPI_Comm cart;

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Cart_create(MPI_COMM_WORLD, 1, &size, (int[]){0}, 0, &cart);
    raise(SIGSEGV);
}

static void uses_up_the_ids(void)
{
    MPI_Comm part;

    while (MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &part) == MPI_SUCCESS) /* mark: uses_up_the_ids */
        continue;
}

static void on_trap(int signal_number)
{
    (void)signal_number;
    amount++;
}

static void handles_traps(void)
{
    MPI_Comm made;

    signal(SIGTRAP, on_trap);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (make_row(&made) == MPI_SUCCESS)
        MPI_Comm_free(&made);
    raise(SIGTRAP);
    expect(amount == 1, "the number of traps");
}

int main(int argc, char **argv)
{
    static const struct behaviour behaviours[] = {
        BEHAVIOUR(loses_a_row),     BEHAVIOUR(frees_a_row_twice), BEHAVIOUR(crashes_after_a_cart),
        BEHAVIOUR(uses_up_the_ids), BEHAVIOUR(handles_traps),     {0}};

    return run_behaviour(argc, argv, behaviours, MPI_THREAD_SINGLE);
}
