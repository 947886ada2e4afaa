#include "preload/stacks/stacks.h"
#include "tests/unit/shim_rig.h"

static const struct stack *captured;

static void capture(void *item G_GNUC_UNUSED, void *context G_GNUC_UNUSED)
{
    captured = stack_capture();
}

/* This program counts as the shim, whose frames are left out, so the stack runs through GLib. */
__attribute__((noinline)) static const struct stack *capture_through_glib(void)
{
    g_list_foreach(&(GList){0}, capture, NULL);
    return captured;
}

TEST(the_same_stack_is_stored_once)
{
    /* These are volatile so that the compiler does not give the first pass its own code. */
    const struct stack *volatile first = NULL;
    volatile unsigned records = 0;

    for (volatile int pass = 0; pass < 3; pass++) {
        const struct stack *stack = capture_through_glib();
        first = first ? first : stack;
        records = records ? records : count_records(RECORD_STACK);
        assert_ptr_equal(stack, first);
        assert_int_equal(count_records(RECORD_STACK), records);
    }
}

TEST(two_callers_at_the_same_depth_are_told_apart)
{
    const struct stack *one = capture_through_glib();
    const struct stack *other = capture_through_glib();

    assert_ptr_not_equal(one, other);
    assert_int_equal(one->depth, other->depth);
}

#define TEN_TIMES(code) code code code code code code code code code code

__attribute__((noinline)) static void capture_from_100_places(const struct stack **stacks)
{
    /* NOLINTNEXTLINE(bugprone-macro-repeated-side-effects): each copy is a call site */
    TEN_TIMES(TEN_TIMES(*stacks++ = capture_through_glib();))
}

TEST(many_stacks_with_the_same_inner_frames_are_all_recognised)
{
    enum {
        LAST = UNWINDINGS_BEFORE_POSITION + 2
    };
    const struct stack *stacks[LAST + 1][100];

    for (volatile int pass = 0; pass <= LAST; pass++)
        capture_from_100_places(stacks[pass]);
    assert_memory_equal(stacks[0], stacks[LAST], sizeof stacks[0]);
    for (int index = 0; index < 100; index++) {
        assert_ptr_not_equal(stacks[LAST][index], stacks[LAST][(index + 1) % 100]);
        assert_int_equal(stacks[LAST][index]->unwindings, UNWINDINGS_BEFORE_POSITION);
    }
}

TEST(a_stack_matches_its_functions_and_libraries_only)
{
    const struct stack *stack = capture_through_glib();

    assert_true(stack_matches(stack, "g_list_for*"));
    assert_true(stack_matches(stack, "libglib-2.0.so*"));
    assert_false(stack_matches(stack, "libmpi*"));
    assert_false(stack->called_by_mpi);
}

static int capture_in_callback(MPI_Comm communicator G_GNUC_UNUSED, int keyval G_GNUC_UNUSED,
                               void *value, void *context)
{
    capture(value, context);
    return MPI_SUCCESS;
}

TEST(a_call_from_open_mpi_is_recognised)
{
    int keyval;

    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, capture_in_callback, &keyval, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, keyval, NULL);
    MPI_Comm_delete_attr(MPI_COMM_SELF, keyval);
    assert_true(captured->called_by_mpi);
    MPI_Comm_free_keyval(&keyval);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_same_stack_is_stored_once),
        cmocka_unit_test(two_callers_at_the_same_depth_are_told_apart),
        cmocka_unit_test(many_stacks_with_the_same_inner_frames_are_all_recognised),
        cmocka_unit_test(a_stack_matches_its_functions_and_libraries_only),
        cmocka_unit_test(a_call_from_open_mpi_is_recognised),
    };

    return cmocka_run_group_tests(tests, start_shim, stop_shim);
}
