/* This is part of the loader, whose symbols come before the MPI library's. */
#include "audit_workload/one_host.h"

#include <dlfcn.h>

static bool is_pretending;

void one_host_pretend_several(bool pretends)
{
    is_pretending = pretends;
}

bool ompi_group_have_remote_peers(void *group)
{
    bool (*real)(void *) = dlsym(RTLD_NEXT, __func__);

    return is_pretending || real(group);
}
