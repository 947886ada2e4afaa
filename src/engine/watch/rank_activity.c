#include "src/engine/watch/rank_activity.h"

#include <sys/syscall.h>
#include <time.h>

#include "src/engine/watch/processes.h"

/* The most processor time that a loop which only waits needs for one test, and for one sleep. */
enum {
    TEST_NS = 10000,
    SLEEP_NS = 100000,
};

static bool is_poller(const struct rank_activity *activity, pid_t thread)
{
    for (size_t index = 0; index < G_N_ELEMENTS(activity->pollers); index++) {
        if (activity->pollers[index] == thread)
            return true;
    }
    return false;
}

void rank_activity_note_poller(struct rank_activity *activity, const struct ledger_header *header)
{
    memmove(activity->pollers + 1, activity->pollers, sizeof activity->pollers - sizeof(pid_t));
    activity->pollers[0] = header->polling_thread;
}

static gint64 processor_time(pid_t process)
{
    struct timespec used = {0};
    clockid_t clock;

    if (clock_getcpuclockid(process, &clock) == 0)
        clock_gettime(clock, &used);
    return used.tv_sec * (gint64)1000000000 + used.tv_nsec;
}

/* Whether the thread waits for another one without a time limit, or in an event loop as Open MPI's
 * helpers do. A thread that sleeps for a time, or reads, will go on by itself. */
static bool is_parked(pid_t thread)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/syscall", thread);
    g_autofree char *content = NULL;

    if (!g_file_get_contents(path, &content, NULL, NULL) || !g_ascii_isdigit(*content))
        return false;
    g_auto(GStrv) words = g_strsplit(content, " ", -1);
    switch (g_ascii_strtoll(words[0], NULL, 10)) {
    case SYS_futex:
        return g_strv_length(words) > 4 && g_str_equal(words[4], "0x0");
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
    case SYS_poll:
#endif
    case SYS_epoll_pwait:
    case SYS_ppoll:
        return true;
    default:
        return false;
    }
}

static bool has_busy_thread(const struct rank_activity *activity, pid_t process)
{
    g_autoptr(GArray) threads = threads_of(process);

    for (guint index = 0; index < threads->len; index++) {
        pid_t thread = g_array_index(threads, pid_t, index);
        if (!is_poller(activity, thread) && !is_parked(thread))
            return true;
    }
    return false;
}

void rank_activity_update(struct rank_activity *activity, const struct ledger_header *header,
                          bool is_local, double patience)
{
    guint32 tests = header->test_count - activity->tests;
    guint64 sleeps = 0;
    int state = is_local ? thread_state(header->polling_thread ?: header->pid, &sleeps) : 'S';
    gint64 processor_ns = is_local ? processor_time(header->pid) : 0;
    gint64 used = processor_ns - activity->processor_ns;
    double needed =
        patience * ((double)tests * TEST_NS + (double)(sleeps - activity->sleeps) * SLEEP_NS);

    activity->has_polled = header->poll_count != activity->polls || tests > 0;
    activity->has_worked_between_tests = tests > 0 && (!is_local || (double)used > needed);
    activity->has_busy_thread = header->flags & LEDGER_THREAD_MULTIPLE && !header->call &&
                                (!is_local || has_busy_thread(activity, header->pid));
    activity->was_held_up = state && state != 'S' && used == 0;
    activity->polls = header->poll_count;
    activity->tests = header->test_count;
    activity->processor_ns = processor_ns;
    activity->sleeps = sleeps;
}
