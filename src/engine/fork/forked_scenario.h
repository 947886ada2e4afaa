/* Runs one scenario in the children of a fork server's ranks, and does for them what a launcher
 * would: it ends the others when one dies, and collects their exit status. */
#pragma once

#include "src/engine/launch/launch.h"
#include "src/engine/watch/shared_memory.h"

#define FAILED_TO_FORK "the forked ranks did not come to an end that could be judged"

struct server_rank {
    int connection;
    pid_t pid;
};

typedef struct ForkedScenario ForkedScenario;

/* Called from the main loop once all the children are gone. */
typedef void forked_scenario_callback(void *context);

/* `ranks` is an array of struct server_rank, in the order of their ranks. Returns NULL if
 * this process is out of descriptors. */
ForkedScenario *forked_scenario_start(Task *task, const GArray *ranks, SharedMemory *memory,
                                      forked_scenario_callback *done, void *context);

/* Returns why the scenario needs a launch of its own after all, or NULL if it can be judged. */
const char *forked_scenario_obstacle(const ForkedScenario *job);

/* Whether the children have left processes of their own behind, which still run. */
bool forked_scenario_has_strays(const ForkedScenario *job);

/* The ledgers that this names are in memory, and last as long as the job. */
const struct launch_end *forked_scenario_end(const ForkedScenario *job);

void forked_scenario_free(ForkedScenario *job);
