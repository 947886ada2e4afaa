/* Each test is one rule of src/judge/blame/blame.c, beside the rule that takes over without it. */
#include "tests/unit/ledger_rig.h"

#define IN_DUP "ompi_comm_dup:20 MPI_Comm_dup:70 app/main:3"
#define BIRTH "ompi_comm_set:10 ompi_comm_dup:12 MPI_Comm_dup:70 app/main:3"
#define STEP "ompi_comm_activate:40 " IN_DUP

static void assert_blame(enum launch_ending ending, const char *rule, const char *function,
                         gint64 line)
{
    g_autoptr(Report) report = judge_run((struct evidence){.ending = ending});

    assert_int_equal(report->defects->len, 1);
    const Defect *defect = report->defects->pdata[0];
    assert_string_equal(defect->rule, rule);
    assert_string_equal(defect->place.function, function);
    assert_int_equal(defect->place.line, line);
}

TEST(a_leak_without_a_fault_is_the_makers_and_with_one_the_error_paths)
{
    begin_rank(0, 1, LEDGER_FINALIZED);
    add_communicator(BIRTH, 0);
    assert_blame(ENDING_SUCCESS, "maker", "ompi_comm_dup", 12);
    add_fault(SITE_ACTIVATE, STEP, FLAG_REPORTED);
    assert_blame(ENDING_SUCCESS, "error-path", "ompi_comm_dup", 20);
}

TEST(an_object_that_outlives_its_holder_is_lost_at_the_holders_release)
{
    begin_rank(0, 1, LEDGER_FINALIZED);
    uint32_t local = add_communicator(BIRTH, 0);
    add_fault(SITE_ADD_COMM, STEP, FLAG_REPORTED);
    ADD(RECORD_DEATH, CLASS_COMMUNICATOR, .stack = stack("ompi_comm_activate:44 " IN_DUP),
        .death = {5, 99, CLASS_COMMUNICATOR, rig->records[local].event.object.ordinal});
    assert_blame(ENDING_SUCCESS, "holder-released", "ompi_comm_activate", 44);
}

TEST(the_programs_leak_is_at_the_line_that_got_the_handle)
{
    begin_rank(0, 1, LEDGER_FINALIZED);
    add_communicator("MPI_Comm_dup:70 app/solve:8 app/main:3", FLAG_HAS_HANDLE);
    assert_blame(ENDING_SUCCESS, "program-handle", "solve", 8);
}

static uint32_t begin_over_release(const char *name)
{
    begin_rank(0, 1, LEDGER_FINALIZED);
    uint32_t object = add_communicator(BIRTH, FLAG_PREDEFINED | FLAG_INITIAL);
    rig->records[object].event.object.name = text(name);
    ADD(RECORD_IMBALANCE, CLASS_COMMUNICATOR, 0, text("MPI_Comm_dup"), stack(IN_DUP),
        .target = object, .serial = 5, .imbalance = {-1, 2, 1});
    return rig->records[object].event.object.ordinal;
}

TEST(a_wrong_count_needs_its_history)
{
    uint32_t ordinal = begin_over_release("MPI_COMM_WORLD");

    assert_blame(ENDING_SUCCESS, "call-only", "MPI_Comm_dup", 0);
    ADD(RECORD_HISTORY, CLASS_COMMUNICATOR, .stack = stack("ompi_comm_free:5 " IN_DUP), .count = 1,
        .serial = 5, .history = {ordinal, -1, 1});
    assert_blame(ENDING_SUCCESS, "count-history", "ompi_comm_dup", 20);
}

TEST(a_step_that_leaves_null_is_blamed_before_the_caller_that_releases_it)
{
    begin_over_release("MPI_COMM_NULL");
    add_fault(SITE_ADD_COMM, STEP, FLAG_REPORTED);
    ADD(RECORD_NULL_RELEASE, .stack = stack("ompi_comm_dup:22 MPI_Comm_dup:70 app/main:3"),
        .serial = 5);
    assert_blame(ENDING_SUCCESS, "null-released", "ompi_comm_dup", 22);
    ADD(RECORD_DEATH, CLASS_COMMUNICATOR, .stack = stack("ompi_comm_activate:44 " IN_DUP),
        .death = {5, 99});
    assert_blame(ENDING_SUCCESS, "null-left-by-step", "ompi_comm_activate", 44);
}

