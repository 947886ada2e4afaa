#include "preload/base/address_marks.h"
#include "preload/checks/call_end_scan.h"
#include "preload/checks/quarantine.h"
#include "preload/checks/refcount_check.h"
#include "tests/unit/shim_rig.h"

/* One MPI call, during which the object's count changes by so much and its holders do not. */
static void call_that_changes(struct object *object, int change)
{
    const struct active_call *call = call_push(&call_specs[CALL_MPI_Group_free], NULL, NULL);

    *layout_count_address(object_address(object)) += change;
    scan_later(object);
    scan_at_call_end(call);
    call_pop();
}

static int recorded_excess(const struct object *object)
{
    return object->imbalances ? ledger_event(object->imbalances)->imbalance.excess : 0;
}

TEST(a_count_that_matches_its_holders_is_not_recorded)
{
    struct object *group = track(CLASS_GROUP, new_group());

    call_that_changes(group, 0);
    assert_int_equal(count_records(RECORD_IMBALANCE), 0);
    assert_int_equal(group->record->count, 1);
}

TEST(a_surplus_is_recorded_once_and_withdrawn_when_it_is_returned)
{
    struct object *group = track(CLASS_GROUP, new_group());

    call_that_changes(group, 2);
    call_that_changes(group, 0);
    assert_int_equal(count_records(RECORD_IMBALANCE), 1);
    assert_int_equal(recorded_excess(group), 2);
    assert_int_equal(ledger_event(group->imbalances)->imbalance.expected, 1);
    call_that_changes(group, -2);
    assert_int_equal(count_records(RECORD_IMBALANCE), 0);
}

TEST(a_deficit_is_not_made_good_by_a_later_surplus)
{
    struct object *group = track(CLASS_GROUP, new_group());

    group->holder_counts[HOLDER_HANDLES]++;
    call_that_changes(group, 0);
    assert_int_equal(recorded_excess(group), -1);
    call_that_changes(group, 1);
    assert_int_equal(recorded_excess(group), 1);
    assert_int_equal(count_records(RECORD_IMBALANCE), 2);
}

TEST(an_error_path_does_not_make_good_an_earlier_surplus)
{
    struct object *group = track(CLASS_GROUP, new_group());
    unsigned before = count_records(RECORD_IMBALANCE);

    call_that_changes(group, 1);
    struct active_call *call = call_push(&call_specs[CALL_MPI_Comm_dup], NULL, NULL);
    call->went_wrong = true;
    --*layout_count_address(object_address(group));
    scan_later(group);
    scan_at_call_end(call);
    call_pop();
    assert_int_equal(count_records(RECORD_IMBALANCE), before + 2);
}

/* Its destructor has run, and Open MPI now calls free. */
static void bury(void *address)
{
    struct object *object = object_pin(track(CLASS_GROUP, address));

    object->record->flags |= FLAG_DEAD;
    assert_true(quarantine_admits(object));
    quarantine_expect_free(object, address);
    assert_true(quarantine_takes(address));
}

TEST(the_quarantine_keeps_the_last_256_objects)
{
    void *first = new_group();

    quarantine_start(true);
    bury(first);
    for (int more = 0; more < 255; more++)
        bury(new_group());
    assert_non_null(object_find(CLASS_GROUP, first));
    bury(new_group());
    assert_null(object_find(CLASS_GROUP, first));
    assert_int_equal(count_records(RECORD_MISUSE), 0);
}

TEST(a_release_of_a_dead_object_is_recorded)
{
    MPI_Group group = new_group();

    quarantine_start(true);
    bury(group);
    MPI_Group_free(&group);
    assert_int_equal(count_records(RECORD_MISUSE), 1);
}

TEST(a_block_freed_twice_is_recorded_only_after_a_fault)
{
    unsigned before = count_records(RECORD_MISUSE);
    void *block = g_malloc(64);

    /* No free hook ran when the previous test's object was released. */
    this_thread.expected_free = NULL;
    block_set_state(block, BLOCK_PLAIN);
    quarantine_start(true);
    assert_false(quarantine_takes(block));
    quarantine_keep_blocks(true);
    assert_true(quarantine_takes(block));
    assert_int_equal(count_records(RECORD_MISUSE), before);
    assert_true(quarantine_takes(block));
    assert_int_equal(count_records(RECORD_MISUSE), before + 1);
}

TEST(a_free_after_the_last_release_is_recorded_and_held_back)
{
    unsigned before = count_records(RECORD_MISUSE);
    void *group = new_group();

    quarantine_keep_blocks(false);
    bury(group);
    assert_true(quarantine_takes(group));
    assert_int_equal(count_records(RECORD_MISUSE), before + 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_count_that_matches_its_holders_is_not_recorded),
        cmocka_unit_test(a_surplus_is_recorded_once_and_withdrawn_when_it_is_returned),
        cmocka_unit_test(a_deficit_is_not_made_good_by_a_later_surplus),
        cmocka_unit_test(an_error_path_does_not_make_good_an_earlier_surplus),
        cmocka_unit_test(the_quarantine_keeps_the_last_256_objects),
        cmocka_unit_test(a_release_of_a_dead_object_is_recorded),
        cmocka_unit_test(a_block_freed_twice_is_recorded_only_after_a_fault),
        cmocka_unit_test(a_free_after_the_last_release_is_recorded_and_held_back),
    };

    return cmocka_run_group_tests(tests, start_shim, stop_shim);
}
