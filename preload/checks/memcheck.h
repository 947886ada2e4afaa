/* Runs the ranks under Valgrind when COMMFAULT_VALGRIND names it, and marks Memcheck's log. */
#pragma once

void memcheck_note_fault(void);

/* Runs Memcheck's leak check if a fault has fired, and marks the end in its log. Call it without
 * the lock, and before Open MPI's teardown, which leaks memory of its own. */
void memcheck_find_leaks(void);
