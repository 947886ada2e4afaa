/* What the program never freed, and what Open MPI lost. */
#pragma once

#include "src/judge/collector.h"
#include "src/judge/object_graph.h"

/* Until a rank has finalized, only what a failed call lost is certain. The rest goes to `live`. */
void find_leaks(const ObjectGraph *graph, Collector *findings, Collector *live);
