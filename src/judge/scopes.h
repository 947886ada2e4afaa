/* Makes a scenario of each scope that a job's tests have opened. The job is judged as a whole, and
 * its findings are then dealt out by their scopes. */
#pragma once

#include "src/judge/rank_outcomes.h"

typedef struct Scopes Scopes;

Scopes *scopes_new(void);
void scopes_free(Scopes *scopes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scopes, scopes_free)

/* Scopes of one name are one, on all ranks. */
void scopes_add(Scopes *scopes, const Ledger *ledger);

/* Adds the parts to the job's finished result, if it had scopes. What happened outside them is a
 * part too, unless there is nothing to say of it. */
void scopes_split(const Scopes *scopes, Report *result, const RankOutcomes *outcomes,
                  bool has_failed);
