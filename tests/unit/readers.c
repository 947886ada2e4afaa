/* Seeded mutations of the stored samples. The fuzzers do the same at length. */
#include "src/engine/store/output_folder.h"
#include "tests/fuzz/exercises.h"
#include "tests/unit/unit.h"

enum {
    ROUNDS = 400
};

static void mutate(GByteArray *bytes, GRand *random, bool keeps_length)
{
    guint place = (guint)g_rand_int_range(random, 0, (gint32)bytes->len);
    guint source = (guint)g_rand_int_range(random, 0, (gint32)bytes->len);

    if (keeps_length || g_rand_boolean(random))
        bytes->data[place] = bytes->data[source];
    else if (bytes->len > 1)
        g_byte_array_remove_index(bytes, place);
}

static void check_mutants(const char *path, exercise *run, bool keeps_length)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree char *sample = NULL;
    gsize size = 0;
    int accepted = 0;

    assert_true(g_file_get_contents(path, &sample, &size, NULL));
    assert_true(try_input(run, sample, size));
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GByteArray) bytes =
            g_byte_array_append(g_byte_array_new(), (guint8 *)sample, (guint)size);
        for (int change = 0; change <= round % (keeps_length ? 400 : 3); change++)
            mutate(bytes, random, keeps_length);
        accepted += try_input(run, bytes->data, bytes->len);
    }
    assert_in_range(accepted, 1, ROUNDS - 1);
}

TEST(campaigns)
{
    check_mutants("campaign.yaml", exercise_campaign, false);
}

TEST(suppressions)
{
    check_mutants("suppressions.yaml", exercise_suppressions, false);
}

TEST(reports)
{
    check_mutants("report.json", exercise_report, false);
}

TEST(small_baselines)
{
    check_mutants("baseline.json", exercise_report, false);
}

TEST(diffs)
{
    check_mutants("../change.diff", exercise_diff, false);
}

TEST(journals)
{
    check_mutants("results/" JOURNAL_NAME, exercise_journal, false);
}

TEST(ledgers_without_a_checksum)
{
    check_mutants("../unsealed.ledger", exercise_ledger, true);
}

TEST(a_report_is_written_as_it_was_read)
{
    g_autoptr(json_t) stored = json_load_file("report.json", 0, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(Report) report = report_from_json(stored, &error);
    g_autoptr(json_t) written = report_to_json(report);

    assert_true(json_equal(stored, written));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(campaigns),
        cmocka_unit_test(suppressions),
        cmocka_unit_test(reports),
        cmocka_unit_test(small_baselines),
        cmocka_unit_test(diffs),
        cmocka_unit_test(journals),
        cmocka_unit_test(ledgers_without_a_checksum),
        cmocka_unit_test(a_report_is_written_as_it_was_read),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
