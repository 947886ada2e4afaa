/* The audit's cases for windows and files, for which Open MPI makes communicators internally. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "audit_workload/cases/cases.h"
#include "common/workload.h"

static int free_window(int error, MPI_Win *window, MPI_Comm *result)
{
    *result = MPI_COMM_NULL;
    return error ? error : MPI_Win_free(window);
}

static int create_window(const struct case_context *context, MPI_Comm *result)
{
    static long memory;
    MPI_Win window;

    return free_window(
        MPI_Win_create(&memory, sizeof memory, 1, MPI_INFO_NULL, context->parent, &window), &window,
        result);
}

static int allocate_window(const struct case_context *context, MPI_Comm *result)
{
    long *memory;
    MPI_Win window;

    return free_window(
        MPI_Win_allocate(sizeof *memory, 1, MPI_INFO_NULL, context->parent, &memory, &window),
        &window, result);
}

static int allocate_shared_window(const struct case_context *context, MPI_Comm *result)
{
    long *memory;
    MPI_Win window;

    return free_window(MPI_Win_allocate_shared(sizeof *memory, 1, MPI_INFO_NULL, context->parent,
                                               &memory, &window),
                       &window, result);
}

static int create_dynamic_window(const struct case_context *context, MPI_Comm *result)
{
    MPI_Win window;

    return free_window(MPI_Win_create_dynamic(MPI_INFO_NULL, context->parent, &window), &window,
                       result);
}

static int open_file(const struct case_context *context, MPI_Comm *result)
{
    char path[4096] = "";
    MPI_File file;

    /* Prefer the launcher's session folder, which the launcher removes even after a crash. */
    const char *folder = getenv("PMIX_SERVER_TMPDIR");
    snprintf(path, sizeof path, "%s/" WORKLOAD_FILE_PREFIX "XXXXXX", folder ? folder : P_tmpdir);
    if (context->rank == 0)
        close(mkstemp(path));
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, context->parent);
    int error =
        MPI_File_open(context->parent, path, MPI_MODE_RDWR | MPI_MODE_CREATE, MPI_INFO_NULL, &file);
    if (error == MPI_SUCCESS)
        MPI_File_close(&file);
    if (context->rank == 0 && !folder)
        unlink(path);
    *result = MPI_COMM_NULL;
    return error;
}

const struct audit_case container_cases[] = {
    {"MPI_Win_create", NAMED(create_window), ON_WORLD, 0, PARENT(NO_IDS) | PARENT(OSC_PT2PT)},
    {"MPI_Win_allocate", NAMED(allocate_window), ON_WORLD, 0, PARENT(NO_IDS) | PARENT(OSC_RDMA)},
    {"MPI_Win_allocate_shared", NAMED(allocate_shared_window), ON_WORLD, 0, PARENT(NO_IDS)},
    {"MPI_Win_create_dynamic", NAMED(create_dynamic_window), ON_WORLD, 0, PARENT(NO_IDS)},
    {"MPI_File_open", NAMED(open_file), ON_WORLD, 0, PARENT(NO_IDS)},
    {0},
};
