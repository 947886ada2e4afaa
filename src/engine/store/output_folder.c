#include "src/engine/store/output_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glib/gstdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/launch_record.h"
#include "common/probe_format.h"
#include "src/readers/ledger_reader.h"

/* Appends a short hash of the stem. Later runs check that hash to recognize the folders that
 * commfault made, and leave all others alone. */
static char *with_hash_suffix(const char *stem)
{
    return g_strdup_printf("%s.%.4s", stem, short_hash(stem));
}

char *launch_folder(const char *output, const char *scenario_id)
{
    g_autofree char *stem = g_strdup_printf("%.80s.%.8s", scenario_id, short_hash(scenario_id));
    g_autofree char *name =
        with_hash_suffix(g_strcanon(stem, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.", '-'));
    g_autofree char *path = g_build_filename(output, "runs", name, NULL);

    return g_canonicalize_filename(path, NULL);
}

static bool is_our_file(const char *path)
{
    struct ledger_header header;
    GStatBuf status;

    if (g_lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    /* A rank that was killed while starting leaves a ledger without a header, so the pattern of the
     * name is accepted too. */
    if (g_str_has_suffix(path, LEDGER_SUFFIX))
        return ledger_peek(path, &header) ||
               g_regex_match_simple("\\.\\d+\\.[0-9a-f]{8}\\.ledger$", path, G_REGEX_RAW, 0);
    return g_str_has_suffix(path, "/" LAUNCH_LOG) || g_str_has_suffix(path, LAUNCH_RECORD_SUFFIX) ||
           g_str_has_suffix(path, MEMCHECK_SUFFIX);
}

void launch_folder_remove(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (is_our_file(path))
            g_unlink(path);
    }
    /* This fails on purpose if the folder still has files that are not ours. */
    g_rmdir(folder);
}

bool launch_folder_prepare(const char *folder, GError **error)
{
    launch_folder_remove(folder);
    if (g_mkdir_with_parents(folder, 0777) == 0)
        return true;
    return give_up(error, "Cannot make %s: %s", folder, g_strerror(errno));
}

static bool is_ours_to_fill(const char *folder, const char *journal_path, GError **error)
{
    static const char *const names[] = {"report.json", "report.md"};

    for (size_t index = 0; index < G_N_ELEMENTS(names); index++) {
        g_autofree char *path = g_build_filename(folder, names[index], NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(journal_path, G_FILE_TEST_EXISTS))
            return refuse_input(error,
                                "%s is not from a campaign in this folder, and would be replaced; "
                                "choose another with -o",
                                path);
    }
    return true;
}

enum {
    FOLDER_IS_BUSY = -2
};

static int lock(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, JOURNAL_NAME, NULL);

    if (!is_ours_to_fill(folder, path, error))
        return -1;
    int file = g_mkdir_with_parents(folder, 0777) == 0
                   ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)
                   : -1;
    if (file < 0) {
        refuse_input(error, "cannot write to %s: %s", folder, g_strerror(errno));
    } else if (flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        refuse_input(error, "another commfault is using %s; choose another folder with -o", folder);
        close(file);
        return FOLDER_IS_BUSY;
    }
    return file;
}

int output_folder_lock(const char **folder, bool may_take_another, GError **error)
{
    const char *wanted = *folder;
    int file;

    for (guint number = 2; (file = lock(*folder, error)) == FOLDER_IS_BUSY && may_take_another;
         number++) {
        g_clear_error(error);
        *folder = text_printf("%s-%u", wanted, number);
    }
    return MAX(file, -1);
}

void output_folder_clear(const char *output)
{
    g_autofree char *runs = g_build_filename(output, "runs", NULL);
    g_autofree char *json = g_build_filename(output, "report.json", NULL);
    g_autofree char *markdown = g_build_filename(output, "report.md", NULL);
    g_autoptr(GDir) listing = g_dir_open(runs, 0, NULL);

    /* Remove the old reports now. If this run is killed, they must not be taken for its result. */
    g_unlink(json);
    g_unlink(markdown);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        const char *dot = strrchr(name, '.');
        g_autofree char *stem = g_strndup(name, dot ? (gsize)(dot - name) : 0);
        g_autofree char *expected = with_hash_suffix(stem);
        g_autofree char *folder = g_build_filename(runs, name, NULL);
        if (g_str_equal(name, expected))
            launch_folder_remove(folder);
    }
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

void output_folder_remove(const char *output)
{
    nftw(output, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *launch_log_tail(const char *folder)
{
    enum {
        TAIL_BYTES = 1200
    };
    g_autofree char *path = g_build_filename(folder, LAUNCH_LOG, NULL);
    g_autoptr(GMappedFile) log = g_mapped_file_new(path, false, NULL);
    gsize size = log ? g_mapped_file_get_length(log) : 0;

    if (size == 0)
        return NULL;
    gsize start = size - MIN(size, TAIL_BYTES);
    g_autofree char *tail =
        g_utf8_make_valid(g_mapped_file_get_contents(log) + start, (gssize)(size - start));
    const char *second_line = strchr(g_strchomp(tail), '\n');
    return text_of(start && second_line ? second_line + 1 : tail);
}

const char *probe_folder(const char *output)
{
    g_autofree char *absolute = g_canonicalize_filename(output, NULL);
    g_autofree char *folder = g_build_filename(absolute, "runs", PROBE_FOLDER, NULL);

    return intern(folder);
}

/* The CMake package lists the folders of the present tests beside them, whenever CTest reads its
 * tests. */
bool is_of_removed_test(const char *output)
{
    g_autofree char *absolute = g_canonicalize_filename(output, NULL);
    g_autofree char *parent = g_path_get_dirname(absolute);
    g_autofree char *lists = g_build_filename(parent, ".tests", NULL);
    g_autoptr(GDir) listing = g_dir_open(lists, 0, NULL);
    bool has_list = false;

    for (const char *name; listing && (name = g_dir_read_name(listing)); has_list = true) {
        g_autofree char *path = g_build_filename(lists, name, NULL);
        g_autofree char *names = NULL;
        if (!g_file_get_contents(path, &names, NULL, NULL) ||
            strstr(names, text_printf("\n%s\n", base_name(absolute))))
            return false;
    }
    return has_list;
}
