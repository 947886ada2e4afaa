#include "src/engine/plan/call_choice.h"

#include <fnmatch.h>
#include <glib.h>

static bool fits(const char *glob, const char *name)
{
    return name && fnmatch(glob, name, FNM_CASEFOLD) == 0;
}

bool calls_include(const char *globs, const char *call, const char *audit_case)
{
    g_auto(GStrv) list = g_strsplit(globs ?: "", ",", -1);
    bool only_excludes = true;
    bool is_chosen = false;

    for (char **each = list; *each; each++) {
        bool excludes = *g_strstrip(*each) == '!';
        const char *glob = g_strchug(*each + excludes);
        bool matches = fits(glob, call) || fits(glob, audit_case);
        if (excludes && matches)
            return false;
        only_excludes &= excludes || !*glob;
        is_chosen |= matches;
    }
    return is_chosen || only_excludes;
}

bool calls_name(const char *globs, const char *call)
{
    g_auto(GStrv) list = g_strsplit(globs ?: "", ",", -1);

    for (char **glob = list; *glob; glob++) {
        if (fits(g_strstrip(*glob), call) && !fits(*glob, "MPI_"))
            return true;
    }
    return false;
}
