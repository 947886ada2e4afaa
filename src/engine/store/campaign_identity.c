#include "src/engine/store/campaign_identity.h"

#include <glib/gstdio.h>

#include "reports/model/diff.h"
#include "src/readers/ledger_reader.h"

const char *campaign_identity(const Campaign *campaign)
{
    const GPtrArray *lists[] = {campaign->command, campaign->environment, campaign->rules,
                                campaign->matrix_rules};
    g_autoptr(GString) text = g_string_new(COMMFAULT_VERSION);

    g_string_append_printf(text, " %d %u %d %d %g %s %s", campaign->mode, campaign->sites,
                           campaign->tries_repeats, campaign->uses_valgrind, campaign->timeout,
                           campaign->calls ? campaign->calls : "", campaign->mpirun);
    if (campaign->wants_distinct_points)
        g_string_append(text, " distinct");
    if (campaign->mode == MODE_SWEEP && campaign->under_test)
        g_string_append_printf(text, " under test %s", campaign->under_test);
    for (guint index = 0; index < campaign->rank_counts->len; index++)
        g_string_append_printf(text, " %u", g_array_index(campaign->rank_counts, guint, index));
    for (guint index = 0; campaign->failing_ranks && index < campaign->failing_ranks->range_count;
         index++)
        g_string_append_printf(text, " %u-%u", campaign->failing_ranks->ranges[index].first,
                               campaign->failing_ranks->ranges[index].last);
    for (guint index = 0; campaign->diff && index < campaign->diff->len; index++) {
        const struct changed_file *file = campaign->diff->pdata[index];
        g_string_append_printf(text, " %s", file->path);
        for (guint edit = 0; edit < file->edits->len; edit++)
            g_string_append_printf(text, ":%" G_GINT64_FORMAT,
                                   g_array_index(file->edits, struct edit, edit).new_line);
    }
    for (size_t index = 0; index < G_N_ELEMENTS(lists); index++)
        g_string_append_printf(text, "\036%s", texts_joined(lists[index], "\037"));
    return short_hash(text->str);
}

const char *programs_identity(const GPtrArray *first_runs)
{
    const Task *task = g_ptr_array_index(first_runs, 0);
    g_autoptr(GString) text = g_string_new(NULL);

    EACH (const char *, word, task->command) {
        g_autofree char *found = g_find_program_in_path(word);
        const char *path = found ? found : word;
        GStatBuf status;
        if ((found || strstr(word, ".so")) && g_stat(path, &status) == 0)
            g_string_append_printf(text, "%s %ld.%ld\n", path, (long)status.st_mtim.tv_sec,
                                   status.st_mtim.tv_nsec);
    }
    return short_hash(text->str);
}

GPtrArray *files_of_launch(const Task *task, const GPtrArray *ledgers)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GPtrArray *files = g_ptr_array_new();

    EACH (const char *, word, task->command) {
        g_autofree char *path = realpath(word, NULL);
        if (path && (g_str_has_suffix(word, ".py") || g_str_has_suffix(word, ".sh")))
            g_ptr_array_add(files, (char *)text_of(path));
    }
    EACH (const char *, path, ledgers) {
        g_autoptr(Ledger) ledger = ledger_load(path, NULL);
        if (!ledger)
            continue;
        EACH_EVENT (event, ledger, RECORD_MODULE) {
            const char *file = ledger_text(ledger, ledger_module(event)->path);
            if (file && g_path_is_absolute(file) && g_hash_table_add(seen, (char *)file))
                g_ptr_array_add(files, (char *)file);
        }
    }
    return files;
}

const char *file_stamp(const char *path)
{
    GStatBuf status;

    if (g_stat(path, &status) != 0)
        return NULL;
    return text_printf("%ld %ld.%ld", (long)status.st_size, (long)status.st_mtim.tv_sec,
                       status.st_mtim.tv_nsec);
}
