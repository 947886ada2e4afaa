#include "preload/faults/ending.h"

#include <stdlib.h>

#include "preload/base/lock.h"
#include "preload/faults/forked_child.h"
#include "preload/faults/other_ranks.h"
#include "preload/faults/signals.h"
#include "preload/model/birth_numbers.h"
#include "preload/model/heap_objects.h"
#include "preload/stacks/stacks.h"

struct handler_setting {
    struct word_entry handler; /* a hash, since a pointer would hide its leak from Memcheck */
    uint32_t stack;
};

static struct word_table handler_settings;
static int exit_status;
static _Thread_local bool has_called_abort;

static void note_exit(int status, void *unused)
{
    (void)unused;
    exit_status = status;
}

void ending_start(void)
{
    on_exit(note_exit, NULL);
}

void ending_note_abort(void)
{
    has_called_abort = true;
}

static void record(enum ledger_ending ending, const char *call, int error, int status)
{
    struct ledger_header *header = ledger.header;

    signals_note_end();
    lock_acquire();
    if (header->state == LEDGER_RUNNING ||
        (header->state == LEDGER_STARTING && header->fired_rules))
        header->state = ending == LEDGER_ENDED_BY_EXIT ? LEDGER_EXITED : LEDGER_ABORTED;
    if (header->state != LEDGER_FINALIZED || ending != LEDGER_ENDED_BY_EXIT)
        header->ending_stack = stack_capture()->slot;
    header->ending_call = ledger_add_text(call ? call : "");
    header->ending_error = error;
    header->exit_status = status & 0xff;
    header->ending = ending;
    birth_numbers_record();
    ledger_seal();
    lock_release();
}

void ending_note_handler(const void *handler)
{
    lock_acquire();
    struct handler_setting *setting =
        word_table_get(&handler_settings, ~(uint64_t)address_hash(handler), sizeof *setting);
    setting->stack = stack_capture()->slot;
    lock_release();
}

void ending_record_abort(const void *handler, const char *call, int error, int status)
{
    lock_acquire();
    const struct handler_setting *setting =
        handler ? word_table_find(&handler_settings, ~(uint64_t)address_hash(handler)) : NULL;
    ledger.header->handler_stack = setting ? setting->stack : 0;
    lock_release();
    if (has_called_abort)
        record(LEDGER_ENDED_BY_ABORT, NULL, 0, status);
    else
        record(LEDGER_ENDED_BY_ERROR, call, error, status);
}

void ending_record_exit(int status)
{
    record(LEDGER_ENDED_BY_EXIT, NULL, 0, status);
}

/* Priority 101 makes this run as late as possible, because other libraries may finalize MPI from
 * their own destructors. */
__attribute__((destructor(101))) static void at_exit(void)
{
    if (!shim.is_on || this_thread.holds_lock)
        return;
    ending_record_exit(exit_status);
    if (!is_forked_child())
        other_ranks_wait_for_finalize();
}
