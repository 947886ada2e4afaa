#include "src/commands/as_test.h"

#include <signal.h>
#include <sys/prctl.h>

#include "inject/variables.h"
#include "reports/render/summary.h"
#include "src/commands/presenting.h"

/* CMake's package fails a test that prints this, even one that is judged by its output. */
#define TEST_FAILURE_LINE "commfault: this test fails"

static bool is_under_ctest;

/* CTest fails a test that dies of a signal, even one that is expected to fail. */
static void die_of(int signal_number)
{
    sigset_t only;

    fflush(NULL);
    prctl(PR_SET_DUMPABLE, 0); /* our core file would replace the test's */
    signal(signal_number, SIG_DFL);
    sigemptyset(&only);
    sigaddset(&only, signal_number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(signal_number);
}

static void add_candidates(GPtrArray *paths, const char *program, const char *configuration)
{
    static const char *const usual[] = {"Release",        "Debug",      "MinSizeRel",
                                        "RelWithDebInfo", "Deployment", "Development"};
    g_autofree char *folder = g_path_get_dirname(program);

    g_ptr_array_add(paths, g_strdup(program));
    for (size_t index = 0; index < (*configuration ? 1 : G_N_ELEMENTS(usual)); index++)
        g_ptr_array_add(paths,
                        g_build_filename(folder, *configuration ? configuration : usual[index],
                                         base_name(program), NULL));
    if (*configuration)
        g_ptr_array_add(paths, g_build_filename(configuration, program, NULL));
}

/* CTest looks in the test's working folder, in the configuration's, and then on its own PATH. */
static const char *find_as_ctest(const char *program, const char *configuration, char **search_path)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

    add_candidates(paths, program, configuration);
    if (*program == '/')
        add_candidates(paths, program + 1, configuration);
    guint first_on_path = paths->len;
    for (char **folder = search_path; !strchr(program, '/') && *folder; folder++)
        g_ptr_array_add(paths, g_build_filename(*folder, program, NULL));
    EACH (const char *, path, paths) {
        g_autofree char *absolute = g_canonicalize_filename(path, NULL);
        if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
            continue;
        if (g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))
            return intern(absolute);
        if (index_path < first_on_path)
            break;
    }
    return NULL;
}

void as_test_begin(Campaign *campaign)
{
    const char *search = variable_value(VARIABLE_CTEST);

    if (!search || !strchr(search, ':'))
        return;
    g_auto(GStrv) words = g_strsplit(search, ":", -1);
    const char *program = find_as_ctest(campaign->command->pdata[0], words[0], words + 1);
    g_unsetenv(variable_name(VARIABLE_CTEST));
    is_under_ctest = true;
    if (!program) {
        g_printerr("Unable to find executable: %s\n", text_of(campaign->command->pdata[0]));
        die_of(SIGABRT);
    }
    campaign->command->pdata[0] = (char *)program;
}

int as_test_finish(const Campaign *campaign, const Scenario *own, const Report *report,
                   GError **error)
{
    int own_status = own ? (int)own->exit_status : 0;
    int own_signal = own ? (int)own->exit_signal : 0;
    bool has_failures = report_has_failures(report);
    /* A swept test may well have no point to fail, or no MPI at all. */
    bool is_sweep = campaign->mode == MODE_SWEEP;
    bool is_unjudged = report->problems->len > 0 && !is_sweep;

    EACH (const Scenario *, scenario, report->scenarios)
        is_unjudged |= scenario_is_inconclusive(scenario) && !(is_sweep && own && !own->rank_count);
    bool objects = has_failures || (is_unjudged && !own_status && !own_signal);
    if (objects && write_report(campaign, report, render_text, NULL, error))
        puts(TEST_FAILURE_LINE);
    if (!objects && renewal_advice(report))
        printf("commfault: %s\n", renewal_advice(report));
    if (own_signal && (is_under_ctest || !has_failures))
        die_of(own_signal);
    return has_failures ? EXIT_FINDINGS : objects ? EXIT_INCONCLUSIVE : own_status;
}
