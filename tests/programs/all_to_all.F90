! Repeats an exchange with a datatype for each peer. With an argument, it makes the blocking call.
program all_to_all
  implicit none
  include 'mpif.h'
  integer :: error, round, request
  integer :: sent(1) = 0, received(1), counts(1) = 1, offsets(1) = 0, types(1)

  call MPI_Init(error)
  types = MPI_INTEGER
  do round = 1, 5
    if (command_argument_count() > 0) then
      call MPI_Alltoallw(sent, counts, offsets, types, received, counts, offsets, types, &
                         MPI_COMM_SELF, error)
    else
      call MPI_Ialltoallw(sent, counts, offsets, types, received, counts, offsets, types, &
                          MPI_COMM_SELF, request, error)
      call MPI_Wait(request, MPI_STATUS_IGNORE, error)
    end if
  end do
  call MPI_Finalize(error)
end program
