/* What the judge makes of a job as a whole: its outcome and its exit status. */
#include "tests/unit/ledger_rig.h"

#define IN_DUP "ompi_comm_dup:20 MPI_Comm_dup:70 app/main:3"
#define STEP "ompi_comm_activate:40 " IN_DUP

/* `note` is a part of the scenario's note, or NULL if that must be missing. */
static void assert_verdict(struct evidence evidence, enum exit_status status, const char *note)
{
    g_autoptr(Report) report = judge_run(evidence);
    const char *actual = result_scenario(report)->note;

    assert_int_equal(report_exit_status(report), status);
    if (note ? !actual || !strstr(actual, note) : actual != NULL)
        fail_msg("The note is: %s", actual);
}

static const struct evidence success = {.ending = ENDING_SUCCESS};
static const struct evidence failure = {.ending = ENDING_FAILURE};
static const struct evidence stopped = {.ending = ENDING_STOPPED};

TEST(a_job_is_clean_only_if_every_rank_left_a_whole_ledger)
{
    begin_rank(0, 2, LEDGER_FINALIZED);
    assert_verdict(success, EXIT_INCONCLUSIVE, "rank 1 is missing");
    begin_rank(1, 2, LEDGER_FINALIZED);
    assert_verdict(success, EXIT_CLEAN, NULL);
    assert_verdict(failure, EXIT_INCONCLUSIVE, "failed with no fault");
    rig->header.flags = LEDGER_INCOMPLETE;
    assert_verdict(success, EXIT_INCONCLUSIVE, "incomplete");
}

TEST(a_live_handle_is_a_leak_only_once_mpi_is_finalized)
{
    begin_rank(0, 1, LEDGER_RUNNING);
    add_communicator(IN_DUP, FLAG_HAS_HANDLE);
    assert_verdict((struct evidence){0}, EXIT_INCONCLUSIVE, "not finalized");
    rig->header.state = LEDGER_FINALIZED;
    assert_verdict(success, EXIT_FINDINGS, NULL);
}

TEST(a_fault_that_never_fired_is_not_clean)
{
    begin_rank(0, 1, LEDGER_FINALIZED);
    rig->header.rules = text("activate");
    assert_verdict(success, EXIT_INCONCLUSIVE, "never fired");
    add_fault(SITE_ACTIVATE, STEP, FLAG_REPORTED);
    assert_verdict(success, EXIT_CLEAN, NULL);
}

static void wait_in_dup(void)
{
    rig->header.call = text("MPI_Comm_dup");
    rig->header.call_serial = 5;
    rig->header.waiting_stack = stack("opal_progress:1 " STEP);
}

TEST(a_wait_for_a_rank_that_was_given_the_error_is_expected)
{
    begin_rank(0, 2, LEDGER_FINALIZED);
    add_fault(SITE_ACTIVATE, STEP, FLAG_REPORTED);
    begin_rank(1, 2, LEDGER_RUNNING);
    wait_in_dup();
    assert_verdict(stopped, EXIT_CLEAN, "Expected wait");
    add_fault(SITE_ACTIVATE, STEP, 0);
    assert_verdict(stopped, EXIT_FINDINGS, NULL);
}

TEST(a_job_that_was_at_work_has_timed_out)
{
    begin_rank(0, 1, LEDGER_RUNNING);
    add_fault(SITE_ACTIVATE, STEP, FLAG_REPORTED);
    rig->header.waiting_stack = stack("app/solve:8 app/main:3");
    assert_verdict((struct evidence){.ending = ENDING_STOPPED, .has_timed_out = true},
                   EXIT_INCONCLUSIVE, "timed out");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_is_clean_only_if_every_rank_left_a_whole_ledger),
        cmocka_unit_test(a_live_handle_is_a_leak_only_once_mpi_is_finalized),
        cmocka_unit_test(a_fault_that_never_fired_is_not_clean),
        cmocka_unit_test(a_wait_for_a_rank_that_was_given_the_error_is_expected),
        cmocka_unit_test(a_job_that_was_at_work_has_timed_out),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
