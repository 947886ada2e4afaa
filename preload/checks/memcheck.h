/* Runs the ranks under Valgrind when COMMFAULT_VALGRIND names it, and marks Memcheck's log. */
#pragma once

void memcheck_note_fault(void);

/* After a fault, and before Open MPI's teardown adds losses of its own. Not under the guard. */
void memcheck_find_leaks(void);
