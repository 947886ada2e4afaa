# Run it with: commfault campaign example.yaml
format: 1

# The job, as one line or as a list of words. {np} stands for each of the rank counts.
command: mpirun --oversubscribe -n {np} ./app
np: [2, 4]

# Set for the launcher and for every rank.
env:
  OMPI_MCA_mpi_yield_when_idle: 1

# Seconds for each launch.
timeout: 60

# Each rule is one scenario, and has to fire.
rules:
  - activate:call=MPI_Comm_dup
  - site: nextcid
    call: MPI_Comm_dup
    nth: 2

# Each combination is one scenario too. Those that the job never reaches are shown as such.
matrix:
  site: [comm_set, nextcid, activate, coll_select]
  call: [MPI_Comm_split, MPI_Cart_create]

# Instead of rules, `mode: sweep` finds the job's fault points itself.
# Every flag is also a key, such as:
# suppressions: known-leaks.yaml
# baseline: baseline.json
