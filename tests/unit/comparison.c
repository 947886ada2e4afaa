/* Compares the reports of two imagined builds of a program. */
#include "tests/unit/ledger_rig.h"

/* Each stack is where the program leaks one communicator. The list ends with NULL. */
static Report *run_leaking(enum ledger_state state, const char *const *stacks)
{
    begin_rank(0, 1, state);
    for (; *stacks; stacks++)
        add_communicator(*stacks, FLAG_HAS_HANDLE);
    return judge_run((struct evidence){.ending = ENDING_SUCCESS});
}

#define LEAKING(...) run_leaking(LEDGER_FINALIZED, (const char *[]){__VA_ARGS__, NULL})

/* `expected` has each defect's change and line, as in "new:8 fixed:9". Frees both reports. */
static void assert_changes(Report *before, Report *after, const char *expected)
{
    g_autoptr(GPtrArray) changes = g_ptr_array_new();

    report_filters_apply(&(ReportFilters){.baseline = before}, after);
    const GPtrArray *lists[] = {after->defects, after->gone_defects};
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++) {
        EACH (const Defect *, defect, lists[list])
            g_ptr_array_add(changes, (char *)text_printf("%s:%d", change_names[defect->change],
                                                         (int)defect->place.line));
    }
    assert_string_equal(texts_joined(changes, " "), expected);
    entity_unref(before);
    entity_unref(after);
}

TEST(a_leak_stays_the_same_when_its_line_moves)
{
    assert_changes(LEAKING("app/solve:8 app/main:30"), LEAKING("app/solve:12 app/main:34"),
                   "unchanged:12");
}

TEST(more_objects_from_one_line_have_grown_and_fewer_have_not)
{
    assert_changes(LEAKING("app/solve:8"), LEAKING("app/solve:8", "app/solve:8"), "grown:8");
    assert_changes(LEAKING("app/solve:8", "app/solve:8"), LEAKING("app/solve:8"), "unchanged:8");
}

TEST(a_leak_in_another_function_is_new_although_one_was_fixed)
{
    assert_changes(LEAKING("app/solve:8 app/main:30"), LEAKING("app/plot:20 app/main:31"),
                   "new:20 fixed:8");
}

TEST(a_job_that_did_not_end_has_fixed_nothing)
{
    assert_changes(LEAKING("app/solve:8"), run_leaking(LEDGER_RUNNING, (const char *[]){NULL}),
                   "not-compared:8");
}

#define IN_DUP "mpi/ompi_comm_dup:20 mpi/MPI_Comm_dup:5 app/main:30"

/* One of two ranks' scenarios at the site `alloc`, or with no `point` the run without a fault. */
static Report *fail_allocation(const char *point, uint16_t result, bool leaks)
{
    g_autoptr(Scenario) planned = entity_new(&scenario_schema);

    planned->id = text_of(point ?: "no fault");
    planned->point = text_of(point);
    planned->fault_free_run = point ? text_of("no fault") : NULL;
    planned->rank_count = 2;
    for (int rank = 0; rank < 2; rank++) {
        begin_rank(rank, 2, LEDGER_FINALIZED);
        if (point)
            add_fault(SITE_ALLOC, "mpi/ompi_comm_activate:9 " IN_DUP, result);
        if (leaks)
            add_communicator("mpi/ompi_comm_set:7 " IN_DUP, 0);
    }
    return judge_planned(planned, (struct evidence){.ending = ENDING_SUCCESS});
}

/* The first allocation always leads to the leak. */
static Report *sweep_allocations(uint16_t second_result, bool second_leaks)
{
    g_autoptr(GPtrArray) results = entity_list_new();

    g_ptr_array_add(results, fail_allocation(NULL, 0, false));
    g_ptr_array_add(results, fail_allocation("alloc@1", second_result, true));
    g_ptr_array_add(results, fail_allocation("alloc@2", second_result, second_leaks));
    return report_of(results, &(ReportFilters){0});
}

TEST(a_known_leak_at_one_more_allocation_has_grown_unless_a_race_decides)
{
    assert_changes(sweep_allocations(FLAG_REPORTED, false), sweep_allocations(FLAG_REPORTED, true),
                   "grown:20");
    assert_changes(sweep_allocations(FLAG_SWALLOWED, false),
                   sweep_allocations(FLAG_SWALLOWED, true), "unchanged:20");
}

/* The error of `activate` is dropped, and a race decides whether the rank then waits for ever. */
static Report *drop_error(bool hangs)
{
    g_autoptr(GPtrArray) results = entity_list_new();
    g_autoptr(Scenario) planned = entity_new(&scenario_schema);

    g_ptr_array_add(results, fail_allocation(NULL, 0, false));
    planned->id = planned->point = text_of("activate@1");
    planned->fault_free_run = text_of("no fault");
    planned->rank_count = 2;
    for (int rank = 0; rank < 2; rank++) {
        begin_rank(rank, 2, hangs ? LEDGER_RUNNING : LEDGER_FINALIZED);
        add_fault(SITE_ACTIVATE, "mpi/ompi_comm_activate:9 " IN_DUP, FLAG_SWALLOWED);
        if (hangs)
            rig->header.waiting_stack = stack("mpi/opal_progress:1 mpi/MPI_Barrier:2 app/main:31");
    }
    g_ptr_array_add(results,
                    judge_planned(planned, (struct evidence){.ending = hangs ? ENDING_STOPPED
                                                                             : ENDING_SUCCESS}));
    return report_of(results, &(ReportFilters){0});
}

TEST(a_hang_after_a_known_dropped_error_is_no_worse)
{
    Report *hanging = drop_error(true);

    assert_int_equal(hanging->findings->len, 2);
    assert_changes(drop_error(false), hanging, "unchanged:9");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_leak_stays_the_same_when_its_line_moves),
        cmocka_unit_test(more_objects_from_one_line_have_grown_and_fewer_have_not),
        cmocka_unit_test(a_leak_in_another_function_is_new_although_one_was_fixed),
        cmocka_unit_test(a_job_that_did_not_end_has_fixed_nothing),
        cmocka_unit_test(a_known_leak_at_one_more_allocation_has_grown_unless_a_race_decides),
        cmocka_unit_test(a_hang_after_a_known_dropped_error_is_no_worse),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
