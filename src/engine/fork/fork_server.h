/* The command's side of a fork server: one launch, whose ranks stop after MPI's start and then run
 * scenario after scenario in forked children. The protocol is in common/fork_protocol.h. */
#pragma once

#include "src/engine/launch/launch.h"

/* Scenarios that can be forked from the same job. Several servers may share them. */
struct fork_queue {
    GQueue tasks;
    /* Gets each scenario that ran to its end, and may change the queue. */
    void (*done)(struct fork_queue *queue, const struct launch_end *end);
    void *context;
};

typedef struct ForkServer ForkServer;

/* Tasks that cannot be forked leave the queue with the reason in their scenario's `not_forked`. */
ForkServer *fork_server_new(const Campaign *campaign, const char *id, struct fork_queue *queue);

/* Launching this task starts the server, which works from the main loop until the queue is empty.
 */
Task *fork_server_task(const ForkServer *server);

/* Call it when that launch has ended. */
void fork_server_free(ForkServer *server);
