/* Judges whether the objects that are made at one place are still piling up. */
#pragma once

#include "src/readers/ledger_reader.h"

enum {
    GROWTH_POINTS = 10
};

struct growth {
    gint64 count;
    guint64 first_serial;
    guint64 last_serial;
    gint64 births[GROWTH_POINTS]; /* in each tenth of the run */
};

void growth_add(struct growth *growth, const Ledger *ledger, guint64 serial);

/* Sets the finding's `is_growing` and `growth`. */
void growth_judge(const struct growth *growth, const Ledger *ledger, Finding *finding);
