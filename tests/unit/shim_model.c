#include "preload/checks/pointer_search.h"
#include "preload/model/handles.h"
#include "preload/model/holders.h"
#include "preload/model/requests.h"
#include "tests/unit/shim_rig.h"

static const struct call_spec *const irecv = &call_specs[CALL_MPI_Irecv];

TEST(objects_are_found_after_the_table_has_grown)
{
    static char requests[5000];
    size_t before = store.requests.count;

    for (size_t index = 0; index < sizeof requests; index++)
        object_list(object_reserve(CLASS_REQUEST), &requests[index]);
    assert_int_equal(store.requests.count, before + sizeof requests);
    for (size_t index = 0; index < sizeof requests; index++) {
        struct object *object = object_find(CLASS_REQUEST, &requests[index]);
        assert_ptr_equal(object_address(object), &requests[index]);
        assert_null(object_find(CLASS_DATATYPE, &requests[index]));
        object_unlist(object);
        assert_null(object_find(CLASS_REQUEST, &requests[index]));
    }
    assert_int_equal(store.requests.count, before);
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

    handle_acquire(group, &(struct acquisition){spec, 1, &handles[0], stack_capture()});
    handle_acquire(group, &(struct acquisition){spec, 2, &handles[1], stack_capture()});
    assert_true(handle_release(group, &handles[0]));
    assert_int_equal(ledger_event(group->handles)->serial, 2);
    assert_true(handle_release(group, &handles[1]));
    assert_false(handle_release(group, &handles[1]));
    assert_int_equal(count_records(RECORD_HANDLE), 0);
    MPI_Group_free(&handles[0]);
}

TEST(a_request_has_one_object_however_often_it_is_handed_out)
{
    void *request = MPI_REQUEST_NULL;
    struct acquisition acquisition = {irecv, 1, &request, stack_capture()};
    const struct object *object = request_at(request);

    assert_null(request_held(request));
    assert_int_equal(object->record->type, RECORD_FREE);
    for (int handles = 1; handles <= 2; handles++) {
        assert_ptr_equal(handle_acquire_untracked(CLASS_REQUEST, request, &acquisition), object);
        assert_int_equal(request_held(request)->holder_counts[HOLDER_HANDLES], handles);
        assert_int_equal(object->record->type, RECORD_OBJECT);
    }
}

static size_t count_heap_objects(void)
{
    size_t count = 0;

    for (struct heap_object *object = NULL; (object = heap_objects_before(object));)
        count += heap_object_lives(object);
    return count;
}

TEST(only_heap_objects_that_pile_up_reach_the_store)
{
    static int64_t blocks[1000][2];

    for (int round = 0; round < 100000; round++) {
        heap_objects_add(blocks[0], 0, 16);
        heap_objects_remove(blocks[0]);
    }
    heap_objects_add(blocks[0], 0, 16);
    assert_int_equal(count_heap_objects(), 1);
    assert_int_equal(store.heap_objects.count, 0);
    for (size_t index = 1; index < G_N_ELEMENTS(blocks); index++)
        heap_objects_add(blocks[index], 0, 16);
    assert_true(store.heap_objects.count > 0);
    heap_objects_remove(blocks[0]);
    assert_int_equal(count_heap_objects(), G_N_ELEMENTS(blocks) - 1);
    assert_ptr_equal(heap_object_address(heap_objects_oldest()), blocks[1]);
    heap_objects_clear();
    assert_false(heap_objects_have(blocks[1]));
}

static void search_two_roots(struct pointer_search *search)
{
    for (int index = 0; index < 2; index++)
        pointer_search_from(search, (void **)search->context + index, sizeof(void *));
}

/* Three plain blocks in a row lead to an object, and the search may pass two. It gets there from
 * the second block, also if it has met that block before. */
TEST(the_search_finds_the_same_in_either_order_of_its_roots)
{
    void **blocks[4];

    shim.notes_block_sizes = true;
    for (int index = 3; index >= 0; index--) {
        blocks[index] = g_malloc0(32);
        *blocks[index] = index < 3 ? blocks[index + 1] : NULL;
        block_set_size(blocks[index], 32);
    }
    for (int first = 0; first < 2; first++) {
        void *roots[] = {blocks[first], blocks[1 - first]};
        heap_objects_add(blocks[3], 0, 32);
        assert_true(pointer_search_run((struct pointer_search){1, 2, roots}, search_two_roots));
        assert_int_equal(heap_objects_find(blocks[3])->reached_from, 1);
        heap_objects_clear();
    }
    for (int index = 0; index < 4; index++)
        g_free(blocks[index]);
    shim.notes_block_sizes = false;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(objects_are_found_after_the_table_has_grown),
        cmocka_unit_test(a_dead_object_stays_until_its_last_pin_goes),
        cmocka_unit_test(holders_are_counted_once_and_dropped_again),
        cmocka_unit_test(the_variable_tells_which_of_two_handles_was_freed),
        cmocka_unit_test(a_request_has_one_object_however_often_it_is_handed_out),
        cmocka_unit_test(only_heap_objects_that_pile_up_reach_the_store),
        cmocka_unit_test(the_search_finds_the_same_in_either_order_of_its_roots),
    };

    return cmocka_run_group_tests(tests, start_shim, stop_shim);
}
