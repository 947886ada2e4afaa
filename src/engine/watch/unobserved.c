#include "src/engine/watch/unobserved.h"

#include "common/ompi_facts.h"
#include "reports/support/text.h"
#include "src/engine/base/installation.h"
#include "src/engine/watch/processes.h"

/* Takes the path over. The text is empty if the process has ended. */
static char *content_of(char *owned_path)
{
    g_autofree char *path = owned_path;
    char *content = NULL;

    return g_file_get_contents(path, &content, NULL, NULL) ? content : g_strdup("");
}

static const char *search_children(pid_t process, GHashTable *observed)
{
    g_autoptr(GArray) threads = threads_of(process);
    const char *found = NULL;

    for (guint index = 0; index < threads->len && !found; index++) {
        g_autofree char *children = content_of(g_strdup_printf(
            "/proc/%d/task/%d/children", process, g_array_index(threads, pid_t, index)));
        char *rest = children;
        for (pid_t child; !found && (child = (pid_t)g_ascii_strtoll(rest, &rest, 10)) > 0;)
            found = find_unobserved_program(child, observed);
    }
    return found;
}

const char *find_unobserved_program(pid_t process, GHashTable *observed)
{
    if (g_hash_table_contains(observed, GINT_TO_POINTER(process)))
        return NULL;
    g_autofree char *maps = content_of(g_strdup_printf("/proc/%d/maps", process));
    if (!strstr(maps, "/" OMPI_LIBRARY_PREFIX "so"))
        return search_children(process, observed);
    if (strstr(maps, "/" SHIM_NAME)) {
        g_hash_table_add(observed, GINT_TO_POINTER(process));
        return NULL;
    }
    /* The list is read in pieces, so a process that is just ending may have lost some of it. */
    g_autofree char *words = content_of(g_strdup_printf("/proc/%d/cmdline", process));
    return *words && strstr(maps, "[stack]") ? text_of(base_name(words)) : NULL;
}
