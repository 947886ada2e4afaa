/* Notices a debugger, and hands the process over to one. */
#pragma once

#include <stdbool.h>

bool debugger_is_attached(void);

/* Stops in the debugger that is attached. If there is none, says how to attach one, and stops until
 * the process is told to continue. */
void debugger_stop(int rank);
