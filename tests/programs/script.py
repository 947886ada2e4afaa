"""An mpi4py job. With an argument, it forgets a communicator."""
import sys

from mpi4py import MPI

copy = MPI.COMM_WORLD.Dup()
total = copy.allreduce(copy.rank + 1)
half = copy.Split(copy.rank % 2)
copy.Free()
if len(sys.argv) == 1:
    half.Free()
print("total", total)
