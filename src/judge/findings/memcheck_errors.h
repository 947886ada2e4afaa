/* Decides which of the errors that Valgrind's Memcheck saw on one rank are findings. */
#pragma once

#include "src/judge/evidence/collector.h"
#include "src/judge/evidence/object_graph.h"

/* Reads the rank's log from the folder. Returns false and sets the error if the log is missing or
 * damaged. */
bool find_memcheck_errors(const ObjectGraph *graph, const char *folder, Collector *findings,
                          Collector *fault_free_losses, GError **error);
