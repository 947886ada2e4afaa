/* Plain memory that Open MPI has allocated and lost, as the shim has seen it. With --valgrind,
 * memcheck_errors.h finds it instead. */
#pragma once

#include "src/judge/evidence/collector.h"

void find_lost_blocks(const Ledger *ledger, Collector *findings, Collector *fault_free_losses);

/* For a launch in which a process has crashed or aborted. The launcher then kills the others, and a
 * race decides which of them get through MPI_Finalize, where their blocks are judged. */
void drop_lost_blocks(GPtrArray *findings);
