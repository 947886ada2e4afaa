/* Finds out which lines of --diff run. It answers the ranks' requests from the main loop, as
 * common/probe_format.h describes, and keeps the result in the journal. */
#pragma once

#include "src/engine/store/journal.h"
#include "src/readers/source_files.h"

typedef struct Coverage Coverage;

Coverage *coverage_start(const Campaign *campaign, Journal *journal, const Sources *sources);

/* Adds what has run since the last call to the journal. */
void coverage_store(Coverage *coverage);

void coverage_free(Coverage *coverage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Coverage, coverage_free)
