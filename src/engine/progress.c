#include "src/engine/progress.h"

#include <unistd.h>

static bool is_on_terminal(void)
{
    return isatty(STDERR_FILENO) && !g_getenv("CI") && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static void show(const struct progress *progress, gint64 now)
{
    g_autoptr(GString) line = g_string_new(NULL);

    g_string_printf(line, "%s: %u of %u, %u with findings", progress->stage, progress->done,
                    progress->total, progress->with_findings);
    if (progress->done > 0 && progress->done < progress->total) {
        gint64 left = (now - progress->start) / progress->done *
                      (progress->total - progress->done) / G_USEC_PER_SEC;
        g_string_append_printf(line, ", %" G_GINT64_FORMAT ":%02d left", left / 60,
                               (int)(left % 60));
    }
    g_printerr(is_on_terminal() ? "\r%s\033[K" : "%s\n", line->str);
}

struct progress progress_begin(const char *stage, guint total)
{
    gint64 now = g_get_monotonic_time();
    struct progress progress = {stage, total, .start = now, .last_shown = now};

    if (stage && total)
        show(&progress, now);
    return progress;
}

void progress_advance(struct progress *progress, const Scenario *finished)
{
    gint64 now = g_get_monotonic_time();
    gint64 pause = is_on_terminal() ? G_USEC_PER_SEC / 10 : 5 * G_USEC_PER_SEC;

    progress->done++;
    progress->with_findings += finished->outcome == OUTCOME_FINDINGS;
    if (progress->stage &&
        (now - progress->last_shown >= pause || progress->done == progress->total)) {
        show(progress, now);
        progress->last_shown = now;
    }
}

void progress_end(const struct progress *progress)
{
    if (progress->stage && progress->total && is_on_terminal())
        g_printerr("\n");
}
