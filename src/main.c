/* The entry point of the commfault command: picks the subcommand, and turns its error into a
 * message and an exit status. */
#include <locale.h>

#include "src/commands/commands.h"
#include "src/engine/base/installation.h"
#include "src/input/input_file.h"

static const struct command commands[] = {
    {"run", MODE_RUN, "-- mpirun ...", "Run a job once under the shim, with or without faults",
     command_launch},
    {"sweep", MODE_SWEEP, "-- mpirun ...",
     "Find every fault point that a job reaches, and fail each", command_launch},
    {"audit", MODE_AUDIT, "", "Test Open MPI itself: fail every step of every constructor",
     command_launch},
    {"campaign", MODE_RULES, "FILE.yaml", "Run the scenarios that a file describes",
     command_campaign},
    {"report", MODE_REPORT, "DIR...", "Print the report of stored results or ledgers",
     command_report},
    {"reproduce", MODE_REPRODUCE, "DIR ID",
     "Write a plain MPI program and a bug report for a defect of an audit", command_reproduce},
    {"doctor", MODE_DOCTOR, "", "Say what works with this Open MPI on this machine",
     command_doctor},
    {"sites", MODE_REPORT, "", "List the steps that can be made to fail", command_sites},
};

static void print_usage(FILE *out)
{
    fputs(
        "Usage: commfault COMMAND [OPTION...]\n\n"
        "Makes Open MPI's communicator creation fail, and reports what each error path leaks.\n\n",
        out);
    for (size_t index = 0; index < G_N_ELEMENTS(commands); index++)
        fprintf(out, "  %-13s%s\n", commands[index].name, commands[index].summary);
    fputs("\n  --shim-path  Print where the library to preload is\n"
          "  --version    Print the version\n\n"
          "Exit status: 0 no findings, 1 findings, 2 bad usage or input, 3 nothing can be "
          "concluded.\n"
          "See 'commfault COMMAND --help' and 'man commfault'.\n",
          out);
}

static enum exit_status dispatch(char **argv, GError **error)
{
    const char *names[G_N_ELEMENTS(commands) + 1] = {0};

    if (g_str_equal(argv[0], "--version")) {
        puts("commfault " COMMFAULT_VERSION);
    } else if (g_str_equal(argv[0], "--shim-path")) {
        puts(installed_file(SHIM_NAME));
        if (strchr(installed_file(SHIM_NAME), ' '))
            g_printerr("commfault: LD_PRELOAD cannot take a space; preload " SHIM_NAME
                       " by name, with its folder in LD_LIBRARY_PATH\n");
    } else if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[0])) {
        print_usage(stdout);
    } else {
        for (size_t index = 0; index < G_N_ELEMENTS(commands); index++)
            names[index] = commands[index].name;
        int chosen = choose_word("command", argv[0], names, error);
        return chosen < 0 ? EXIT_BAD_INPUT : commands[chosen].run(&commands[chosen], argv, error);
    }
    return EXIT_CLEAN;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    /* Take only the character set from the locale, so that reports do not vary with the user's
     * language or decimal mark. */
    setlocale(LC_CTYPE, "");
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_BAD_INPUT;
    }
    enum exit_status status = dispatch(argv + 1, &error);
    if (!error)
        return (int)status;
    g_auto(GStrv) lines = g_strsplit(text_of(error->message), "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autoptr(GString) shown = g_string_new(NULL);
        append_printable(shown, *line);
        fprintf(stderr, "%s%s\n", line == lines ? "commfault: " : "  ", shown->str);
    }
    return error->domain == COMMFAULT_ERROR ? error->code : (int)MAX(status, EXIT_BAD_INPUT);
}