TEST(of_two_releases_the_error_paths_is_blamed_or_else_the_later)
{
    begin_rank(0, 1, LEDGER_FINALIZED);
    ADD(RECORD_MISUSE, CLASS_GROUP, 0, text("MPI_Finalize"),
        stack("ompi_comm_finalize:90 MPI_Finalize:30 app/main:9"), .serial = 6,
        .misuse.death_stack = stack("ompi_comm_dup:22 MPI_Comm_dup:70 app/main:3"));
    assert_blame(ENDING_SUCCESS, "later-use", "ompi_comm_finalize", 90);
    add_fault(SITE_ACTIVATE, STEP, FLAG_REPORTED);
    assert_blame(ENDING_SUCCESS, "early-release", "ompi_comm_dup", 22);
}

TEST(a_swallowed_error_is_the_last_function_that_was_given_it)
{
    begin_rank(0, 1, LEDGER_FINALIZED);
    uint32_t fault = add_fault(SITE_ACTIVATE, STEP, FLAG_SWALLOWED);
    add_way_out(fault, "ompi_comm_dup:20", OUT_OF_RESOURCE);
    add_way_out(fault, "MPI_Comm_dup:70", 0);
    assert_blame(ENDING_SUCCESS, "swallowed-error", "ompi_comm_dup", 20);
}

static void begin_crash(enum site site, const char *frames, uint16_t flags)
{
    begin_rank(0, 1, LEDGER_RUNNING);
    add_fault(site, STEP, flags);
    rig->header.signal = SIGSEGV;
    rig->header.signal_stack = stack(frames);
}

TEST(a_crash_is_in_the_clean_up_or_comes_from_the_step)
{
    const char *in_clean_up = "destruct:7 ompi_comm_dup:22 MPI_Comm_dup:70 app/main:3";
    const char *later = "ompi_comm_finalize:90 MPI_Finalize:30 app/main:9";

    begin_crash(SITE_ACTIVATE, in_clean_up, 0);
    assert_blame(ENDING_FAILURE, "crash-in-clean-up", "destruct", 7);
    begin_crash(SITE_ACTIVATE, later, FLAG_REPORTED);
    assert_blame(ENDING_FAILURE, "later-crash", "ompi_comm_activate", 40);
    begin_crash(SITE_ALLOC, later, FLAG_REPORTED);
    assert_blame(ENDING_FAILURE, "crash-site", "ompi_comm_finalize", 90);
}

TEST(a_crash_after_an_allocation_is_at_the_function_that_did_not_check_it)
{
    begin_crash(SITE_ALLOC, "opal_info_dup:7 ompi_comm_activate:41 " IN_DUP, 0);
    assert_blame(ENDING_FAILURE, "unchecked-result", "ompi_comm_activate", 41);
    begin_crash(SITE_ALLOC, "opal_info_dup:7 ompi_comm_dup:22 MPI_Comm_dup:70 app/main:3", 0);
    assert_blame(ENDING_FAILURE, "crash-site", "opal_info_dup", 7);
}

TEST(a_hang_is_at_the_function_that_waits_in_the_clean_up)
{
    begin_rank(0, 1, LEDGER_RUNNING);
    uint32_t fault = add_fault(SITE_ACTIVATE, STEP, 0);
    rig->header.waiting_stack = stack("opal_progress:1 mca_coll_barrier:2 tidy_up:33 "
                                      "ompi_comm_dup:22 MPI_Comm_dup:70 app/main:3");
    assert_blame(ENDING_STOPPED, "wait-in-clean-up", "tidy_up", 33);
    rig->header.waiting_stack = stack("opal_progress:1 ompi_comm_split_type:9 go_on:34 "
                                      "ompi_comm_dup:22 MPI_Comm_dup:70 app/main:3");
    assert_blame(ENDING_STOPPED, "wait-in-clean-up", "go_on", 34);
    add_way_out(fault, "ompi_comm_activate:40", OUT_OF_RESOURCE);
    add_way_out(fault, "ompi_comm_dup:20", 0);
    assert_blame(ENDING_STOPPED, "dropped-error", "ompi_comm_activate", 40);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_leak_without_a_fault_is_the_makers_and_with_one_the_error_paths),
        cmocka_unit_test(an_object_that_outlives_its_holder_is_lost_at_the_holders_release),
        cmocka_unit_test(the_programs_leak_is_at_the_line_that_got_the_handle),
        cmocka_unit_test(a_wrong_count_needs_its_history),
        cmocka_unit_test(a_step_that_leaves_null_is_blamed_before_the_caller_that_releases_it),
        cmocka_unit_test(of_two_releases_the_error_paths_is_blamed_or_else_the_later),
        cmocka_unit_test(a_swallowed_error_is_the_last_function_that_was_given_it),
        cmocka_unit_test(a_crash_is_in_the_clean_up_or_comes_from_the_step),
        cmocka_unit_test(a_crash_after_an_allocation_is_at_the_function_that_did_not_check_it),
        cmocka_unit_test(a_hang_is_at_the_function_that_waits_in_the_clean_up),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
