/* Works out which objects in one ledger hold which others, and so which of them are lost. */
#pragma once

#include "src/readers/ledger_reader.h"

struct reachability {
    uint32_t holders;
    uint32_t lost_holders; /* the holders that are lost, or held only by lost objects */
    uint32_t handles;      /* the handles that the program holds */
    gint64 excess;
    uint32_t first_surplus; /* the slot of the earliest imbalance with a surplus, or 0 */
    /* The slot of a live communicator, window or file that may hold this object in a private field,
     * or 0. `first_owned` and `next_owned` link the objects of one possible owner. */
    uint32_t possible_owner;
    uint32_t first_owned;
    uint32_t next_owned;
    /* The last list of holds that counted this object, so that no list counts it twice. */
    const void *counted_in;
};

typedef struct {
    const Ledger *ledger;
    struct reachability *by_slot; /* by slot */
} ObjectGraph;

ObjectGraph *object_graph_new(const Ledger *ledger);
void object_graph_free(ObjectGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ObjectGraph, object_graph_free)

/* Whether nobody can free the object any more. That is so if it has no handle, no holder and no
 * possible owner. It is also so if only lost objects hold it, and it has a surplus reference that
 * would keep it alive even if they were freed. */
bool object_is_lost(const ObjectGraph *graph, const struct ledger_event *object);

/* Returns NULL for an object without a name. */
const char *object_name(const Ledger *ledger, const struct ledger_event *object);

/* Adds what the object keeps alive or retains to a list of Tally. */
void object_add_holds(const ObjectGraph *graph, const struct ledger_event *object,
                      GPtrArray *holds);

/* Appends the object and what it holds to a list of Node. */
void object_append_nodes(const ObjectGraph *graph, const struct ledger_event *object,
                         GPtrArray *nodes);

/* Whether the rank has ended without finalizing, and a reference to this object that no holder
 * accounts for could not have been dropped later. */
bool is_final_at_exit(const Ledger *ledger, const struct ledger_event *object);
