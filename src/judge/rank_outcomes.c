#include "src/judge/rank_outcomes.h"

#include "inject/calls.h"
#include "reports/model/frames.h"
#include "src/judge/evidence/fault_path.h"

struct wait {
    const char *call;
    GPtrArray *stack;
    GArray *ranks;
};

static void wait_free(void *data)
{
    struct wait *wait = data;

    g_ptr_array_unref(wait->stack);
    g_array_unref(wait->ranks);
    g_free(wait);
}

RankOutcomes *rank_outcomes_new(void)
{
    RankOutcomes *outcomes = g_new0(RankOutcomes, 1);

    outcomes->unfinished = g_array_new(false, false, sizeof(gint64));
    outcomes->waiting = g_array_new(false, false, sizeof(gint64));
    outcomes->faults = g_hash_table_new(NULL, NULL);
    outcomes->waits_by_stack = g_hash_table_new(NULL, NULL);
    outcomes->waits = g_ptr_array_new_with_free_func(wait_free);
    return outcomes;
}

void rank_outcomes_free(RankOutcomes *outcomes)
{
    g_array_unref(outcomes->unfinished);
    g_array_unref(outcomes->waiting);
    g_hash_table_unref(outcomes->faults);
    g_hash_table_unref(outcomes->waits_by_stack);
    g_ptr_array_unref(outcomes->waits);
    g_free(outcomes);
}

void rank_outcomes_note_problem(RankOutcomes *outcomes, const char *problem)
{
    if (!outcomes->problem)
        outcomes->problem = problem;
}

static void expect_rank(RankOutcomes *outcomes, gint64 rank)
{
    gint64 first = outcomes->next_rank;

    if (rank < first)
        rank_outcomes_note_problem(outcomes,
                                   text_printf("Rank %" G_GINT64_FORMAT " has two ledgers.", rank));
    else if (rank > first && !outcomes->missing_ledger)
        outcomes->missing_ledger =
            rank == first + 1
                ? text_printf("The ledger of rank %" G_GINT64_FORMAT " is missing.", first)
                : text_printf("The ledgers of ranks %" G_GINT64_FORMAT "-%" G_GINT64_FORMAT
                              " are missing.",
                              first, rank - 1);
    outcomes->next_rank = rank + 1;
}

void rank_outcomes_close(RankOutcomes *outcomes)
{
    if (outcomes->job_size)
        expect_rank(outcomes, outcomes->job_size);
    outcomes->job_size = outcomes->next_rank = 0;
    ranks_normalize(outcomes->unfinished);
}

static void add_faults(RankOutcomes *outcomes, const Ledger *ledger)
{
    outcomes->fired_rules |= ledger->header.fired_rules;
    const struct ledger_event *last = last_injected_fault(ledger);
    if (last && last->flags & FLAG_REPORTED && last->kind != SITE_MPI_CALL &&
        (!outcomes->failed_call || outcomes->failed_call == ledger_text(ledger, last->call))) {
        outcomes->failed_call = ledger_text(ledger, last->call);
        outcomes->ranks_with_error++;
    }
    EACH_EVENT (fault, ledger, RECORD_FAULT) {
        if (fault->hit.is_real)
            continue;
        /* Count down the participants that did not have this fault. For a local step, such as an
         * allocation, every rank of the job counts, because any of them may be waiting for it. */
        void *key = GSIZE_TO_POINTER(fault->hit.creation);
        void *unfaulted;
        if (!g_hash_table_lookup_extended(outcomes->faults, key, NULL, &unfaulted))
            unfaulted = GUINT_TO_POINTER(key ? fault->hit.participants : ledger->header.size);
        g_hash_table_insert(outcomes->faults, key,
                            GUINT_TO_POINTER(MAX(GPOINTER_TO_UINT(unfaulted), 1) - 1));
        const char *call = ledger_text(ledger, fault->call);
        const struct call_spec *spec = call ? start_or_end_call_named(call) : NULL;
        outcomes->has_fault_in_start |= spec && spec->traits & STARTS_MPI;
        outcomes->has_fault_between_peers |= site_has(fault->kind, DEPENDS_ON_PEER);
        outcomes->has_stuck_rank |= !fault_is_resolved(fault) && fault->kind != SITE_KILL;
        outcomes->has_reported_fault |= (fault->flags & FLAG_REPORTED) != 0;
    }
}

bool fault_was_partial(const RankOutcomes *outcomes)
{
    GHashTableIter faults;

    g_hash_table_iter_init(&faults, outcomes->faults);
    for (void *unfaulted; g_hash_table_iter_next(&faults, NULL, &unfaulted);) {
        if (unfaulted)
            return true;
    }
    return outcomes->fired_rules && outcomes->has_unfaulted_rank;
}

bool all_got_the_same_error(const RankOutcomes *outcomes)
{
    return outcomes->ranks_with_error == outcomes->ledger_count;
}

bool all_wait_in_one_creation(const RankOutcomes *outcomes)
{
    return outcomes->ranks_in_creation == outcomes->ledger_count;
}

/* Returns the index of the first frame worth showing for a waiting rank. The frames inside Open
 * MPI's polling loop are skipped, because they depend on when the rank was interrupted. */
