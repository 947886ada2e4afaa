#include "src/engine/watch/processes.h"

#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "src/engine/watch/rank_headers.h"

/* The processes that were found not to belong to a launch. Asking them again would take most of a
 * campaign's own time. */
struct strangers {
    GHashTable *pids;
    gint64 searched_at;
};

struct launch_processes launch_processes_new(void)
{
    struct strangers *strangers = g_new(struct strangers, 1);

    *strangers = (struct strangers){g_hash_table_new(NULL, NULL)};
    return (struct launch_processes){0, g_uuid_string_random(), strangers};
}

void launch_processes_clear(struct launch_processes *launch)
{
    g_hash_table_unref(launch->strangers->pids);
    g_free(launch->strangers);
    g_free(launch->token);
}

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

static pid_t parent_of(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
    g_autofree char *status = NULL;
    /* The parent follows the name, which may have any characters, and a letter for the state. */
    const char *name_end =
        g_file_get_contents(path, &status, NULL, NULL) ? strrchr(status, ')') : NULL;

    return name_end && strlen(name_end) > 4 ? (pid_t)g_ascii_strtoll(name_end + 4, NULL, 10) : 0;
}

static bool belongs_to(const struct launch_processes *launch, pid_t pid, GHashTable *answers)
{
    void *answer;

    if (pid <= 1 || pid == getpid())
        return false;
    if (g_hash_table_lookup_extended(answers, GINT_TO_POINTER(pid), NULL, &answer))
        return answer;
    g_hash_table_insert(answers, GINT_TO_POINTER(pid), NULL);
    bool belongs = pid == launch->launcher || carries_token(pid, launch->token) ||
                   belongs_to(launch, parent_of(pid), answers);
    g_hash_table_insert(answers, GINT_TO_POINTER(pid), GINT_TO_POINTER(belongs));
    return belongs;
}

/* Returns those of the last search, unless their pids may have been reused since. */
static GHashTable *take_recent_strangers(struct strangers *strangers)
{
    GHashTable *earlier = strangers->pids;
    gint64 now = g_get_monotonic_time();

    if (now - strangers->searched_at > G_USEC_PER_SEC)
        g_hash_table_remove_all(earlier);
    *strangers = (struct strangers){g_hash_table_new(NULL, NULL), now};
    return earlier;
}

GArray *processes_of_launch(const struct launch_processes *launch)
{
    GArray *processes = g_array_new(false, false, sizeof(pid_t));
    g_autoptr(GHashTable) answers = g_hash_table_new(NULL, NULL);
    g_autoptr(GDir) listing = g_dir_open("/proc", 0, NULL);
    g_autoptr(GHashTable) known = take_recent_strangers(launch->strangers);

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        pid_t pid = (pid_t)g_ascii_strtoll(name, NULL, 10);
        if (pid <= 0)
            continue;
        if (g_hash_table_contains(known, GINT_TO_POINTER(pid)) || !belongs_to(launch, pid, answers))
            g_hash_table_add(launch->strangers->pids, GINT_TO_POINTER(pid));
        else if (is_running(pid))
            g_array_append_val(processes, pid);
    }
    return processes;
}

unsigned processes_signal(const struct launch_processes *launch, int signal_number)
{
    g_autoptr(GArray) processes = processes_of_launch(launch);

    for (guint index = 0; index < processes->len; index++)
        kill(g_array_index(processes, pid_t, index), signal_number);
    return processes->len;
}

bool processes_include(const GArray *processes, pid_t pid)
{
    for (guint index = 0; index < processes->len; index++) {
        if (g_array_index(processes, pid_t, index) == pid)
            return true;
    }
    return false;
}

/* Returns whether any rank was signalled. */
static bool signal_ranks(const GArray *processes, const GPtrArray *ledger_paths, int signal_number)
{
    g_autoptr(GArray) headers = read_headers(ledger_paths);
    bool has_signalled = false;

    EACH_HEADER (header, headers) {
        bool can_answer = header->state == LEDGER_RUNNING && !header->waiting_stack;
        if (rank_is_active(header) && processes_include(processes, header->pid) &&
            (signal_number == SIGKILL || can_answer))
            has_signalled |= syscall(SYS_tgkill, header->pid,
                                     signal_number == SIGKILL ? header->pid : header->thread,
                                     signal_number) == 0;
    }
    return has_signalled;
}

bool processes_stop_ranks(const GArray *processes, const GPtrArray *ledger_paths)
{
    enum {
        FIRST_PAUSE_US = 200,
        LAST_PAUSE_US = 500000
    };

    for (gulong pause = FIRST_PAUSE_US;
         pause < LAST_PAUSE_US && signal_ranks(processes, ledger_paths, LEDGER_STACK_SIGNAL);
         pause += pause / 2)
        g_usleep(pause);
    return signal_ranks(processes, ledger_paths, SIGKILL);
}

void processes_kill_all(const struct launch_processes *launch)
{
    enum {
        ATTEMPTS = 500,
        PAUSE_US = 2000
    };

    for (int attempt = 0; attempt < ATTEMPTS && processes_signal(launch, SIGKILL) > 0; attempt++)
        g_usleep(PAUSE_US);
}

GArray *threads_of(pid_t process)
{
    GArray *threads = g_array_new(false, false, sizeof(pid_t));
    g_autofree char *path = g_strdup_printf("/proc/%d/task", process);
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);

    for (const char *name; listing && (name = g_dir_read_name(listing));)
        g_array_append_vals(threads, &(pid_t){(pid_t)g_ascii_strtoll(name, NULL, 10)}, 1);
    return threads;
}

static const char *field_of(const char *status, const char *label)
{
    const char *found = strstr(status, label);

    return found ? found + strlen(label) : "";
}

char thread_state(pid_t thread, guint64 *sleeps)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", thread);
    g_autofree char *content = NULL;
    const char *status = g_file_get_contents(path, &content, NULL, NULL) ? content : "";

    *sleeps = g_ascii_strtoull(field_of(status, "\nvoluntary_ctxt_switches:"), NULL, 10);
    return *field_of(status, "\nState:\t");
}

bool process_has_waking_thread(pid_t process)
{
    g_autoptr(GArray) threads = threads_of(process);

    for (guint index = 0; index < threads->len; index++) {
        char state = thread_state(g_array_index(threads, pid_t, index), &(guint64){0});
        if (state && strchr("RDT", state))
            return true;
    }
    return false;
}
