/* Finds the leaks in one rank's ledger: handles that the program never freed, and objects that Open
 * MPI lost. */
#pragma once

#include "src/judge/evidence/collector.h"
#include "src/judge/evidence/object_graph.h"

/* Until a rank has finalized, its objects may still be freed, so only what a failed call lost is a
 * certain leak. Certain leaks go to `findings`, and the rest to `live`. */
void find_leaks(const ObjectGraph *graph, Collector *findings, Collector *live);
