/* Finds the retain or release behind a wrong reference count, from the changes that a replay with a
 * watchpoint recorded. */
#include "common/ompi_facts.h"
#include "src/judge/blame/rules.h"
#include "src/judge/evidence/history.h"
#include "src/judge/evidence/stack_overlap.h"

/* The changes that remain when each release has cancelled the latest retain before it. */
struct unmatched {
    GPtrArray *retains;
    GPtrArray *releases;
};

static void unmatched_clear(struct unmatched *unmatched)
{
    g_ptr_array_unref(unmatched->retains);
    g_ptr_array_unref(unmatched->releases);
}

/* Of the changes in the calls from `first` to `last`. Those outside any wrapped call, such as the
 * clean-up in MPI_Finalize, have the serial number 0. */
static struct unmatched unmatched_in(const GPtrArray *changes, guint64 first, guint64 last)
{
    struct unmatched unmatched = {g_ptr_array_new(), g_ptr_array_new()};

    EACH (struct ledger_event *, change, changes) {
        if (change->serial < first || change->serial > last)
            continue;
        if (change->history.change > 0)
            g_ptr_array_add(unmatched.retains, change);
        else if (unmatched.retains->len > 0)
            g_ptr_array_remove_index(unmatched.retains, unmatched.retains->len - 1);
        else
            g_ptr_array_add(unmatched.releases, change);
    }
    return unmatched;
}

static const struct ledger_event *last_of(const GPtrArray *changes)
{
    return changes->len ? g_ptr_array_index(changes, changes->len - 1) : NULL;
}

/* Two changes in a row from one line, or NULL. That is the likeliest kind of mistake. */
static const struct ledger_event *repeated(const Ledger *ledger, const GPtrArray *changes)
{
    for (guint index = 1; index < changes->len; index++) {
        const struct ledger_event *earlier = g_ptr_array_index(changes, index - 1);
        const struct ledger_event *later = g_ptr_array_index(changes, index);
        struct overlap overlap =
            stack_overlap(ledger_stack(ledger, earlier->stack), ledger_stack(ledger, later->stack));
        if (overlap.exists && overlap.in_first == 0 && overlap.in_second == 0 &&
            frames_are_same_call(frame_at(ledger_stack(ledger, earlier->stack), 0),
                                 frame_at(ledger_stack(ledger, later->stack), 0)))
            return later;
    }
    return NULL;
}

static struct suspect at(const Ledger *ledger, enum mistake mistake,
                         const struct ledger_event *event)
{
    return (struct suspect){mistake, event ? ledger_stack(ledger, event->stack) : NULL};
}

static struct suspect missing_release(const Ledger *ledger, const Observation *observation,
                                      const GPtrArray *changes)
{
    EACH_EVENT (death, ledger, RECORD_DEATH) {
        if (death->serial == observation->serial &&
            death->death.held_class == observation->object->kind &&
            death->death.held_ordinal == observation->object->object.ordinal)
            return at(ledger, MISTAKE_KEPT_BY_DESTRUCTOR, death);
    }
    /* A release that did not happen has no stack, so the other half of the pair is named. */
    __attribute__((cleanup(unmatched_clear))) struct unmatched before =
        unmatched_in(changes, 1, observation->serial);
    return at(ledger, MISTAKE_RETAIN_NOT_RELEASED, last_of(before.retains));
}

static struct suspect surplus(const Ledger *ledger, const Observation *observation,
                              const GPtrArray *changes, const GPtrArray *retains)
{
    if (retains->len == 0)
        return missing_release(ledger, observation, changes);
    const struct ledger_event *twice = repeated(ledger, retains);
    if (!twice && observation->birth_serial == observation->serial)
        return suspect_maker(ledger_stack(ledger, observation->object->stack),
                             observation->finding->class);
    struct suspect suspect = at(ledger, MISTAKE_EXTRA_RETAIN, twice ? twice : last_of(retains));
    suspect.index = !twice && suspect.stack && suspect.stack->len > 1 &&
                    ompi_retains_for_caller(frame_function(frame_at(suspect.stack, 0)));
    return suspect;
}

