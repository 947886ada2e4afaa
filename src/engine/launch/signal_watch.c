#include "src/engine/launch/signal_watch.h"

#include <glib-unix.h>

static volatile sig_atomic_t wants_pause;

static gboolean on_interrupt(void *is_interrupted)
{
    *(bool *)is_interrupted = true;
    return G_SOURCE_CONTINUE;
}

static void on_pause(int signal_number)
{
    (void)signal_number;
    wants_pause = true;
}

/* A signal that is ignored, as SIGHUP is under nohup, stays ignored. */
static bool is_ignored(int signal_number)
{
    struct sigaction current;

    sigaction(signal_number, NULL, &current);
    return current.sa_handler == SIG_IGN;
}

void signal_watch_begin(struct signal_watch *watch, bool *is_interrupted)
{
    *watch = (struct signal_watch){
        {g_unix_signal_add(SIGINT, on_interrupt, is_interrupted),
         g_unix_signal_add(SIGTERM, on_interrupt, is_interrupted),
         is_ignored(SIGHUP) ? 0 : g_unix_signal_add(SIGHUP, on_interrupt, is_interrupted)}};
    /* GLib has no event source for this signal. */
    sigaction(SIGTSTP,
              is_ignored(SIGTSTP)
                  ? NULL
                  : &(struct sigaction){.sa_handler = on_pause, .sa_flags = SA_RESTART},
              &watch->earlier_pause_action);
}

void signal_watch_end(struct signal_watch *watch)
{
    for (size_t index = 0; index < G_N_ELEMENTS(watch->sources); index++)
        g_clear_handle_id(&watch->sources[index], g_source_remove);
    sigaction(SIGTSTP, &watch->earlier_pause_action, NULL);
}

bool signal_watch_take_pause(void)
{
    return __atomic_exchange_n(&wants_pause, false, __ATOMIC_RELAXED);
}
