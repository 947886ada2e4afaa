/* How the ranks learn where the changed lines of --diff are, and say which have run.
 *
 * For each module that it loads, a rank looks for a file in the folder of probes. If there is none,
 * it makes a link of that name to the module, in the folder of requests, and waits. The command
 * answers with the file, which is an array of struct probe, and may be empty. */
#pragma once

#include <stdint.h>

#define PROBE_FOLDER "probes"
#define PROBE_REQUEST_FOLDER "requests" /* inside that */

struct probe {
    uint64_t offset; /* of the first instruction of a statement, in its module */
    uint32_t line;   /* the command's number for the changed line */
    uint32_t has_run;
};

/* A rank that cannot set probes makes a file of this name there, with the reason. */
#define PROBE_OBSTACLE_FILE "obstacle"
