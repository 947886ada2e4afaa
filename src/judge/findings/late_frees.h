/* Finds the objects that pile up although the program does free them. */
#pragma once

#include "src/judge/evidence/collector.h"

/* Communicators that a request or a message keeps alive are findings, or warnings if that is a
 * send, which may just have completed. Many objects that are freed only inside MPI_Finalize are a
 * warning. Call it after find_leaks. */
void find_late_frees(const Ledger *ledger, Collector *findings, Collector *warnings);
