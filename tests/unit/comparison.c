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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_leak_stays_the_same_when_its_line_moves),
        cmocka_unit_test(more_objects_from_one_line_have_grown_and_fewer_have_not),
        cmocka_unit_test(a_leak_in_another_function_is_new_although_one_was_fixed),
        cmocka_unit_test(a_job_that_did_not_end_has_fixed_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
