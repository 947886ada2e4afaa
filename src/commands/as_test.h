/* `run --as-test` stands in for a test's command, so its driver must see the test's own result. */
#pragma once

#include "reports/model/model.h"
#include "src/input/campaign.h"

/* Under the CMake package, replaces the command's first word by the program that CTest would run.
 * Ends this process if there is none. */
void as_test_begin(Campaign *campaign);

/* Prints the report if commfault has something against the test, and returns the exit status. If
 * the test died of a signal, this process may die of the same. `own` is the command's scenario. */
int as_test_finish(const Campaign *campaign, const Scenario *own, const Report *report,
                   GError **error);
