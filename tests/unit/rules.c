#include "inject/rule.h"
#include "tests/unit/unit.h"

static struct rule_set set;

TEST(a_bare_site_has_the_defaults)
{
    assert_true(rules_parse(&set, "activate"));
    assert_int_equal(set.count, 1);
    assert_int_equal(set.rules[0].site, SITE_ACTIVATE);
    assert_int_equal(set.rules[0].nth, 1);
    assert_int_equal(set.rules[0].times, 1);
    assert_int_equal(set.rules[0].error, -2);
    assert_int_equal(set.rules[0].range_count, 0);
}

TEST(chance_applies_to_every_match_unless_times_is_given)
{
    assert_true(rules_parse(&set, "free:prob=.25;free:prob=1,times=2;free:times=2,prob=0.5"));
    assert_float_equal(set.rules[0].probability, 0.25, 1e-9);
    assert_int_equal(set.rules[0].times, RULE_TIMES_ALL);
    assert_int_equal(set.rules[1].times, 2);
    assert_int_equal(set.rules[2].times, 2);
}

TEST(mistakes_are_explained)
{
    static const char *const cases[][2] = {{"nexcid", "'nextcid'"},
                                           {"free:rank=0", "'ranks'"},
                                           {"free:ranks=0,3", "0+3"},
                                           {"free:ranks=5-2", "2-5"},
                                           {"free:nth=0", "from 1"},
                                           {"free:nth=99999999999999999999999", "from 1"},
                                           {"free:prob=1.5", "up to 1"},
                                           {"free:prob=0", "above 0"},
                                           {"free:nth", "needs a value"},
                                           {"free:nth=1,NTH=2", "twice"},
                                           {"free:error=timout", "'timeout'"},
                                           {"free:call=MPI_Comm_fre", "'MPI_Comm_free'"},
                                           {"free:call=MPI_Send", "can be failed"}};

    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        assert_false(rules_parse(&set, cases[index][0]));
        if (!strstr(set.message, cases[index][1]))
            fail_msg("%s gave: %s", cases[index][0], set.message);
    }
}

TEST(limits_are_refused)
{
    g_autoptr(GString) many = g_string_new(NULL);
    g_autofree char *spaces = g_strnfill(MAX_RULE_TEXT, ' ');

    for (int index = 0; index < MAX_RULES; index++)
        g_string_append(many, "free;");
    assert_true(rules_parse(&set, many->str));
    assert_false(rules_parse(&set, g_string_append(many, "free")->str));
    assert_false(rules_parse(&set, spaces));
}

static void append_sloppily(GString *text, GRand *random, const char *word)
{
    g_string_append(text, g_rand_boolean(random) ? " " : "");
    for (; *word; word++)
        g_string_append_c(text, g_rand_boolean(random) ? g_ascii_toupper(*word) : *word);
    g_string_append(text, g_rand_boolean(random) ? "\t\r" : "");
}

TEST(any_rule_reads_back_whatever_its_case_and_spacing)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < 2000; round++) {
        int site = g_rand_int_range(random, 0, SITE_COUNT);
        int nth = g_rand_int_range(random, 1, G_MAXINT32);
        int rank = g_rand_int_range(random, 0, 100000);
        int error = -g_rand_int_range(random, 1, 16);
        g_autofree char *plain =
            g_strdup_printf("%s : nth = %d , ranks = 7 + %d - %d , error = %s ;",
                            site_specs[site].name, nth, rank, rank + 3, rule_error_name(error));
        g_auto(GStrv) words = g_strsplit(plain, " ", -1);
        g_autoptr(GString) text = g_string_new(NULL);
        for (char **word = words; *word; word++)
            append_sloppily(text, random, *word);
        assert_true(rules_parse(&set, text->str));
        assert_int_equal(set.count, 1);
        assert_int_equal(set.rules[0].site, site);
        assert_int_equal(set.rules[0].nth, nth);
        assert_int_equal(set.rules[0].ranges[1].last, rank + 3);
        assert_int_equal(set.rules[0].error, error);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bare_site_has_the_defaults),
        cmocka_unit_test(chance_applies_to_every_match_unless_times_is_given),
        cmocka_unit_test(mistakes_are_explained),
        cmocka_unit_test(limits_are_refused),
        cmocka_unit_test(any_rule_reads_back_whatever_its_case_and_spacing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
