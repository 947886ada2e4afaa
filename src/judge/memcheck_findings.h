/* Decides which of the errors that Valgrind's Memcheck saw on one rank are findings. */
#pragma once

#include "src/judge/collector.h"
#include "src/judge/object_graph.h"

/* Reads the rank's log from the folder. False, with the error set, when it has none. */
bool find_memcheck_errors(const ObjectGraph *graph, const char *folder, Collector *findings,
                          GError **error);