static guint first_frame_to_show(const GPtrArray *stack)
{
    guint first = first_outside_polling(stack);

    for (guint index = first; index < stack->len; index++) {
        const Frame *frame = g_ptr_array_index(stack, index);
        if (frame->is_exported || frame->origin == ORIGIN_PROGRAM)
            return index;
    }
    return first;
}

static void add_wait(RankOutcomes *outcomes, const Ledger *ledger)
{
    const GPtrArray *stack = ledger_stack(ledger, ledger->header.waiting_stack);
    const char *call = ledger_text(ledger, ledger->header.call);
    g_autoptr(GString) key = g_string_new(call);
    guint first = first_frame_to_show(stack);
    gint64 rank = ledger->header.rank;

    for (guint index = first; index < stack->len; index++) {
        const Frame *frame = g_ptr_array_index(stack, index);
        if (frame->origin == ORIGIN_PROGRAM || frame->origin == ORIGIN_LIBRARY)
            g_string_append(key, frame_text(frame));
    }
    struct wait *wait = g_hash_table_lookup(outcomes->waits_by_stack, text_of(key->str));
    if (!wait) {
        wait = g_new(struct wait, 1);
        *wait = (struct wait){call, entity_list_new(), g_array_new(false, false, sizeof rank)};
        for (guint index = first; index < stack->len; index++)
            g_ptr_array_add(wait->stack, entity_ref(g_ptr_array_index(stack, index)));
        g_hash_table_insert(outcomes->waits_by_stack, (char *)text_of(key->str), wait);
        g_ptr_array_add(outcomes->waits, wait);
    }
    outcomes->has_busy_rank |= stack_runs_own_code(stack);
    outcomes->has_running_rank |= !ledger_shows_exit(ledger);
    if (!is_in_finalize(ledger))
        g_array_append_val(outcomes->waiting, rank);
    if (call && ledger->header.creation &&
        (!outcomes->creation || outcomes->creation == ledger->header.creation)) {
        outcomes->creation = ledger->header.creation;
        outcomes->ranks_in_creation++;
    }
    g_array_append_val(wait->ranks, rank);
    g_array_append_val(outcomes->unfinished, rank);
}

void rank_outcomes_list_waits(const RankOutcomes *outcomes, GPtrArray *stacks)
{
    EACH (const struct wait *, wait, outcomes->waits) {
        ranks_normalize(wait->ranks);
        add_labelled_stack(stacks,
                           text_printf("%s, %s%s", ranks_text(wait->ranks),
                                       wait->call ? "in " : "standing at",
                                       wait->call ? wait->call : ""),
                           wait->stack);
    }
}

/* Returns why the ledger cannot be trusted to show everything, or NULL. */
static const char *problem_of(const Ledger *ledger)
{
    const struct ledger_header *header = &ledger->header;
    const char *message = ledger_text(ledger, header->message);

    if (header->state == LEDGER_REFUSED)
        return text_printf("The shim switched itself off: %s.", message ? message : "?");
    if (header->flags & LEDGER_INCOMPLETE)
        return text_printf("The ledger of rank %d is incomplete: %s.", header->rank,
                           header->write_error ? g_strerror(header->write_error)
                                               : "it could not grow");
    if (header->flags & LEDGER_HOOKS_BYPASSED)
        return text_of("Open MPI made communicators, but the shim's hooks saw none of the steps. "
                       "Its libmpi binds its own calls in a way that the shim could not redirect; "
                       "build it without -Bsymbolic-functions and link-time optimisation.");
    if (header->flags & LEDGER_SHIM_CRASHED && header->signal)
        return text_printf(
            "Rank %d crashed inside commfault's shim. Either Open MPI's objects were overwritten, "
            "which --valgrind can show, or this is a bug in commfault.",
            header->rank);
    return NULL;
}

void rank_outcomes_add(RankOutcomes *outcomes, const Ledger *ledger)
{
    const struct ledger_header *header = &ledger->header;

    rank_outcomes_note_problem(outcomes, problem_of(ledger));
    outcomes->ledger_count++;
    if (!outcomes->rules)
        outcomes->rules = ledger_text(ledger, header->rules);
    outcomes->has_unfaulted_rank |= !header->fired_rules;
    if (header->rank < 0) {
        outcomes->has_unstarted = outcomes->has_running_rank = true;
        g_array_append_val(outcomes->waiting, (gint64){0});
        return;
    }
    outcomes->rank_count = MAX(outcomes->rank_count, header->size);
    add_faults(outcomes, ledger);
    /* A snapshot stands alone, and its rank has not ended. */
    if (header->flags & LEDGER_SNAPSHOT)
        return;
    if (header->job != outcomes->job)
        rank_outcomes_close(outcomes);
    outcomes->job = header->job;
    outcomes->job_size = MAX(outcomes->job_size, header->size);
    expect_rank(outcomes, header->rank);
    outcomes->has_crash |= header->signal != 0;
    outcomes->has_exit |= ledger_shows_exit(ledger);
    if (header->state != LEDGER_FINALIZED && header->state != LEDGER_KILLED)
        add_wait(outcomes, ledger);
}
