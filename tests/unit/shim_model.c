#include "preload/model/handles.h"
#include "preload/model/holders.h"
#include "preload/model/request_cache.h"
#include "tests/unit/shim_rig.h"

static const struct call_spec *const irecv = &call_specs[CALL_MPI_Irecv];

TEST(objects_are_found_after_the_table_has_grown)
{
    static char requests[5000];
    size_t before = objects_listed();

    for (size_t index = 0; index < sizeof requests; index++)
        object_list(object_reserve(CLASS_REQUEST), &requests[index]);
    assert_int_equal(objects_listed(), before + sizeof requests);
    for (size_t index = 0; index < sizeof requests; index++) {
        struct object *object = object_find(CLASS_REQUEST, &requests[index]);
        assert_ptr_equal(object_address(object), &requests[index]);
        assert_null(object_find(CLASS_DATATYPE, &requests[index]));
        object_unlist(object);
        assert_null(object_find(CLASS_REQUEST, &requests[index]));
    }
    assert_int_equal(objects_listed(), before);
}

TEST(a_dead_object_stays_until_its_last_pin_goes)
{
    MPI_Group group = new_group();
    struct object *object = object_pin(object_pin(track(CLASS_GROUP, group)));

    object->record->flags |= FLAG_DEAD;
    object_unpin(object);
    assert_ptr_equal(object_find(CLASS_GROUP, group), object);
    assert_false(object_is_readable(object));
    object_unpin(object);
    assert_null(object_find(CLASS_GROUP, group));
    assert_int_equal(object->record->type, RECORD_FREE);
    MPI_Group_free(&group);
}

TEST(holders_are_counted_once_and_dropped_again)
{
    MPI_Group members = new_group();
    MPI_Comm made;
    struct field fields[MAX_FIELDS];

    MPI_Comm_create(MPI_COMM_WORLD, members, &made);
    layout_fields(CLASS_COMMUNICATOR, made, fields);
    struct object *communicator = track(CLASS_COMMUNICATOR, made);
    struct object *group = track(CLASS_GROUP, fields[0].value);
    struct object *proc = track(CLASS_PROC, layout_group(fields[0].value).procs[0]);
    for (int pass = 0; pass < 2; pass++) {
        holders_scan(communicator);
        holders_scan(group);
        assert_int_equal(group->holder_counts[HOLDER_COMMUNICATORS],
                         2); /* as local and as remote group */
        assert_int_equal(proc->holder_counts[HOLDER_GROUPS], 1);
    }
    assert_true(group->needs_check && proc->needs_check);
    holders_drop(communicator);
    holders_drop(group);
    assert_int_equal(group->holder_counts[HOLDER_COMMUNICATORS], 0);
    assert_int_equal(proc->holder_counts[HOLDER_GROUPS], 0);
    MPI_Comm_free(&made);
    MPI_Group_free(&members);
}

TEST(the_variable_tells_which_of_two_handles_was_freed)
{
    MPI_Group handles[2] = {new_group()};
    struct object *group = track(CLASS_GROUP, handles[0]);
    const struct call_spec *spec = &call_specs[CALL_MPI_Comm_group];

    handle_acquire(group, &(struct acquisition){spec, 1, &handles[0]});
    handle_acquire(group, &(struct acquisition){spec, 2, &handles[1]});
    assert_true(handle_release(group, &handles[0]));
    assert_int_equal(ledger_event(group->handles)->serial, 2);
    assert_true(handle_release(group, &handles[1]));
    assert_false(handle_release(group, &handles[1]));
    assert_int_equal(count_records(RECORD_HANDLE), 0);
    MPI_Group_free(&handles[0]);
}

TEST(a_request_that_is_handed_out_twice_moves_from_the_cache_to_the_table)
{
    void *request = MPI_REQUEST_NULL;

    assert_true(request_cache_acquire(irecv, &request, NULL));
    assert_true(request_cache_release(request));
    assert_false(request_cache_release(request));
    assert_true(request_cache_acquire(irecv, &request, NULL));
    assert_false(request_cache_acquire(irecv, &request, NULL));
    assert_false(request_cache_release(request));
    assert_int_equal(object_find(CLASS_REQUEST, request)->holder_counts[HOLDER_HANDLES], 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(objects_are_found_after_the_table_has_grown),
        cmocka_unit_test(a_dead_object_stays_until_its_last_pin_goes),
        cmocka_unit_test(holders_are_counted_once_and_dropped_again),
        cmocka_unit_test(the_variable_tells_which_of_two_handles_was_freed),
        cmocka_unit_test(a_request_that_is_handed_out_twice_moves_from_the_cache_to_the_table),
    };

    return cmocka_run_group_tests(tests, start_shim, stop_shim);
}
