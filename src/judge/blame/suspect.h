/* The answer of each rule that looks for the place to change, and the Blame that is made of it. */
#pragma once

#include "src/judge/evidence/fault_path.h"

struct suspect {
    enum mistake mistake;
    const GPtrArray *stack; /* NULL if only the MPI call is known */
    guint index;
    /* The fault that led there, if any. The way out is that of the deepest function that is on both
     * the fault's stack and the suspect's. */
    FaultPath path;
    const char *note;
    bool needs_replay;
    const char *damage; /* as in Blame */
};

/* The function that is left with a new object: the first on its birth stack that did not make it
 * for its own caller. */
struct suspect suspect_maker(const GPtrArray *birth, const char *class);

/* The function that asked for this release or death, and not the helpers that carried it out. */
struct suspect suspect_releaser(enum mistake mistake, const struct ledger_event *event,
                                FaultPath path);

/* The innermost function of the program or its libraries. */
struct suspect suspect_in_program(enum mistake mistake, const GPtrArray *stack);

/* Moves on from inline functions of Open MPI's headers, which are seldom the place to edit. */
struct suspect outside_headers(struct suspect suspect);

/* The index of the first function, from `index` outwards, that is not just freeing what it was
 * given. */
guint skip_freeing_functions(const GPtrArray *stack, guint index);

/* `lost` is the record of a leaked object, or NULL. */
Blame *suspect_to_blame(const struct suspect *suspect, const Finding *finding,
                        const struct ledger_event *lost);

/* The function that ran the failed step. */
struct suspect suspect_step_owner(enum mistake mistake, const FaultPath *path);
