#include "src/engine/coverage.h"

#include <glib/gstdio.h>

#include "common/probe_format.h"
#include "reports/model/diff.h"
#include "src/engine/store/output_folder.h"
#include "src/readers/changed_code.h"

enum {
    LOOK_MS = 4
};

struct Coverage {
    const Campaign *campaign;
    Journal *journal;
    const Sources *sources;
    const char *folder;
    char *requests;
    GPtrArray *probe_files; /* those that are not empty */
    bool has_news;
    guint timer;
};

static guint32 number_of(Coverage *coverage, const ChangedLine *line)
{
    GPtrArray *lines = coverage->journal->changed_lines;

    EACH (const ChangedLine *, known, lines) {
        if (known->file == line->file && known->line == line->line)
            return index_known;
    }
    g_ptr_array_add(lines, entity_ref(line));
    return lines->len - 1;
}

static void answer(Coverage *coverage, const char *name)
{
    g_autofree char *request = g_build_filename(coverage->requests, name, NULL);
    g_autofree char *path = g_build_filename(coverage->folder, name, NULL);
    g_autofree char *module = g_file_read_link(request, NULL);
    g_autoptr(GArray) probes = g_array_new(false, false, sizeof(struct probe));

    if (module && !g_file_test(path, G_FILE_TEST_EXISTS)) {
        guint known_files = coverage->journal->seen_files->len;
        g_autoptr(GArray) code = find_changed_code(
            module, coverage->campaign->diff, campaign_source_root(coverage->campaign),
            coverage->sources, coverage->journal->seen_files);
        for (guint index = 0; index < code->len; index++) {
            const struct changed_code *each = &g_array_index(code, struct changed_code, index);
            g_array_append_val(probes,
                               ((struct probe){each->offset, number_of(coverage, each->line)}));
        }
        g_file_set_contents_full(
            path, probes->data ?: "", (gssize)(probes->len * sizeof(struct probe)),
            G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0666, NULL);
        if (probes->len > 0)
            g_ptr_array_add(coverage->probe_files, g_steal_pointer(&path));
        coverage->has_news |= probes->len > 0 || coverage->journal->seen_files->len > known_files;
    }
    g_unlink(request);
}

static gboolean answer_requests(void *data)
{
    Coverage *coverage = data;
    g_autoptr(GDir) listing = g_dir_open(coverage->requests, 0, NULL);

    for (const char *name; listing && (name = g_dir_read_name(listing));)
        answer(coverage, name);
    return G_SOURCE_CONTINUE;
}

static void remove_folder(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_unlink(path);
    }
    g_rmdir(folder);
}

Coverage *coverage_start(const Campaign *campaign, Journal *journal, const Sources *sources)
{
    Coverage *coverage = g_new(Coverage, 1);
    const char *folder = probe_folder(campaign->output);

    *coverage = (Coverage){campaign,
                           journal,
                           sources,
                           folder,
                           g_build_filename(folder, PROBE_REQUEST_FOLDER, NULL),
                           g_ptr_array_new_with_free_func(g_free),
                           true,
                           g_timeout_add(LOOK_MS, answer_requests, coverage)};
    remove_folder(coverage->requests);
    remove_folder(folder);
    g_mkdir_with_parents(coverage->requests, 0777);
    return coverage;
}

static void read_probes(Coverage *coverage, const char *path)
{
    const GPtrArray *lines = coverage->journal->changed_lines;
    g_autofree struct probe *probes = NULL;
    gsize size = 0;

    g_file_get_contents(path, (char **)&probes, &size, NULL);
    for (gsize index = 0; index < size / sizeof *probes; index++) {
        ChangedLine *line =
            probes[index].line < lines->len ? lines->pdata[probes[index].line] : NULL;
        if (line && probes[index].has_run && !line->has_run)
            coverage->has_news = line->has_run = true;
    }
}

static const char *unseen_files_note(const Coverage *coverage)
{
    g_autoptr(GPtrArray) unseen = g_ptr_array_new();

    EACH (const struct changed_file *, file, coverage->campaign->diff) {
        if (has_source_suffix(file->path) &&
            !g_ptr_array_find(coverage->journal->seen_files, file->path, NULL))
            texts_add_once(unseen, file->path);
    }
    return unseen->len
               ? text_printf(
                     "These changed files were not followed, because no code that was loaded was "
                     "compiled from them with -g: %s.",
                     texts_listed(unseen))
               : NULL;
}

void coverage_store(Coverage *coverage)
{
    g_autofree char *path = g_build_filename(coverage->folder, PROBE_OBSTACLE_FILE, NULL);
    g_autofree char *obstacle = NULL;

    EACH (const char *, file, coverage->probe_files)
        read_probes(coverage, file);
    const char *note =
        g_file_get_contents(path, &obstacle, NULL, NULL)
            ? text_printf("Some ranks could not tell which changed lines ran: %s.", obstacle)
            : unseen_files_note(coverage);
    if (coverage->has_news || note != coverage->journal->coverage_note)
        journal_add_coverage(coverage->journal, note);
    coverage->has_news = false;
}

void coverage_free(Coverage *coverage)
{
    g_source_remove(coverage->timer);
    remove_folder(coverage->requests);
    remove_folder(coverage->folder);
    g_ptr_array_unref(coverage->probe_files);
    g_free(coverage->requests);
    g_free(coverage);
}
