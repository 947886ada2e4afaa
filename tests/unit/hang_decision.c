#include "src/engine/watch/hang_decision.h"
#include "common/ledger_format.h"
#include "tests/unit/unit.h"

enum {
    SOME_CALL = 9,
    CREATION = 7,
};

static const struct ledger_header waiting = {
    .state = LEDGER_RUNNING, .call = SOME_CALL, .call_serial = 5, .creation = CREATION};
static const struct ledger_header past_its_fault = {
    .state = LEDGER_RUNNING, .fired_rules = 1, .fault_serial = 5, .fault_creation = CREATION};

static enum job_state decide(struct hang_facts facts, struct ledger_header one,
                             struct ledger_header other)
{
    g_autoptr(GArray) headers = g_array_new(false, false, sizeof one);

    g_array_append_val(headers, one);
    g_array_append_val(headers, other);
    facts.headers = headers;
    facts.patience = facts.patience ? facts.patience : 1;
    return hang_decide(&facts);
}

TEST(a_wait_in_a_step_that_another_rank_has_left_is_soon_over)
{
    assert_int_equal(decide((struct hang_facts){.quiet_seconds = 1}, past_its_fault, waiting),
                     JOB_GOES_ON);
    assert_int_equal(decide((struct hang_facts){.quiet_seconds = 3}, past_its_fault, waiting),
                     JOB_IS_STUCK);
}

TEST(any_other_wait_gets_longer_and_longer_still_under_valgrind)
{
    assert_int_equal(decide((struct hang_facts){.quiet_seconds = 9}, waiting, waiting),
                     JOB_GOES_ON);
    assert_int_equal(decide((struct hang_facts){.quiet_seconds = 11}, waiting, waiting),
                     JOB_IS_STUCK);
    assert_int_equal(
        decide((struct hang_facts){.quiet_seconds = 11, .patience = 10}, waiting, waiting),
        JOB_GOES_ON);
}

TEST(a_starting_rank_outlasts_the_launchers_own_timeout)
{
    struct ledger_header starting = {.state = LEDGER_STARTING, .fired_rules = 1};
    struct hang_facts facts = {.quiet_seconds = 3, .patience = 0.2, .only_calls_mpi = true};

    assert_int_equal(decide(facts, waiting, waiting), JOB_IS_STUCK);
    assert_int_equal(decide(facts, starting, starting), JOB_GOES_ON);
    facts.is_idle = true;
    assert_int_equal(decide(facts, starting, starting), JOB_GOES_ON);
    facts.quiet_seconds = 6;
    assert_int_equal(decide(facts, starting, starting), JOB_IS_STUCK);
}

TEST(a_proof_of_idleness_needs_no_time)
{
    assert_int_equal(decide((struct hang_facts){.is_idle = true}, waiting, waiting), JOB_IS_STUCK);
}

TEST(the_timeout_is_no_hang)
{
    assert_int_equal(decide((struct hang_facts){.age = 61}, waiting, waiting), JOB_GOES_ON);
    assert_int_equal(decide((struct hang_facts){.age = 61, .timeout = 60}, waiting, waiting),
                     JOB_HAS_TIMED_OUT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wait_in_a_step_that_another_rank_has_left_is_soon_over),
        cmocka_unit_test(any_other_wait_gets_longer_and_longer_still_under_valgrind),
        cmocka_unit_test(a_starting_rank_outlasts_the_launchers_own_timeout),
        cmocka_unit_test(a_proof_of_idleness_needs_no_time),
        cmocka_unit_test(the_timeout_is_no_hang),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
