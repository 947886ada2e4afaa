/* Builds a finding's history from the reference count changes in the ledger of a replay. */
#pragma once

#include "src/readers/ledger_reader.h"

/* `ledger` is that of the finding's subject_rank, and must come from the same replay as the
 * finding's subject_serial. */
void history_read(Finding *finding, const Ledger *ledger);

/* Of ledger_event: the recorded changes of the count of the finding's subject, in their order. */
GPtrArray *history_changes(const Finding *finding, const Ledger *ledger);

/* The same for any object. One of another class has no `class`, and its address's hash for an
 * ordinal. */
GPtrArray *history_changes_of(const Ledger *ledger, const char *class, gint64 ordinal);
