/* Definitions shared by the commfault command, the workload's loader (loader.c) and its cases. */
#pragma once

/* The exit status when a call does not work here even without a fault. */
enum {
    WORKLOAD_UNAVAILABLE = 77
};

/* A case is named by the call that it tests, or CALL:VARIANT. */
#define WORKLOAD_VARIANT_MARK ':'

/* The library that has the cases, beside the loader. */
#define WORKLOAD_CASES_FILE "workload-cases.so"

int workload_main(void *mpi_library, int argc, char **argv);
