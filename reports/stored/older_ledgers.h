/* What the ledgers of releases 0.1 and 0.2 lack. They state no revision. */
#pragma once

#include "common/ledger_format.h"

/* Fills in those fields of a copy of the header that such a shim did not write. */
void older_ledger_complete(struct ledger_header *header, const union ledger_record *records);
