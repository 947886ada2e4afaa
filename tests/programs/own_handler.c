/* A correct program that handles SIGSEGV itself, as Java's runtime does, before and after
 * MPI_Finalize. */
#include <mpi.h>
#include <signal.h>
#include <unistd.h>

static volatile sig_atomic_t handled;

static void count(int signal_number)
{
    (void)signal_number;
    handled++;
}

int main(int argc, char **argv)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = count}, NULL);
    MPI_Init(&argc, &argv);
    raise(SIGSEGV);
    MPI_Finalize();
    raise(SIGSEGV);
    _exit(handled != 2); /* skips the shim's exit hook, as a kill would */
}
