/* Definitions shared by the commfault command, the workload's loader (loader.c) and its cases. */
#pragma once

/* The exit status when a call does not work here even without a fault. */
enum {
    WORKLOAD_UNAVAILABLE = 77
};

/* `--list` prints a line for each case: its name, a number for its set-up, its revision and its
 * flags. Cases with the same set-up can be forked from one job, except those with this number. */
enum {
    WORKLOAD_NEEDS_LAUNCHER = -1
};

enum workload_flag {
    WORKLOAD_FAULT_TOLERANT = 1 << 0,
    WORKLOAD_ON_REQUEST = 1 << 1,   /* an audit runs it only if --calls has its full name */
    WORKLOAD_CAN_RETRY = 1 << 2,    /* its name may be followed by WORKLOAD_RETRY_SUFFIX */
    WORKLOAD_FAILS_ITSELF = 1 << 3, /* a step fails in it, with no fault injected */
    WORKLOAD_GETS_NO_FAULTS = 1 << 4,
    WORKLOAD_PROVOKES_ERROR = 1 << 5, /* by such a step, or by wrong arguments */
    WORKLOAD_STARTS_MPI = 1 << 6,     /* by MPI_Init, so it cannot be repeated */
};

/* A case that repeats its call does so in rounds. Open MPI's free lists grow by up to 64 items. */
enum {
    WORKLOAD_ROUNDS = 4,
    WORKLOAD_CALLS_IN_ROUND = 64,
};

/* A case is named by the call that it tests, or CALL:VARIANT. */
#define WORKLOAD_VARIANT_MARK ':'

/* Asks the workload to check that Open MPI still works after the case's call has failed. Every rank
 * has to get the error. */
#define WORKLOAD_RETRY_SUFFIX "+retry"

/* `--reproducer CASE CHECK SITE` prints the functions that make a plain program of the case.
 * CHECK is a function of audit_workload/reproducer/parts.c or "run_case". SITE is a step that the
 * program is to make fail by itself unless it is given an argument, or "none". */
#define WORKLOAD_REPRODUCER_FLAG "--reproducer"
#define WORKLOAD_CASE_FUNCTION "run_case"

/* How the name of the file that MPI_File_open is tried on begins. */
#define WORKLOAD_FILE_PREFIX "commfault-workload-"

/* The library that has the cases, beside the loader. */
#define WORKLOAD_CASES_FILE "workload-cases.so"

int workload_main(void *mpi_library, int argc, char **argv);
