#include "preload/base/spare_stack.h"

#include <pthread.h>
#include <signal.h>

#include "preload/base/arena.h"
#include "preload/base/state.h"

enum {
    AMPLE_BYTES = 64 << 10
};

static _Thread_local struct {
    char *low;
    size_t size;
} thread_stack;

static struct {
    void (*function)(void *context); /* NULL while the spare stack is idle */
    void *context;
    ucontext_t origin;
    ucontext_t spare;
} loan;

/* A coroutine's stack and a signal stack lie outside the thread's own, and their size is unknown.
 */
static bool has_room(void)
{
    pthread_attr_t attributes;

    /* This allocates, which a signal handler must not do. */
    if (!thread_stack.size && !this_thread.is_in_signal_handler) {
        thread_stack.size = 1;
        if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
            pthread_attr_getstack(&attributes, (void **)&thread_stack.low, &thread_stack.size);
            pthread_attr_destroy(&attributes);
        }
    }
    size_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)thread_stack.low;
    return left >= AMPLE_BYTES && left < thread_stack.size;
}

static void serve_loan(void)
{
    loan.function(loan.context);
}

/* The program's signal handlers wait meanwhile, since a garbage collector's would take the spare
 * stack for the thread's. */
static void run_on_spare_stack(void)
{
    static void *memory;

    memory = memory ? memory : arena_alloc(AMPLE_BYTES);
    getcontext(&loan.spare);
    sigfillset(&loan.spare.uc_sigmask);
    sigdelset(&loan.spare.uc_sigmask, SIGSEGV);
    sigdelset(&loan.spare.uc_sigmask, SIGBUS);
    sigdelset(&loan.spare.uc_sigmask, SIGTRAP);
    loan.spare.uc_stack = (stack_t){.ss_sp = memory, .ss_size = AMPLE_BYTES};
    loan.spare.uc_link = &loan.origin;
    makecontext(&loan.spare, serve_loan, 0);
    swapcontext(&loan.origin, &loan.spare);
}

void with_ample_stack(void (*function)(void *context), void *context)
{
    /* The sanitizers and Valgrind warn of a change of stacks. */
    if (shim.under_sanitizer || shim.under_valgrind || has_room()) {
        function(context);
        return;
    }
    loan.function = function;
    loan.context = context;
    run_on_spare_stack();
    loan.function = NULL;
}

ucontext_t *spare_stack_origin(void)
{
    return loan.function ? &loan.origin : NULL;
}
