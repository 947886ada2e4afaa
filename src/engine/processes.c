#include "src/engine/processes.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "src/engine/standstill.h"

static bool carries_token(pid_t pid, const char *token)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/environ", pid);
    g_autofree char *environment = NULL;
    gsize size;

    return g_file_get_contents(path, &environment, &size, NULL) &&
           memmem(environment, size, token, strlen(token));
}

/* /proc/PID/exe cannot be read for zombies and kernel threads, so they do not count. */
static bool is_running(pid_t pid)
{
    char path[32];
    char first;

    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    return readlink(path, &first, 1) > 0;
}

static GArray *processes_of_launch(pid_t session, const char *token)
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

static bool processes_include(const GArray *processes, pid_t pid)
{
    for (guint index = 0; index < processes->len; index++) {
        if (g_array_index(processes, pid_t, index) == pid)
            return true;
    }
    return false;
}

/* Returns whether any rank was signalled. */
static bool signal_ranks(const GArray *processes, const char *folder, int signal_number)
{
    g_autoptr(GArray) headers = read_headers(folder);
    bool has_signalled = false;

    for (guint index = 0; index < headers->len; index++) {
        const struct ledger_header *header = &g_array_index(headers, struct ledger_header, index);
        bool can_answer = header->state == LEDGER_RUNNING && !header->waiting_stack;
        if (rank_is_active(header) && processes_include(processes, header->pid) &&
            (signal_number == SIGKILL || can_answer))
            has_signalled |=
                tgkill(header->pid, signal_number == SIGKILL ? header->pid : header->thread,
                       signal_number) == 0;
    }
    return has_signalled;
}

bool processes_stop_ranks(pid_t session, const char *token, const char *folder)
{
    enum {
        ATTEMPTS = 100,
        PAUSE_US = 10000
    };
    g_autoptr(GArray) processes = processes_of_launch(session, token);

    for (int attempt = 0;
         attempt < ATTEMPTS && signal_ranks(processes, folder, LEDGER_STACK_SIGNAL); attempt++)
        g_usleep(PAUSE_US);
    return signal_ranks(processes, folder, SIGKILL);
}

void processes_kill_all(pid_t session, const char *token)
{
    enum {
        ATTEMPTS = 500,
        PAUSE_US = 2000
    };

    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        g_autoptr(GArray) processes = processes_of_launch(session, token);
        if (processes->len == 0)
            return;
        for (guint index = 0; index < processes->len; index++)
            kill(g_array_index(processes, pid_t, index), SIGKILL);
        g_usleep(PAUSE_US);
    }
}
