/* `commfault doctor`: runs a small real job, and prints which features work with this Open MPI on
 * this machine. */
#include <glib/gstdio.h>

#include "common/ompi_facts.h"
#include "inject/sites.h"
#include "inject/variables.h"
#include "src/commands/flags.h"
#include "src/engine/base/installation.h"
#include "src/engine/launch/launch.h"
#include "src/engine/launch/preloading.h"
#include "src/engine/store/output_folder.h"
#include "src/judge/limits.h"
#include "src/readers/dynamic_symbols.h"
#include "src/readers/ledger_reader.h"

enum {
    RANKS = 2,
    TIMEOUT_SECONDS = 120
};

struct examination {
    const Campaign *campaign;
    Report *result;
    const char *version;
    guint sites; /* a bit for each site that the job reached */
    guint inlined_sites;
    guint classes;
    bool has_lines;
    bool has_watched;
};

static void examine_ledger(struct examination *examination, const Ledger *ledger)
{
    examination->inlined_sites |= ledger->header.inlined_sites;
    examination->classes |= ledger->header.classes_seen;
    EACH_EVENT (hit, ledger, RECORD_HIT) {
        examination->sites |= 1U << hit->kind;
        EACH (const Frame *, frame, ledger_stack(ledger, hit->stack))
            examination->has_lines |= frame->origin == ORIGIN_MPI && frame->line;
    }
    EACH_EVENT (change, ledger, RECORD_HISTORY)
        examination->has_watched |=
            change->serial && change->history.change < 0 && !(change->flags & FLAG_SAMPLED);
}

static bool examine(const struct launch_end *end, void *data)
{
    struct examination *examination = data;
    g_autoptr(GPtrArray) paths = ledger_paths_in(end->folder);

    examination->result = launch_judge(examination->campaign, end);
    EACH (const char *, path, paths) {
        g_autoptr(Ledger) ledger = ledger_load(path, NULL);
        if (ledger)
            examine_ledger(examination, ledger);
    }
    launch_folder_remove(end->folder);
    return true;
}

/* Returns NULL if the job could be observed, or else why not. */
static const char *run_examination(struct examination *examination, const struct open_mpi *mpi)
{
    static const char *const cases[] = {"MPI_Comm_dup", "MPI_Cart_create", "MPI_Group_*",
                                        "MPI_Intercomm_create"};
    g_autoptr(GPtrArray) command = workload_command(mpi, RANKS, false);
    g_autoptr(GPtrArray) tasks = g_ptr_array_new_with_free_func(task_free);
    g_autoptr(GString) sites = g_string_new(NULL);

    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++)
        g_ptr_array_add(command, (char *)cases[index]);
    for (enum site site = 0; site < SITE_COUNT; site++)
        g_string_append_printf(sites, "%s,", site_specs[site].name);
    Task *task = task_new(examination->campaign, "doctor", command, NULL);
    task->timeout = TIMEOUT_SECONDS;
    task_set(task, VARIABLE_TRACE, sites->str);
    task_set(task, VARIABLE_WATCH, text_printf("%d:1", CLASS_PROC));
    g_ptr_array_add(tasks, task);
    if (!launch_all(examination->campaign, tasks, examine, examination))
        return "Interrupted.";
    g_autoptr(Report) result = g_steal_pointer(&examination->result);
    const Scenario *scenario = result_scenario(result);
    examination->version = result->mpi_version;
    return scenario->outcome == OUTCOME_ERROR
               ? text_printf("%s\n%s", scenario->note, scenario->output ? scenario->output : "")
               : NULL;
}

static void print_row(const char *subject, bool works, const char *remark)
{
    printf("  %-14s%s%s%s\n", subject, works ? "works" : "no", remark ? ": " : "",
           remark ? remark : "");
}

