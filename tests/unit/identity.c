#include "reports/model/identity.h"
#include "tests/unit/unit.h"

static Finding *leak_at(GPtrArray *list, enum owner owner, const char *function, gint64 line,
                        const char *module)
{
    Finding *finding = entity_append_new(list, &finding_schema);

    finding->kind = KIND_LEAK;
    finding->owner = owner;
    finding->call = "MPI_Comm_dup";
    *(Frame *)entity_append_new(finding->stack, &frame_schema) = (Frame){
        function, "a.c", line, module, line * 16, owner == OWNER_MPI ? ORIGIN_MPI : ORIGIN_PROGRAM,
        true};
    finding_identify(finding, NULL, false);
    return finding;
}

TEST(open_mpis_leak_keeps_its_id_across_lines_names_and_clones)
{
    g_autoptr(GPtrArray) list = entity_list_new();
    const char *id = leak_at(list, OWNER_MPI, "ompi_comm_set_nb", 10, "/a/libmpi.so.40")->id;

    assert_string_equal(
        leak_at(list, OWNER_MPI, "ompi_comm_set_nb.part.0", 99, "/b/libopen_mpi.so")->id, id);
    assert_string_not_equal(
        leak_at(list, OWNER_MPI, "ompi_comm_allocate", 10, "/a/libmpi.so.40")->id, id);
}

TEST(twins_are_numbered_by_line_and_not_by_discovery)
{
    g_autoptr(GPtrArray) before = entity_list_new();
    g_autoptr(GPtrArray) after = entity_list_new();
    const Finding *upper = leak_at(before, OWNER_APPLICATION, "solve", 8, "app");
    const Finding *lower = leak_at(before, OWNER_APPLICATION, "solve", 9, "app");
    const Finding *moved_lower = leak_at(after, OWNER_APPLICATION, "solve", 10, "app");
    const Finding *moved_upper = leak_at(after, OWNER_APPLICATION, "solve", 9, "app");

    findings_assign_ids(before);
    findings_assign_ids(after);
    assert_string_not_equal(upper->id, lower->id);
    assert_string_equal(upper->id, moved_upper->id);
    assert_string_equal(lower->id, moved_lower->id);
}

TEST(ranks_read_as_ranges)
{
    g_autoptr(GArray) ranks = g_array_new(false, false, sizeof(gint64));

    g_array_append_vals(ranks, (gint64[]){0, 1, 2, 5, 7, 8}, 6);
    assert_string_equal(ranks_text(ranks), "ranks 0-2,5,7-8");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(open_mpis_leak_keeps_its_id_across_lines_names_and_clones),
        cmocka_unit_test(twins_are_numbered_by_line_and_not_by_discovery),
        cmocka_unit_test(ranks_read_as_ranges),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
