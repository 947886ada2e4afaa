/* Makes findings of the lost objects whose holders the shim does not know, such as datatypes,
 * requests and the modules of components. */
#pragma once

#include "src/judge/evidence/collector.h"

/* Call it after the other leaks have been collected. In a run without a fault, `fault_free_losses`
 * receives every loss, even one that is no finding. */
void find_other_class_leaks(const Ledger *ledger, Collector *findings,
                            Collector *fault_free_losses);

/* The serial number of the call that is to blame for the object; 0 if that is not known. */
static inline guint64 lost_object_serial(const struct ledger_event *object)
{
    return object->lost.retaining_call ? object->lost.retaining_serial : object->serial;
}

/* Whether the call that made the object gave the program a handle to it. */
bool lost_object_was_handed_out(const Ledger *ledger, const struct ledger_event *object);

/* The MPI function under which a lost object or block was made, or NULL. */
const char *lost_object_birth_call(const Ledger *ledger, const struct ledger_event *object);

bool lost_objects_were_sought(const Ledger *ledger);

/* How the loss was seen, as the end of a sentence about the object. */
const char *lost_object_fate(const Ledger *ledger);