static void print_sites(const struct examination *examination, const struct open_mpi *mpi)
{
    puts("Sites");
    for (enum site site = 0; site < SITE_COUNT; site++) {
        bool works = examination->sites & 1U << site;
        const char *remark = works ? NULL : "not reached by this job";
        if (!works && site == SITE_FILL_REST && examination->sites & 1U << SITE_NEXTCID)
            remark = "unreachable, since nothing in this build calls ompi_comm_enable";
        if (!works && site == SITE_PROC_RESOLVE)
            remark = "not reached on one host; it needs a rank on another host that has not been "
                     "contacted";
        if (examination->inlined_sites & 1U << site)
            remark = works ? "but one of its forms was inlined away"
                           : "inlined away; build Open MPI without link-time optimisation";
        /* It is not tried, since that takes a launch with fault tolerance on. */
        if (site == SITE_KILL) {
            works = file_has_symbol(mpi->library, "MPIX_Comm_shrink", true);
            remark =
                works ? "with mpirun --with-ft ulfm" : "it needs Open MPI 5 with fault tolerance";
        }
        print_row(site_specs[site].name, works, remark);
    }
}

static void print_classes(const struct examination *examination)
{
    puts("Classes");
    for (enum object_class class = CLASS_COMMUNICATOR; class < CLASS_COUNT; class += 1) {
        bool works = examination->classes & 1U << class;
        const char *absent = class == CLASS_SESSION ? "sessions need Open MPI 5"
                                                    : "its births were not seen; please report "
                                                      "this Open MPI's version and configuration";
        if (class_is_handle_only(class))
            print_row(class_name(class), true, "the program's handles, but not the counts");
        else if (class_is_counted(class))
            print_row(class_name(class), works, works ? NULL : absent);
    }
}

static void print_valgrind(Campaign *campaign, const struct open_mpi *mpi)
{
    g_autofree char *valgrind = g_find_program_in_path("valgrind");
    struct examination examination = {.campaign = campaign};

    campaign->uses_valgrind = true;
    fflush(stdout);
    const char *problem = valgrind ? run_examination(&examination, mpi)
                                   : "not on the PATH; install it to use --valgrind";
    print_row("Valgrind", !problem, problem);
}

static void print_diagnosis(Campaign *campaign, const struct examination *examination,
                            const struct open_mpi *mpi)
{
    const char *warning =
        examination->version ? unknown_release_warning(examination->version) : NULL;

    printf(
        "Open MPI %s is supported.\n  launcher      %s\n  library       %s\n  shim          %s\n",
        examination->version ? examination->version : "?", mpi->mpirun, mpi->library,
        installed_file(SHIM_NAME));
    if (warning)
        puts(warning);
    print_sites(examination, mpi);
    print_classes(examination);
    puts("Tools");
    print_row("symbols", examination->has_lines,
              examination->has_lines
                  ? NULL
                  : "Open MPI has no line numbers; install its debug symbols, or build it with -g");
    print_row("watchpoints", examination->has_watched,
              examination->has_watched
                  ? NULL
                  : "--history will read counts at hooked steps; it needs x86-64, Linux 5.13, "
                    "kernel.perf_event_paranoid at 2 or less, and a container that allows "
                    "perf_event_open");
    print_valgrind(campaign, mpi);
}

enum exit_status command_doctor(const struct command *command, char **argv, GError **error)
{
    g_autoptr(Campaign) campaign = campaign_new(command->mode);
    g_autoptr(Flags) flags = flags_parse(command, argv, error);
    struct examination examination = {.campaign = campaign};
    struct open_mpi mpi;

    if (!flags || !flags_apply(flags, campaign, error) || !flags_refuse_operands(flags, error) ||
        !shim_is_usable(error) || !open_mpi_find(&mpi, campaign->mpirun, error))
        return EXIT_INCONCLUSIVE;
    g_autofree char *folder = g_dir_make_tmp("commfault-doctor-XXXXXX", error);
    if (!folder)
        return EXIT_INCONCLUSIVE;
    campaign->output = folder;
    const char *problem = run_examination(&examination, &mpi);
    if (problem)
        give_up(error, "%s cannot be observed. %s", mpi.mpirun, problem);
    else
        print_diagnosis(campaign, &examination, &mpi);
    g_autofree char *runs = g_build_filename(folder, "runs", NULL);
    g_rmdir(runs);
    g_rmdir(folder);
    return EXIT_CLEAN;
}
