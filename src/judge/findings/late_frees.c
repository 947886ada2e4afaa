#include "src/judge/findings/late_frees.h"

#include "src/judge/evidence/growth.h"

/* A library may well keep a few objects until the end. */
enum {
    FEWEST_LATE_FREES = 10
};

/* The objects that were made at one place and stayed for one reason. */
struct pile {
    const struct ledger_event *birth;
    const struct ledger_event *reason; /* a RECORD_KEPT_ALIVE or a RECORD_LATE_FREE */
    struct growth growth;
};

static void add_to_piles(GPtrArray *piles, GHashTable *by_key, const Ledger *ledger,
                         const struct ledger_event *birth, const struct ledger_event *reason)
{
    void *key = GSIZE_TO_POINTER((gsize)reason->stack << 32 | birth->stack);
    struct pile *pile = g_hash_table_lookup(by_key, key);

    if (!pile) {
        pile = g_new0(struct pile, 1);
        *pile = (struct pile){birth, reason};
        g_hash_table_insert(by_key, key, pile);
        g_ptr_array_add(piles, pile);
    }
    growth_add(&pile->growth, ledger, birth->serial);
}

static Finding *finding_for(const Ledger *ledger, const struct pile *pile)
{
    Finding *finding =
        finding_new(ledger, KIND_LEAK, OWNER_APPLICATION, ledger_text(ledger, pile->birth->call),
                    ledger_stack(ledger, pile->birth->stack));

    finding->class = class_name(pile->birth->kind);
    finding->scope = ledger_scope_at(ledger, pile->birth->serial);
    finding->count = pile->growth.count;
    growth_judge(&pile->growth, ledger, finding);
    return finding;
}

static void report_late_frees(const Ledger *ledger, const struct pile *pile, Collector *warnings)
{
    g_autoptr(Finding) finding = finding_for(ledger, pile);

    if (finding->count < FEWEST_LATE_FREES || !finding->is_growing)
        return;
    finding->detail = text_of(
        "They are freed, but only inside MPI_Finalize. A longer job would run out of context ids.");
    add_labelled_stack(finding->other_stacks, "freed at",
                       ledger_stack(ledger, pile->reason->late_free.stack));
    collect(warnings, g_steal_pointer(&finding), "late");
}

/* If the program has also leaked the handle of the holder, freeing that is the cure for both. */
static const char *leak_of(const struct ledger_event *holder, const Collector *findings)
{
    EACH (const Observation *, observation, findings->observations) {
        const struct ledger_event *leaked = observation->object;
        if (leaked && leaked->kind == holder->kind && leaked->stack == holder->stack)
            return observation->finding->dedup_key;
    }
    return NULL;
}

static void report_kept_alive(const Ledger *ledger, const struct pile *pile, Collector *findings,
                              Collector *warnings)
{
    const struct ledger_event *holder = pile->reason;
    const char *class = holder->kind == CLASS_MESSAGE ? "message" : "request";
    const char *call = ledger_text(ledger, holder->call);
    bool is_send = call && strcasestr(call, "send");

    /* The leak of the send's own handle says all that is certain. */
    if (is_send && holder->flags & FLAG_HAS_HANDLE)
        return;
    Finding *finding = finding_for(ledger, pile);
    finding->detail = text_printf(
        "The program freed it, but a %s from %s is still pending, and keeps it and its context id.",
        class, call ? call : "?");
    finding->actual = 1;
    finding->caused_by = leak_of(holder, findings);
    tally_add(finding->holders, class, 1);
    add_labelled_stack(finding->other_stacks, text_printf("kept alive by the %s made at", class),
                       ledger_stack(ledger, holder->stack));
    collect(is_send ? warnings : findings, finding, call)->event = holder;
}

void find_late_frees(const Ledger *ledger, Collector *findings, Collector *warnings)
{
    g_autoptr(GPtrArray) piles = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new(NULL, NULL);

    EACH_EVENT (holder, ledger, RECORD_KEPT_ALIVE) {
        const struct ledger_event *object = ledger_event(ledger, holder->target, RECORD_OBJECT);
        if (object && !(object->flags & FLAG_DEAD) && !(holder->flags & FLAG_EXCUSED))
            add_to_piles(piles, by_key, ledger, object, holder);
    }
    EACH_EVENT (late_free, ledger, RECORD_LATE_FREE)
        add_to_piles(piles, by_key, ledger, late_free, late_free);
    EACH (const struct pile *, pile, piles) {
        if (pile->reason->type == RECORD_LATE_FREE)
            report_late_frees(ledger, pile, warnings);
        else
            report_kept_alive(ledger, pile, findings, warnings);
    }
}
