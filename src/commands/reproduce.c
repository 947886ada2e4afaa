/* `commfault reproduce`: writes a plain MPI program and a bug report for one of an audit's defects.
 */
#include <errno.h>

#include "src/commands/flags.h"
#include "src/commands/presenting.h"
#include "src/reproducer/bug_report.h"

/* The user may have edited a file from an earlier run. */
static bool may_write(const char *path, const GString *text, GError **error)
{
    g_autofree char *present = NULL;

    return !g_file_test(path, G_FILE_TEST_EXISTS) ||
           (g_file_get_contents(path, &present, NULL, NULL) && g_str_equal(present, text->str)) ||
           refuse_input(error, "%s exists, and is left as it is; choose another folder with -o",
                        path);
}

static bool write_both(const char *folder, const GString *program, const GString *text,
                       GError **error)
{
    g_autofree char *program_path = g_build_filename(folder, REPRODUCER_NAME ".c", NULL);
    g_autofree char *text_path = g_build_filename(folder, "bug-report.md", NULL);

    if (g_mkdir_with_parents(folder, 0777) != 0)
        return refuse_input(error, "cannot make %s: %s", folder, g_strerror(errno));
    if (!may_write(program_path, program, error) || !may_write(text_path, text, error) ||
        !g_file_set_contents(program_path, program->str, -1, error) ||
        !g_file_set_contents(text_path, text->str, -1, error))
        return false;
    g_printerr("Wrote %s and %s\n", program_path, text_path);
    return true;
}

enum exit_status command_reproduce(const struct command *command, char **argv, GError **error)
{
    g_autoptr(Campaign) campaign = campaign_new(command->mode);
    g_autoptr(Flags) flags = flags_parse(command, argv, error);
    g_autoptr(GString) program = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    struct recipe recipe;

    if (!flags || !flags_apply(flags, campaign, error) ||
        (g_strv_length(flags->operands) != 2 &&
         !refuse_input(error, "give an audit's folder and a defect, as in: commfault reproduce "
                              "commfault-out 1 -o bug")))
        return EXIT_BAD_INPUT;
    g_autoptr(Report) report =
        stored_report(campaign, (const char *[]){flags->operands[0], NULL}, error);
    const Defect *defect = report ? defect_named(report, flags->operands[1], error) : NULL;
    if (!defect || !recipe_for(&recipe, report, defect, error) ||
        !append_reproducer(program, &recipe, error))
        return EXIT_BAD_INPUT;
    append_bug_report(text, &recipe);
    return write_both(campaign->is_output_given ? campaign->output : ".", program, text, error)
               ? EXIT_CLEAN
               : EXIT_BAD_INPUT;
}
