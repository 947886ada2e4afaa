/* Open MPI's rules on which objects retain which, where the fields in layout.c do not show it. */
#pragma once

#include "common/ledger_format.h"

struct retain_rules {
    /* The kind of holder that an object of this class counts as. */
    enum holder counts_as;
    /* It always points at its proc, but only some code paths retain the proc for it. */
    bool retains_on_some_paths;
    /* A list of Open MPI's holds one reference to each object of this class, from its birth. */
    bool is_held_by_library;
    /* The shim sees all of its holders, so a surplus reference cannot belong to a hidden one. */
    bool has_only_known_holders;
    /* A call that returns a predefined one, such as MPI_GROUP_EMPTY, retains it. For the other
     * classes, the only predefined result is the null handle, which is no reference. */
    bool predefined_result_is_retained;
    /* The program may keep using it after MPI has been finalized, in releases that have sessions.
     */
    bool outlives_finalize;
};

static inline const struct retain_rules *retain_rules_of(enum object_class class)
{
    static const struct retain_rules rules[CLASS_COUNT] = {
        [CLASS_COMMUNICATOR] = {HOLDER_COMMUNICATORS},
        [CLASS_GROUP] = {HOLDER_GROUPS, .predefined_result_is_retained = true},
        [CLASS_TOPOLOGY] = {HOLDER_OTHERS},
        [CLASS_PROC] = {HOLDER_OTHERS, .is_held_by_library = true, .has_only_known_holders = true},
        [CLASS_ERRHANDLER] = {HOLDER_OTHERS, .predefined_result_is_retained = true,
                              .outlives_finalize = true},
        [CLASS_WINDOW] = {HOLDER_OTHERS},
        [CLASS_FILE] = {HOLDER_OTHERS},
        [CLASS_SESSION] = {HOLDER_OTHERS},
        [CLASS_PEER] = {HOLDER_TRANSPORTS},
        [CLASS_CONTACT] = {HOLDER_TRANSPORTS, .retains_on_some_paths = true},
        [CLASS_INFO] = {.outlives_finalize = true},
    };

    return &rules[class];
}

/* Whether a field that points at the target holds a reference. The one exception is an
 * intercommunicator without a local communicator, which points at MPI_COMM_NULL instead. */
static inline bool field_retains(enum object_class holder, enum object_class target,
                                 bool target_is_predefined)
{
    return !(holder == CLASS_COMMUNICATOR && target == CLASS_COMMUNICATOR && target_is_predefined);
}
