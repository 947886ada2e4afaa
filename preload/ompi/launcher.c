#include "preload/ompi/launcher.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "inject/count_of.h"
#include "inject/decide.h"

bool launcher_gave_rank(void)
{
    return getenv("OMPI_COMM_WORLD_RANK") || getenv("PMIX_RANK");
}

bool launcher_started_rank(void)
{
    return launcher_gave_rank() || getenv("SLURM_PROCID") || dlsym(RTLD_NEXT, "PMPI_Init");
}

bool launcher_has_name(const char *name)
{
    static const char *const launchers[] = {"mpirun", "mpiexec", "orterun", "prterun", "srun"};
    size_t length = strcspn(name, ".");

    for (size_t index = 0; index < COUNT_OF(launchers); index++) {
        if (strlen(launchers[index]) == length && strncmp(name, launchers[index], length) == 0)
            return true;
    }
    return false;
}

int32_t launcher_rank(void)
{
    const char *rank = getenv("PMIX_RANK");

    if (!rank)
        rank = getenv("SLURM_PROCID");
    return rank ? (int32_t)strtol(rank, NULL, 10) : 0;
}

uint32_t launcher_job_size(void)
{
    const char *size = getenv("OMPI_COMM_WORLD_SIZE");

    if (!size)
        size = getenv("SLURM_STEP_NUM_TASKS");
    return size ? (uint32_t)strtoul(size, NULL, 10) : 1;
}

const char *launcher_session_folder(void)
{
    return getenv("PMIX_SERVER_TMPDIR");
}

/* Job numbers are short and get reused, so the launcher's own identifiers are mixed in. */
uint64_t launcher_job_identity(uint32_t job_number)
{
    static const char *const tokens[] = {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports",
                                         "SLURM_JOB_ID", "SLURM_STEP_ID"};
    uint64_t identity = job_number;

    for (size_t index = 0; index < COUNT_OF(tokens); index++) {
        for (const char *text = getenv(tokens[index]); text && *text; text++)
            identity = mix_bits(identity + (unsigned char)*text);
    }
    return identity;
}
