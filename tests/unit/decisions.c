#include "inject/decide.h"
#include "tests/unit/unit.h"

static struct rule_set set;

/* An F for each of eight occasions that the rule fails. */
static const char *pattern(const char *text, enum call_id call, uint32_t rank)
{
    static char fired[9];
    struct rule_progress progress = {0};

    assert_true(rules_parse(&set, text));
    for (unsigned index = 0; index < 8; index++) {
        struct site_visit site_visit = {SITE_ACTIVATE, &call_specs[call], rank, index + 1};
        fired[index] = rule_fires(&set.rules[0], &progress, &site_visit) ? 'F' : '.';
    }
    return fired;
}

TEST(nth_and_times_count_matches)
{
    assert_string_equal(pattern("activate", CALL_MPI_Comm_dup, 0), "F.......");
    assert_string_equal(pattern("activate:nth=3,times=2", CALL_MPI_Comm_dup, 0), "..FF....");
    assert_string_equal(pattern("activate:nth=7,times=all", CALL_MPI_Comm_dup, 0), "......FF");
}

TEST(only_its_full_name_selects_a_call_that_starts_or_ends_mpi)
{
    assert_string_equal(pattern("activate", CALL_MPI_Init, 0), "........");
    assert_string_equal(pattern("activate:call=MPI_*", CALL_MPI_Finalize, 0), "........");
    assert_string_equal(pattern("activate:call=mpi_init", CALL_MPI_Init, 0), "F.......");
}

TEST(other_sites_calls_and_ranks_do_not_match)
{
    assert_string_equal(pattern("nextcid", CALL_MPI_Comm_dup, 0), "........");
    assert_string_equal(pattern("activate:call=MPI_Comm_dup", CALL_MPI_Comm_dup_with_info, 0),
                        "........");
    assert_string_equal(pattern("activate:ranks=0+2-3", CALL_MPI_Comm_dup, 1), "........");
    assert_string_equal(pattern("activate:ranks=0+2-3,call=*dup", CALL_MPI_Comm_dup, 3),
                        "F.......");
}

TEST(chance_depends_on_the_creation_and_not_on_the_ranks_past)
{
    struct rule_progress newcomer = {0};
    struct rule_progress veteran = {.matches = 12345};
    int firings = 0;

    assert_true(rules_parse(&set, "activate:prob=0.25,seed=9"));
    for (uint64_t creation = 1; creation <= 4000; creation++) {
        bool fires = rule_fires(
            &set.rules[0], &newcomer,
            &(struct site_visit){SITE_ACTIVATE, &call_specs[CALL_MPI_Comm_dup], 0, creation});
        assert_int_equal(
            fires, rule_fires(&set.rules[0], &veteran,
                              &(struct site_visit){SITE_ACTIVATE, &call_specs[CALL_MPI_Comm_dup], 5,
                                                   creation}));
        firings += fires;
    }
    assert_in_range(firings, 900, 1100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nth_and_times_count_matches),
        cmocka_unit_test(only_its_full_name_selects_a_call_that_starts_or_ends_mpi),
        cmocka_unit_test(other_sites_calls_and_ranks_do_not_match),
        cmocka_unit_test(chance_depends_on_the_creation_and_not_on_the_ranks_past),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
