#include "src/judge/evidence/growth.h"

enum {
    FEWEST = 4,
    MISSED_BIRTHS = 3,
    SLACK = 8
};

void growth_add(struct growth *growth, const Ledger *ledger, guint64 serial)
{
    double birth_fraction = (double)serial / ((double)ledger->header.last_handle_serial + 1);

    growth->first_serial = growth->count++ ? MIN(growth->first_serial, serial) : serial;
    growth->last_serial = MAX(growth->last_serial, serial);
    growth->births[(int)MIN(birth_fraction * GROWTH_POINTS, GROWTH_POINTS - 1)]++;
}

/* A group is growing if it was still gaining objects when the program made its last handle, that
 * is, if its last birth was at most a few of its average intervals before then. */
void growth_judge(const struct growth *growth, const Ledger *ledger, Finding *finding)
{
    gint64 total = 0;

    if (growth->count < FEWEST)
        return;
    double pace =
        (double)(growth->last_serial - growth->first_serial) / (double)(growth->count - 1);
    finding->is_growing = (double)growth->last_serial + MISSED_BIRTHS * pace + SLACK >=
                          (double)ledger->header.last_handle_serial;
    for (int point = 0; point < GROWTH_POINTS; point++) {
        total += growth->births[point];
        g_array_append_val(finding->growth, total);
    }
}
