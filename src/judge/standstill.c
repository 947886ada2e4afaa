#include "src/judge/standstill.h"

#include "inject/sites.h"
#include "reports/model/identity.h"
#include "src/judge/blame/blame.h"
#include "src/judge/evidence/fault_path.h"
#include "src/judge/findings/consequences.h"
#include "src/judge/findings/errors.h"

/* How likely a rank is to be the one that the others wait for. */
enum {
    HAS_FINISHED,
    WAITS_IN_FINALIZE,
    WAITS,
    WAITS_AFTER_ITS_ERROR,
    WAS_NOT_GIVEN_ITS_ERROR,
};

void standstill_clear(struct standstill *standstill)
{
    g_clear_pointer(&standstill->hang, entity_unref);
}

static unsigned suspicion_of(const Ledger *ledger, const struct ledger_event *fault)
{
    if (ledger->header.state == LEDGER_FINALIZED)
        return HAS_FINISHED;
    if (fault && !(fault->flags & FLAG_REPORTED))
        return WAS_NOT_GIVEN_ITS_ERROR;
    if (is_in_finalize(ledger))
        return WAITS_IN_FINALIZE;
    return fault ? WAITS_AFTER_ITS_ERROR : WAITS;
}

/* The first fault of the job names the hang. */
static void prepare_hang(struct standstill *standstill, const Ledger *ledger,
                         const struct ledger_event *fault)
{
    /* The site mpi_call runs none of Open MPI's code. */
    bool is_of_mpi = ledger_is_of_workload(ledger) || (fault && fault->kind != SITE_MPI_CALL);

    if (standstill->hang && (standstill->has_fault || !fault))
        return;
    g_autoptr(Finding) earlier = standstill->hang;
    standstill->hang = finding_new(ledger, KIND_HANG, is_of_mpi ? OWNER_MPI : OWNER_APPLICATION,
                                   ledger_text(ledger, fault ? fault->call : ledger->header.call),
                                   ledger_stack(ledger, fault ? fault->stack : 0));
    standstill->hang->scope = ledger_scope_at(ledger, ledger->header.serial);
    /* Nobody waits for a rank that has finished, so the blame stays with an earlier one. */
    if (earlier && finding_blame(earlier) && suspicion_of(ledger, fault) == HAS_FINISHED)
        g_ptr_array_add(standstill->hang->blames, entity_ref(finding_blame(earlier)));
    else
        standstill->suspicion = HAS_FINISHED;
}

void standstill_add_rank(struct standstill *standstill, const Ledger *ledger,
                         const Collector *findings)
{
    const struct ledger_header *header = &ledger->header;
    const struct ledger_event *fault = fault_before_end(ledger);

    if (header->state != LEDGER_KILLED)
        prepare_hang(standstill, ledger, fault);
    if (fault && !standstill->has_fault)
        standstill->discriminator = fault_discriminator(ledger, fault);
    standstill->has_fault |= fault != NULL;
    if (header->state == LEDGER_KILLED || suspicion_of(ledger, fault) <= standstill->suspicion)
        return;
    Finding *hang = standstill->hang;
    standstill->suspicion = suspicion_of(ledger, fault);
    hang->is_owner_unknown =
        hang->owner == OWNER_MPI && !ends_on_error_path(ledger) && !ledger_is_of_workload(ledger);
    g_ptr_array_set_size(hang->blames, 0);
    finding_identify(hang, NULL, false);
    link_consequence(&(Observation){hang, header->call ? header->call_serial : 0,
                                    header->call ? header->subject_serial : 0},
                     findings->observations);
    g_ptr_array_add(hang->blames, blame_hang(ledger, hang));
}

/* Whether the fault has taken some rank out of an operation in which the others still wait. */
static bool may_wait_for_missing_rank(const RankOutcomes *outcomes, const Finding *hang)
{
    const Blame *blame = finding_blame(hang);

    if (!outcomes->has_reported_fault || outcomes->waiting->len == 0)
        return false;
    /* Ranks whose messages have failed at different points may still need one another. */
    if (outcomes->has_fault_between_peers && outcomes->has_stuck_rank)
        return !blame || blame->mistake != MISTAKE_ERROR_DROPPED;
    return (fault_was_partial(outcomes) || outcomes->has_fault_between_peers) &&
           !outcomes->has_stuck_rank;
}

static bool nobody_is_missing(const RankOutcomes *outcomes)
{
    return !outcomes->has_stuck_rank &&
           (all_got_the_same_error(outcomes) || all_wait_in_one_creation(outcomes));
}

static void report_hang(struct standstill *standstill, const RankOutcomes *outcomes,
                        Collector *findings)
{
    Finding *hang = g_steal_pointer(&standstill->hang);
    const GArray *ranks = outcomes->waiting->len ? outcomes->waiting : outcomes->unfinished;
    const char *discriminator = standstill->discriminator;

    g_array_set_size(hang->ranks, 0);
    g_array_append_vals(hang->ranks, ranks->data, ranks->len);
    EACH (const Frame *, frame, hang->stack) {
        if (findings->spans_calls && !discriminator && frame->is_exported)
            discriminator = frame->function;
    }
    rank_outcomes_list_waits(outcomes, hang->other_stacks);
    if (hang->stack->len)
        add_labelled_stack(hang->other_stacks, "after the fault at", hang->stack);
    collect(findings, hang, discriminator);
    collector_merge_rank(findings);
}

void standstill_judge(struct standstill *standstill, const struct evidence *evidence,
                      RankOutcomes *outcomes, Scenario *scenario, Collector *findings)
{
    /* What is left is the launcher, or the program's work after MPI_Finalize. */
    if (!standstill->hang || !outcomes->has_running_rank)
        return;
    bool seems_expected = may_wait_for_missing_rank(outcomes, standstill->hang);
    if (evidence->has_timed_out && (evidence->was_busy || outcomes->has_busy_rank)) {
        rank_outcomes_note_problem(outcomes,
                                   text_of("The job timed out: it was still at work when it was "
                                           "stopped. Give it longer with --timeout."));
        rank_outcomes_list_waits(outcomes, scenario->waiting);
    } else if (seems_expected && !nobody_is_missing(outcomes)) {
        scenario->note = text_of(
            "Expected wait: the fault fired on some ranks only, and the others waited for "
            "them until the job was stopped. That comes from the fault, not from a defect.");
        rank_outcomes_list_waits(outcomes, scenario->waiting);
    } else {
        scenario->is_cut_short = true;
        standstill->hang->detail = evidence->ending_text;
        standstill->hang->revision = seems_expected ? 3 : 0;
        report_hang(standstill, outcomes, findings);
    }
}
