#include "src/judge/evidence/history.h"

enum {
    MAX_KEPT_CHANGES = 2000
};

static int by_sequence(const void *left, const void *right)
{
    guint32 first = (*(const struct ledger_event *const *)left)->history.sequence;
    guint32 second = (*(const struct ledger_event *const *)right)->history.sequence;

    return (first > second) - (first < second);
}

GPtrArray *history_changes_of(const Ledger *ledger, const char *class, gint64 ordinal)
{
    GPtrArray *events = g_ptr_array_new();

    EACH_EVENT (event, ledger, RECORD_HISTORY) {
        if ((class ? class_name(event->kind) == class : event->kind == CLASS_NONE) &&
            event->history.ordinal == ordinal)
            g_ptr_array_add(events, (void *)event);
    }
    g_ptr_array_sort(events, by_sequence);
    return events;
}

GPtrArray *history_changes(const Finding *finding, const Ledger *ledger)
{
    return history_changes_of(ledger, finding->class, finding->subject_ordinal);
}

static CountChange *add_change(Finding *finding, const Ledger *ledger,
                               const struct ledger_event *event)
{
    CountChange *change = entity_append_new(finding->history, &count_change_schema);

    change->change = event->history.change;
    change->count = event->count;
    change->call = ledger_text(ledger, event->call);
    entity_append_all(change->stack, ledger_stack(ledger, event->stack));
    return change;
}

/* Pairs each release with the latest unpaired retain, and folds both. `direction` is 1 if the
 * defect is an extra retain and -1 if it is an extra release; changes the other way are always
 * folded. If no change in that direction remains, the faulty one was paired with a legitimate
 * change. We cannot tell which it is, so all changes in that direction are shown. */
static void fold_pairs(const GPtrArray *suspects, int direction)
{
    g_autoptr(GPtrArray) retains = g_ptr_array_new();
    bool has_culprit = false;

    EACH (CountChange *, change, suspects) {
        if (change->change > 0) {
            g_ptr_array_add(retains, change);
        } else if (retains->len > 0) {
            CountChange *retain = g_ptr_array_steal_index(retains, retains->len - 1);
            change->is_folded = retain->is_folded = true;
        }
    }
    EACH (const CountChange *, change, suspects)
        has_culprit |= !change->is_folded && change->change * direction > 0;
    EACH (CountChange *, change, suspects) {
        if (change->change * direction < 0)
            change->is_folded = true;
        else if (!has_culprit)
            change->is_folded = false;
    }
}

void history_read(Finding *finding, const Ledger *ledger)
{
    g_autoptr(GPtrArray) events = history_changes(finding, ledger);
    g_autoptr(GPtrArray) suspects = g_ptr_array_new();
    guint64 guilty_call = (guint64)finding->subject_serial;
    bool is_sampled = ledger->header.flags & LEDGER_NO_WATCHPOINTS;
    guint unbalanced = 0;

    /* Only the changes in the call to blame are suspects. In every other call the count stayed in
     * step with the holders, so those changes are folded. */
    EACH (const struct ledger_event *, event, events) {
        guilty_call = guilty_call ? guilty_call : event->serial;
        bool is_suspect = event->serial == guilty_call;
        if (finding->history->len >= MAX_KEPT_CHANGES * (is_suspect ? 2U : 1U))
            continue;
        CountChange *change = add_change(finding, ledger, event);
        change->is_folded = !is_suspect;
        if (is_suspect)
            g_ptr_array_add(suspects, change);
    }
    if (!is_sampled)
        fold_pairs(suspects, finding->kind == KIND_LEAK || finding->kind == KIND_REF_LEAK ? 1 : -1);
    EACH (const CountChange *, change, suspects)
        unbalanced += !change->is_folded;
    finding->history_note = text_printf(
        "%s%s on rank %" G_GINT64_FORMAT ", of which %u balance and are folded%s",
        is_sampled
            ? "watchpoints are not available here, so the count was read at each hooked step: "
            : "",
        counted(events->len, "change"), finding->subject_rank, events->len - unbalanced,
        ledger->header.flags & LEDGER_CUT_SHORT ? "; later ones were not recorded" : "");
}
