/* Records where a rank crashed and, on request, where it stands. */
#pragma once

/* After Open MPI has installed its own handlers, which still run afterwards. */
void signals_start(void);

/* The launcher kills every rank when one ends. After a fault, this gives the others the time to
 * reach theirs. Not under the guard. */
void wait_for_other_faults(void);
