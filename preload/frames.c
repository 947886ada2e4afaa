#include "preload/frames.h"

#include <unistd.h>

#include "preload/lifecycle.h"
#include "preload/stacks.h"

_Thread_local struct thread_calls thread_calls;

static uint32_t thread_count;
static unsigned threads_inside;
static uint64_t overlaps;

static void enter_outermost(struct call *call)
{
    if (!thread_calls.number) {
        thread_calls.number = ++thread_count;
        thread_calls.id = gettid();
    }
    call->overlaps = overlaps;
    if (++threads_inside > 1)
        overlaps++;
    ledger->thread = thread_calls.id;
    ledger->call = ledger_call_name(call->spec);
    ledger->call_serial = call->serial;
    ledger->creation = 0;
}

struct call *frame_push(const struct call_spec *spec, const void *caller, const void *stack_place)
{
    struct call *outer = frame_top();

    if (thread_calls.depth == MAX_CALL_DEPTH)
        return NULL;
    struct call *call = &thread_calls.stack[thread_calls.depth++];
    *call = (struct call){.spec = spec,
                          .caller = caller,
                          .stack_place = stack_place,
                          .serial = ++ledger->serial,
                          .origin = call};
    if (!outer)
        enter_outermost(call);
    else if (stack_capture(caller)->called_by_mpi)
        call->origin = outer->origin;
    return call;
}

void frame_pop(void)
{
    object_unpin(frame_top()->subject);
    if (--thread_calls.depth == 0 && --threads_inside == 0)
        ledger->call = ledger_call_name(finalizing_call);
}

bool frame_ran_alone(const struct call *call)
{
    return call->overlaps == overlaps && threads_inside <= 1;
}
