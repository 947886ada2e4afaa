/* Who holds each object of one ledger. */
#pragma once

#include "src/readers/ledger_reader.h"

struct reachability {
    uint32_t holders;
    uint32_t lost_holders; /* those of them that are lost, or held only by lost objects */
    uint32_t handles;      /* the program's */
    gint64 excess;
    uint32_t first_surplus; /* slots */
    uint32_t possible_owner;        /* a live communicator, window or file that may keep it unseen */
    uint32_t first_owned;
    uint32_t next_owned;
    const void *counted_in; /* the last list of holds that it was added to */
};

typedef struct {
    const Ledger *ledger;
    struct reachability *of; /* by slot */
} ObjectGraph;

ObjectGraph *object_graph_new(const Ledger *ledger);
void object_graph_free(ObjectGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ObjectGraph, object_graph_free)

/* Nobody can free it any more: it has no handle and no holder, or else a surplus reference that
 * would keep it alive even if the lost objects that hold it were freed. */
bool object_is_lost(const ObjectGraph *graph, const struct ledger_event *object);

/* NULL for an object without one. */
const char *object_name(const Ledger *ledger, const struct ledger_event *object);

/* Adds what the object keeps alive or retains to a list of Tally. */
void object_add_holds(const ObjectGraph *graph, const struct ledger_event *object,
                      GPtrArray *holds);

/* Appends the object and what it holds to a list of Node. */
void object_draw(const ObjectGraph *graph, const struct ledger_event *object, GPtrArray *nodes);
