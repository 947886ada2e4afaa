/* Tells the user at once if a sweep's first scenarios all end at their errors. */
#pragma once

#include "reports/model/model.h"

struct early_advice {
    guint awaited; /* how many more scenarios have to abort; 0 when there is nothing to say */
};

struct early_advice early_advice_new(guint scenario_count);
void early_advice_note(struct early_advice *advice, const Scenario *scenario);
