/* Prints the functions that make a plain MPI program of one case. The command adds those that they
 * call, from the workload's sources. */
#pragma once

#include "audit_workload/case_list.h"

/* For `check` and `site`, see WORKLOAD_REPRODUCER_FLAG. */
void print_reproducer_main(const struct audit_case *one, bool retries, const char *check,
                           const char *site);