/* Likewise, a retain that did not happen is named by the release that was meant to match it. */
static struct suspect missing_retain(const Ledger *ledger, const Observation *observation,
                                     const GPtrArray *changes)
{
    guint64 tried = observation->serial;

    EACH (const struct ledger_event *, change, changes) {
        if (change->serial <= tried)
            continue;
        tried = change->serial;
        __attribute__((cleanup(unmatched_clear))) struct unmatched later =
            unmatched_in(changes, tried, tried);
        if (later.releases->len > 0)
            return at(ledger, MISTAKE_RELEASE_NOT_RETAINED, last_of(later.releases));
    }
    return (struct suspect){0};
}

/* The result has no stack if the ledger has no exact history of the object. */
struct suspect at_unmatched_change(const struct symptom *symptom)
{
    const Ledger *ledger = symptom->ledger;
    const Observation *observation = symptom->observation;
    g_autoptr(GPtrArray) changes = history_changes(observation->finding, ledger);

    if (changes->len == 0 || ledger->header.flags & LEDGER_NO_WATCHPOINTS)
        return (struct suspect){0};
    __attribute__((cleanup(unmatched_clear))) struct unmatched in_call =
        unmatched_in(changes, observation->serial, observation->serial);
    if (observation->finding->kind != KIND_OVER_RELEASE)
        return surplus(ledger, observation, changes, in_call.retains);
    if (in_call.releases->len == 0)
        return missing_retain(ledger, observation, changes);
    const struct ledger_event *twice = repeated(ledger, in_call.releases);
    struct suspect suspect =
        at(ledger, MISTAKE_EXTRA_RELEASE, twice ? twice : last_of(in_call.releases));
    suspect.index = twice ? 0 : skip_freeing_functions(suspect.stack, 0);
    return suspect;
}

/* The program's own second free has a stack, and needs no history. */
bool has_wrong_count(const struct symptom *symptom)
{
    return symptom->observation->event &&
           (symptom->finding->owner == OWNER_MPI || finding_is_of_null(symptom->finding));
}

bool history_names_place(const struct symptom *symptom)
{
    return has_wrong_count(symptom) && at_unmatched_change(symptom).stack;
}

struct suspect at_call_with_wrong_count(const struct symptom *symptom)
{
    const char *note =
        "Only the call is known. With --history, a replay looks for the retain or the release.";

    if (symptom->ledger->header.flags & LEDGER_NO_WATCHPOINTS)
        note = "Only the call is known, since watchpoints are not available here; see commfault "
               "doctor.";
    else if (ledger_next(symptom->ledger, NULL, RECORD_HISTORY))
        note = "Only the call is known: every retain and release in the count's history has its "
               "match.";
    return (struct suspect){.note = note, .needs_replay = true};
}

/* For an object of another class. Its replay records the changes by a hash of its address. */
struct suspect at_later_retain(const struct symptom *symptom)
{
    const Ledger *ledger = symptom->ledger;
    const struct ledger_event *object = symptom->observation->object;
    g_autoptr(GPtrArray) changes = history_changes_of(ledger, NULL, object->lost.address_hash);
    guint64 serial = object->lost.retaining_serial;
    __attribute__((cleanup(unmatched_clear))) struct unmatched unmatched =
        serial ? unmatched_in(changes, serial, serial) : unmatched_in(changes, 1, G_MAXUINT64);
    const struct ledger_event *retain = last_of(unmatched.retains);

    if (!retain || !retain->stack || retain->flags & FLAG_SAMPLED)
        return (struct suspect){.path = symptom->path,
                                .note = "Only the call is known: a reference to the object was "
                                        "taken after its birth, and never released.",
                                .needs_replay = true};
    struct suspect suspect = suspect_maker(ledger_stack(ledger, retain->stack), NULL);
    suspect.mistake = MISTAKE_RETAIN_NOT_RELEASED;
    suspect.path = symptom->path;
    return suspect;
}
