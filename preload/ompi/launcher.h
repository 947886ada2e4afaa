/* What mpirun and srun tell a process through its environment. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether this process is a rank, and not the launcher, one of its daemons or a script. */
bool launcher_started_rank(void);

/* Whether it is known that a launcher started this process. */
bool launcher_gave_rank(void);

/* Whether a program of this name launches jobs, as mpirun or Debian's mpirun.openmpi do. */
bool launcher_has_name(const char *name);

/* The number of ranks in the job, for a program that has no MPI_COMM_WORLD. */
uint32_t launcher_job_size(void);

/* A number that is the same on all ranks of one job, and differs between jobs. */
uint64_t launcher_job_identity(uint32_t job_number);

/* A folder that the launcher removes when the job ends, even after a crash; or NULL. */
const char *launcher_session_folder(void);

/* This process's rank, for the time before Open MPI knows it. */
int32_t launcher_rank(void);
