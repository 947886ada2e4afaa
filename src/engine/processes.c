#include "src/engine/processes.h"

#include <stdio.h>
#include <unistd.h>

static bool carries_token(pid_t pid, const char *token)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/environ", pid);
    g_autofree char *environment = NULL;
    gsize size;

    return g_file_get_contents(path, &environment, &size, NULL) &&
           memmem(environment, size, token, strlen(token));
}

/* Zombies and the kernel's threads have no program. */
static bool is_running(pid_t pid)
{
    char path[32];
    char first;

    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    return readlink(path, &first, 1) > 0;
}

GArray *processes_of_launch(pid_t session, const char *token)
{
    GArray *processes = g_array_new(false, false, sizeof(pid_t));
    g_autoptr(GDir) listing = g_dir_open("/proc", 0, NULL);

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        pid_t pid = (pid_t)g_ascii_strtoll(name, NULL, 10);
        if (pid > 0 && is_running(pid) && (getsid(pid) == session || carries_token(pid, token)))
            g_array_append_val(processes, pid);
    }
    return processes;
}

bool processes_include(const GArray *processes, pid_t pid)
{
    for (guint index = 0; index < processes->len; index++) {
        if (g_array_index(processes, pid_t, index) == pid)
            return true;
    }
    return false;
}
