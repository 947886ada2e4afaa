"""Small programs that use PETSc, HDF5 and Boost.MPI, and check each result."""

SOLVE = """\
/* A small linear solve with PETSc. */
#include <petscksp.h>

static PetscErrorCode fill(Mat matrix, PetscInt size)
{
    PetscInt first;
    PetscInt end;

    PetscCall(MatGetOwnershipRange(matrix, &first, &end));
    for (PetscInt row = first; row < end; row++) {
        PetscCall(MatSetValue(matrix, row, row, 3, INSERT_VALUES));
        PetscCall(MatSetValue(matrix, row, (row + 1) % size, -1, INSERT_VALUES));
    }
    PetscCall(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
    return MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY);
}

int main(int argc, char **argv)
{
    const PetscInt size = 20;
    Mat matrix;
    Vec unknown;
    Vec known;
    KSP solver;

    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, size, size, 2, NULL, 1,
                           NULL, &matrix));
    PetscCall(fill(matrix, size));
    PetscCall(MatCreateVecs(matrix, &unknown, &known));
    PetscCall(VecSet(known, 1));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &solver));
    PetscCall(KSPSetOperators(solver, matrix, matrix));
    PetscCall(KSPSolve(solver, known, unknown));
    PetscCall(KSPDestroy(&solver));
    PetscCall(VecDestroy(&unknown));
    PetscCall(VecDestroy(&known));
    PetscCall(MatDestroy(&matrix));
    return PetscFinalize();
}
"""

STORE = """\
/* Writes one array with parallel HDF5, and checks each result. */
#include <hdf5.h>

static int store(hid_t file)
{
    int values[4] = {0};
    hid_t space = H5Screate_simple(1, &(hsize_t){4}, NULL);
    hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    hid_t set =
        H5Dcreate2(file, "values", H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    int has_failed = set < 0 || H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE) < 0 ||
                     H5Dwrite(set, H5T_NATIVE_INT, space, space, transfer, values) < 0;

    has_failed |= set >= 0 && H5Dclose(set) < 0;
    has_failed |= H5Pclose(transfer) < 0;
    has_failed |= H5Sclose(space) < 0;
    return has_failed;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN) != MPI_SUCCESS)
        MPI_Abort(MPI_COMM_WORLD, 1);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    int has_failed = H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL) < 0;
    hid_t file = has_failed ? -1 : H5Fcreate("values.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    has_failed |= file < 0 || store(file);
    has_failed |= file >= 0 && H5Fclose(file) < 0;
    has_failed |= H5Pclose(access) < 0;
    MPI_Finalize();
    return has_failed;
}
"""

EXCHANGE = """\
/* Some collectives and messages with Boost.MPI, which turns errors into exceptions. */
#include <boost/mpi.hpp>
#include <boost/serialization/string.hpp>

namespace mpi = boost::mpi;

struct Either { int operator()(int left, int right) const { return left | right; } };

static void exchange(const mpi::communicator &world)
{
    const mpi::communicator row = world.split(0);
    const mpi::communicator copy(row, row.group());
    std::string word = "word";
    std::string received;

    mpi::broadcast(copy, word, 0);
    mpi::request sent = copy.isend(copy.rank(), 0, word);
    copy.recv(copy.rank(), 0, received);
    sent.wait();
    mpi::all_reduce(copy, 1, std::plus<int>());
    mpi::all_reduce(copy, 1, Either());
    copy.barrier();
}

int main(int argc, char **argv)
try {
    const mpi::environment environment(argc, argv, false);
    exchange(mpi::communicator());
    return 0;
} catch (const std::exception &) {
    return 1;
}
"""
