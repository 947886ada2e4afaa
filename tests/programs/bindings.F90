! One program for the three Fortran bindings. With an argument, it forgets what it made.
program bindings
#if defined(USE_F08)
    use mpi_f08
    implicit none
    type(MPI_Comm) :: first, second
    type(MPI_Request) :: request
    type(MPI_Errhandler) :: handler
    procedure(MPI_Comm_errhandler_function) :: ignore_error
#else
#if defined(USE_MODULE)
    use mpi
    implicit none
#else
    implicit none
    include 'mpif.h'
#endif
    integer :: first, second, request, handler
    external :: ignore_error
#endif
    integer :: keyval, error
    integer(MPI_ADDRESS_KIND) :: state = 0

    call MPI_Init(error)
    call MPI_Comm_dup(MPI_COMM_WORLD, first, error)
    call MPI_Comm_dup(MPI_COMM_WORLD, second, error) ! mark: communicator
    call MPI_Ibarrier(first, request, error)
    call MPI_Wait(request, MPI_STATUS_IGNORE, error)
    call MPI_Comm_create_errhandler(ignore_error, handler, error) ! mark: errhandler
    call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, keyval, state, error) ! mark: keyval
    call MPI_Comm_free(first, error)
    if (command_argument_count() == 0) then
        call MPI_Comm_free(second, error)
        call MPI_Errhandler_free(handler, error)
        call MPI_Comm_free_keyval(keyval, error)
    end if
    call MPI_Finalize(error)
end program

subroutine ignore_error(communicator, error)
#if defined(USE_F08)
    use mpi_f08
    type(MPI_Comm) :: communicator
#else
    integer :: communicator
#endif
    integer :: error
end subroutine
