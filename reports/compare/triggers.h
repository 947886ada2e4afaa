/* Works out the least that has to go wrong for a defect to show. */
#pragma once

#include "reports/model/model.h"

/* Lowers the defect's trigger to the least among the blame's scenarios, which are given by their
 * ids. */
void defect_add_triggers(Defect *defect, const Blame *blame, GHashTable *scenarios);
