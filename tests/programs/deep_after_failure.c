/* Uses more of its stack than ever before, after a creation has failed. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

static void use_stack(void)
{
    char text[1 << 20];

    memset(text, 'x', sizeof text);
    printf("used %.1s\n", text);
}

int main(int argc, char **argv)
{
    MPI_Comm copy;

    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (MPI_Comm_dup(MPI_COMM_WORLD, &copy) == MPI_SUCCESS)
        MPI_Comm_free(&copy);
    use_stack();
    return MPI_Finalize();
}
