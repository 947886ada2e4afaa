#include "preload/faults/signals.h"

#include <signal.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "preload/base/ledger_writer.h"
#include "preload/base/lock.h"
#include "preload/base/processor.h"
#include "preload/faults/forked_child.h"
#include "preload/faults/other_ranks.h"
#include "preload/stacks/stacks.h"

static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
static struct sigaction earlier_actions[NSIG];

/* The thread that has the lock may be waiting for this one, so a handler gives up after a while. */
static bool lock_acquire_in_handler(void)
{
    enum {
        ATTEMPTS = 200,
        PAUSE_NS = 1000000
    };

    for (int attempt = 0; !this_thread.holds_lock && attempt < ATTEMPTS; attempt++) {
        if (lock_try_acquire())
            return true;
        nanosleep(&(struct timespec){0, PAUSE_NS}, NULL);
    }
    return false;
}

/* Returns whether it could. */
static bool record_stack(uint32_t *field)
{
    if (!lock_acquire_in_handler())
        return false;
    this_thread.is_in_signal_handler = true;
    *field = stack_capture_interrupted(true);
    this_thread.is_in_signal_handler = false;
    lock_release();
    return true;
}

/* Takes the lock if it can, because a change without it would break a finalized ledger's checksum.
 */
static void record_signal(int signal_number, bool is_in_shim)
{
    bool has_lock = lock_acquire_in_handler();

    ledger.header->signal = (uint32_t)signal_number;
    ledger.header->flags &= ~(uint32_t)LEDGER_SHIM_CRASHED;
    ledger.header->flags |= is_in_shim ? LEDGER_SHIM_CRASHED : 0;
    if (has_lock)
        lock_release();
}

static bool program_handles(int signal_number)
{
    const struct module *module = module_at(earlier_actions[signal_number].sa_handler);

    return module && module->role != MODULE_MPI;
}

static void record_crash(int signal_number, const ucontext_t *context)
{
    if (!shim.is_on || ledger.header->signal)
        return;
    record_signal(signal_number,
                  this_thread.holds_lock || address_is_in_shim(processor_instruction(context)));
    record_stack(&ledger.header->signal_stack);
    if (!is_forked_child())
        other_ranks_wait_for_faults();
    else if (!program_handles(signal_number))
        forked_child_exit(128 + signal_number); /* Open MPI's report is slow, and goes unread */
}

static void on_crash(int signal_number, siginfo_t *info, void *context)
{
    const struct sigaction *earlier = &earlier_actions[signal_number];

    record_crash(signal_number, context);
    if (earlier->sa_handler == SIG_DFL || earlier->sa_flags & SA_RESETHAND)
        signal(signal_number, SIG_DFL);
    if (earlier->sa_handler == SIG_DFL)
        raise(signal_number);
    else if (earlier->sa_flags & SA_SIGINFO)
        earlier->sa_sigaction(signal_number, info, context);
    else
        earlier->sa_handler(signal_number);
    /* A handler that wants the process to die restores the default action. If ours is still
     * installed, the signal was handled, as runtimes such as Java's do, and was not a crash. */
    struct sigaction now;
    if (shim.is_on && sigaction(signal_number, NULL, &now) == 0 && now.sa_sigaction == on_crash &&
        signal_number != SIGABRT)
        record_signal(0, false);
}

/* The sender kills the process next. Returning would cut a sleep short, and let the program do
 * things that it would not have done yet. */
static void on_stack_request(int signal_number)
{
    (void)signal_number;
    if (!shim.is_on || !record_stack(&ledger.header->waiting_stack))
        return;
    while (true)
        pause();
}

/* The handler needs a stack of its own to record a stack overflow. */
static void give_thread_a_signal_stack(void)
{
    enum {
        SIZE = 1 << 18
    };
    stack_t current;

    if (sigaltstack(NULL, &current) == 0 && current.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = arena_alloc(SIZE), .ss_size = SIZE}, NULL);
}

void signals_start(void)
{
    static bool is_started;
    struct sigaction current;

    if (is_started)
        return;
    is_started = true;
    give_thread_a_signal_stack();
    for (size_t index = 0; index < COUNT_OF(crash_signals); index++) {
        struct sigaction *earlier = &earlier_actions[crash_signals[index]];
        sigaction(crash_signals[index], NULL, earlier);
        struct sigaction ours = {.sa_sigaction = on_crash,
                                 .sa_mask = earlier->sa_mask,
                                 .sa_flags = SA_SIGINFO | SA_ONSTACK |
                                             (earlier->sa_flags & (SA_NODEFER | SA_RESTART))};
        if (earlier->sa_handler != SIG_IGN)
            sigaction(crash_signals[index], &ours, NULL);
    }
    if (sigaction(LEDGER_STACK_SIGNAL, NULL, &current) == 0 && current.sa_handler == SIG_DFL)
        sigaction(LEDGER_STACK_SIGNAL,
                  &(struct sigaction){.sa_handler = on_stack_request, .sa_flags = SA_RESTART},
                  NULL);
}
