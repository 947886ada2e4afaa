#include "preload/model/active_calls.h"

#include <sys/syscall.h>
#include <unistd.h>

_Thread_local struct thread_calls thread_calls;

static uint32_t thread_count;
static unsigned threads_inside;
static uint64_t overlaps;

int32_t thread_id(void)
{
    if (!thread_calls.id)
        thread_calls.id = (int32_t)syscall(SYS_gettid);
    return thread_calls.id;
}

static void enter_outermost(struct active_call *call)
{
    if (!thread_calls.number)
        thread_calls.number = ++thread_count;
    call->overlaps = overlaps;
    if (++threads_inside > 1)
        overlaps++;
    ledger.header->thread = thread_id();
    ledger.header->call = ledger_call_name(call->spec);
    ledger.header->call_serial = call->serial;
    ledger.header->creation = 0;
}

struct active_call *call_push(const struct call_spec *spec, const void *caller,
                              const void *stack_address)
{
    struct active_call *outer = innermost_call();

    if (thread_calls.depth == MAX_CALL_DEPTH) {
        ledger.header->flags |= LEDGER_CALLS_TOO_DEEP;
        return NULL;
    }
    struct active_call *call = &thread_calls.stack[thread_calls.depth++];
    *call = (struct active_call){.spec = spec,
                                 .caller = caller,
                                 .stack = stack_capture(),
                                 .stack_address = stack_address,
                                 .serial = ++ledger.header->serial,
                                 .program_call = call};
    if (spec->traits & REACHES_OUTSIDE)
        ledger.header->flags |= LEDGER_UNSEEN_MESSAGES;
    if (!outer)
        enter_outermost(call);
    else if (call->stack->serves_mpi)
        call->program_call = outer->program_call;
    return call;
}

void call_pop(void)
{
    object_unpin(innermost_call()->subject);
    if (--thread_calls.depth == 0 && --threads_inside == 0)
        ledger.header->call = ledger_call_name(shim.finalizing_call);
}

bool call_ran_alone(const struct active_call *call)
{
    return call->overlaps == overlaps && threads_inside <= 1;
}
