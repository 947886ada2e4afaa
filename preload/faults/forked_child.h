/* Makes a fork server's child independent of its parent, and stands in for what the launcher would
 * do for a rank. */
#pragma once

#include <stdbool.h>

#include "common/fork_protocol.h"

/* Call it once in the parent, before the first fork. */
void forked_child_prepare(void);

/* Call it first thing in the child. `lifeline` is the socket that came with the order. */
void forked_child_begin(struct fork_order *order, int lifeline);

/* Needs no lock. */
bool is_forked_child(void);

/* Waits until every child of the scenario has called this, and keeps messages moving meanwhile. */
void forked_child_wait_for_others(void);

/* Given the id of a rank's server process, returns that of its child. Other ids are unchanged. */
pid_t forked_child_of(pid_t parent);

__attribute__((noreturn)) void forked_child_exit(int status);
