/* The shim's start, and the start and end of MPI, which sessions allow to repeat. */
#pragma once

#include "preload/frames.h"

enum phase {
    PHASE_BEFORE_START,
    PHASE_STARTING,
    PHASE_RUNNING,
    PHASE_FINALIZING,
    PHASE_FINALIZED,
};

extern enum phase phase;
extern const struct call_spec *finalizing_call; /* NULL unless finalizing */
extern uint64_t finalize_serial;
extern uint32_t own_job;

/* Not under the guard. Switches the shim on, once, unless this MPI or the settings are unusable. */
void lifecycle_first_call(void);

void lifecycle_before_start(const struct call_spec *spec);

/* Not under the guard. */
void lifecycle_after_start(const struct call_spec *spec, bool succeeded);

/* Takes the last look at the counts and pops the call, if it is the one that tears MPI down. */
bool lifecycle_before_end(struct call *call);

void lifecycle_after_end(void);
