#include "preload/faults/signals.h"

#include <errno.h>
#include <limits.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "preload/base/ledger_writer.h"
#include "preload/base/lock.h"
#include "preload/base/processor.h"
#include "preload/checks/lost_objects.h"
#include "preload/faults/damage.h"
#include "preload/faults/forked_child.h"
#include "preload/faults/other_ranks.h"
#include "preload/loader/symbols.h"
#include "preload/stacks/stacks.h"

static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};

/* For each of those, the action that the job has chosen, and behind which ours is hidden. A new one
 * takes the next place of the ring, so that a handler never reads half of one. */
static const struct sigaction *chosen_actions[NSIG];
static struct sigaction action_ring[64];

/* The signal for which this thread has last run a handler of the job's. It is a crash if the
 * process ends before that handler is left. */
static _Thread_local struct delivery {
    int signal_number;
    uint32_t stack;
    bool is_in_shim;
    const void *return_address; /* is on the stack as long as the handler runs */
} delivery;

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
static void record_signal(const struct delivery *crash)
{
    bool has_lock = lock_acquire_in_handler();

    ledger.header->signal_stack = crash->stack;
    ledger.header->signal = (uint32_t)crash->signal_number;
    ledger.header->flags &= ~(uint32_t)LEDGER_SHIM_CRASHED;
    ledger.header->flags |= crash->is_in_shim ? LEDGER_SHIM_CRASHED : 0;
    if (has_lock && !crash->is_in_shim)
        damage_note_pending_requests();
    if (has_lock)
        lock_release();
}

static bool is_inside_handler(void)
{
    bool is_inside = false;
    unsigned count;

    if (!delivery.signal_number || !lock_acquire_in_handler())
        return false;
    void *const *addresses = stack_addresses(UINT_MAX, &count);
    while (count > 0)
        is_inside |= addresses[--count] == delivery.return_address;
    lock_release();
    return is_inside;
}

static void record_crash(void)
{
    if (ledger.header->signal)
        return;
    record_signal(&delivery);
    if (!is_forked_child())
        other_ranks_wait_for_faults();
}

void signals_note_end(void)
{
    if (is_inside_handler())
        record_crash();
}

/* Open MPI's handler only prints a report. Nobody reads that of a forked child, and it is slow. */
static bool is_fatal(const struct sigaction *action)
{
    const struct module *module = module_at(action->sa_handler);

    return action->sa_handler == SIG_DFL || (module && module->role == MODULE_MPI);
}

static void note_delivery(int signal_number, const ucontext_t *context,
                          const struct sigaction *action)
{
    /* A handler often ends the process with a second signal. The first one is the crash. */
    if (!is_inside_handler()) {
        delivery = (struct delivery){
            signal_number, .is_in_shim = this_thread.holds_lock ||
                                         address_is_in_shim(processor_instruction(context))};
        record_stack(&delivery.stack);
    }
    /* A sanitizer's handler ends the process by a system call, which no hook sees. */
    if (is_fatal(action) || shim.under_sanitizer)
        record_crash();
    if (is_fatal(action) && is_forked_child())
        forked_child_exit(128 + signal_number);
}

__attribute__((noinline)) static void run_handler(const struct sigaction *action, int signal_number,
                                                  siginfo_t *info, void *context)
{
    delivery.return_address = __builtin_return_address(0);
    if (action->sa_flags & SA_SIGINFO)
        action->sa_sigaction(signal_number, info, context);
    else
        action->sa_handler(signal_number);
}

static const struct sigaction *chosen_action(int signal_number)
{
    return __atomic_load_n(&chosen_actions[signal_number], __ATOMIC_ACQUIRE);
}

static void on_crash(int signal_number, siginfo_t *info, void *context)
{
    const struct sigaction action = *chosen_action(signal_number);
    int error = errno;

    if (shim.is_on)
        note_delivery(signal_number, context, &action);
    errno = error;
    if (action.sa_handler == SIG_DFL) {
        NEXT(sigaction)(signal_number, &action, NULL);
        raise(signal_number);
        return;
    }
    if (action.sa_flags & SA_RESETHAND)
        signal(signal_number, SIG_DFL);
    run_handler(&action, signal_number, info, context);
    if (!shim.is_on)
        return;
    /* When the handler returns, abort ends the process in a way that no hook sees. Any other signal
     * comes again if it is to be fatal. */
    if (signal_number == SIGABRT)
        record_crash();
    else if (ledger.header->signal && !is_fatal(chosen_action(signal_number)))
        record_signal(&(struct delivery){0});
    delivery.signal_number = 0;
}

const struct sigaction *signals_chosen_action(int signal_number)
{
    return signal_number > 0 && signal_number < NSIG ? chosen_action(signal_number) : NULL;
}

bool signals_is_our_handler(const void *handler)
{
    return handler == on_crash;
}

static void cover_action(int signal_number)
{
    static unsigned ring_count;
    struct sigaction *chosen =
        &action_ring[__atomic_fetch_add(&ring_count, 1, __ATOMIC_RELAXED) % COUNT_OF(action_ring)];

    if (NEXT(sigaction)(signal_number, NULL, chosen) != 0 || chosen->sa_sigaction == on_crash)
        return;
    __atomic_store_n(&chosen_actions[signal_number], chosen, __ATOMIC_RELEASE);
    /* The job's own handler runs on the stack that it has asked for. */
    int flags = (chosen->sa_flags & (SA_NODEFER | SA_RESTART | SA_ONSTACK)) |
                (is_fatal(chosen) ? SA_ONSTACK : 0);
    if (chosen->sa_handler != SIG_IGN)
        NEXT(sigaction)
    (signal_number,
     &(struct sigaction){
         .sa_sigaction = on_crash, .sa_mask = chosen->sa_mask, .sa_flags = SA_SIGINFO | flags},
     NULL);
}

void signals_note_new_action(int signal_number)
{
    if (signals_chosen_action(signal_number))
        cover_action(signal_number);
}

/* The sender kills the process next. Returning would cut a sleep short, and let the program do
 * things that it would not have done yet. */
static void on_stack_request(int signal_number)
{
    (void)signal_number;
    if (!shim.is_on || !lock_acquire_in_handler())
        return;
    lost_objects_when_stopped();
    lock_release();
    if (!record_stack(&ledger.header->waiting_stack))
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
    for (size_t index = 0; index < COUNT_OF(crash_signals); index++)
        cover_action(crash_signals[index]);
    if (sigaction(LEDGER_STACK_SIGNAL, NULL, &current) == 0 && current.sa_handler == SIG_DFL)
        sigaction(LEDGER_STACK_SIGNAL,
                  &(struct sigaction){.sa_handler = on_stack_request, .sa_flags = SA_RESTART},
                  NULL);
}
