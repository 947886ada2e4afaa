#include "src/engine/progress.h"

#include <unistd.h>

Progress *progress_new(bool is_silent)
{
    Progress *progress = g_new(Progress, 1);

    *progress = (Progress){.is_silent = is_silent, .blame_keys = g_hash_table_new(NULL, NULL)};
    return progress;
}

void progress_free(Progress *progress)
{
    g_hash_table_unref(progress->blame_keys);
    g_free(progress);
}

static bool is_on_terminal(void)
{
    return isatty(STDERR_FILENO) && !g_getenv("CI") && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

/* A launch takes many times as long as a fork, so each has a pace of its own. */
static gint64 seconds_left(const Progress *progress)
{
    enum {
        FORKS_TO_A_LAUNCH = 5 /* until both have been measured */
    };
    gint64 launch = progress->launched.microseconds / MAX(progress->launched.count, 1);
    gint64 fork = progress->forked.microseconds / MAX(progress->forked.count, 1);
    guint to_fork = progress->total - progress->done - progress->to_launch;

    return ((fork ?: launch / FORKS_TO_A_LAUNCH) * to_fork +
            (launch ?: fork * FORKS_TO_A_LAUNCH) * progress->to_launch) /
           G_USEC_PER_SEC;
}

static guint count_defects(const Progress *progress)
{
    g_autoptr(GHashTable) defects = g_hash_table_new(NULL, NULL);
    GHashTableIter findings;

    g_hash_table_iter_init(&findings, progress->blame_keys);
    for (void *key; g_hash_table_iter_next(&findings, NULL, &key);)
        g_hash_table_add(defects, key);
    return g_hash_table_size(defects);
}

static void show(Progress *progress)
{
    g_autoptr(GString) line = g_string_new(NULL);

    g_string_printf(line, "%s: %u of %u, %s so far", progress->stage, progress->done,
                    progress->total, counted(count_defects(progress), "defect"));
    if (progress->done > 0 && progress->done < progress->total) {
        gint64 left = seconds_left(progress);
        g_string_append_printf(line, ", %" G_GINT64_FORMAT ":%02d left", left / 60,
                               (int)(left % 60));
    }
    g_printerr(is_on_terminal() ? "\r%s\033[K" : "%s\n", line->str);
    progress->last_shown = progress->last_advance;
}

void progress_note_blame(const Progress *progress, const Finding *finding)
{
    const Blame *blame = finding_blame(finding);

    if (!finding->caused_by)
        g_hash_table_insert(progress->blame_keys, (char *)finding->dedup_key,
                            (char *)(blame ? blame->key : finding->dedup_key));
}

/* As in the report, the first blame of a finding decides its defect. */
void progress_count_defects(const Progress *progress, const Report *result)
{
    EACH (const Finding *, finding, result->findings) {
        if (!g_hash_table_contains(progress->blame_keys, finding->dedup_key))
            progress_note_blame(progress, finding);
    }
}

void progress_begin(Progress *progress, const char *stage, guint total, guint to_launch)
{
    progress->stage = total && !progress->is_silent ? stage : NULL;
    progress->total = total;
    progress->done = 0;
    progress->to_launch = to_launch;
    progress->forked = (struct pace){0};
    progress->last_advance = g_get_monotonic_time();
    if (progress->stage)
        show(progress);
}

void progress_advance(Progress *progress, const Report *result)
{
    gint64 now = g_get_monotonic_time();
    gint64 pause = is_on_terminal() ? G_USEC_PER_SEC / 10 : 5 * G_USEC_PER_SEC;
    bool is_forked = result_scenario(result)->is_forked;
    struct pace *pace = is_forked ? &progress->forked : &progress->launched;

    pace->count++;
    pace->microseconds += now - progress->last_advance;
    progress->last_advance = now;
    progress->done++;
    progress->to_launch -= !is_forked;
    progress_count_defects(progress, result);
    if (progress->stage &&
        (now - progress->last_shown >= pause || progress->done == progress->total))
        show(progress);
}

void progress_end(const Progress *progress)
{
    if (progress->stage && is_on_terminal())
        g_printerr("\n");
}
