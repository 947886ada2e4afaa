/* Notices a free list that never gets its items back. Such a list grows in every round of a call
 * that the audit repeats, whereas a healthy one stops when it has enough. */
#include "common/workload.h"
#include "common/workload_interface.h"
#include "preload/base/ledger_writer.h"
#include "preload/base/lock.h"
#include "preload/base/state.h"
#include "preload/base/word_table.h"
#include "preload/loader/interposition.h"
#include "preload/ompi/functions.h"
#include "preload/stacks/stacks.h"

struct free_list {
    struct word_entry address;
    unsigned rounds; /* a bit for each in which it has grown */
};

static struct word_table lists;
static unsigned rounds_begun;

void commfault_begin_round(void)
{
    rounds_begun++;
}

static void note_growth(const void *address)
{
    enum {
        ALL_BUT_FIRST = (1 << WORKLOAD_ROUNDS) - 2
    };
    struct free_list *list = word_table_get(&lists, (uintptr_t)address, sizeof *list);
    unsigned earlier = list->rounds;

    list->rounds |= 1U << (rounds_begun - 1) % WORKLOAD_ROUNDS & ALL_BUT_FIRST;
    if (list->rounds == ALL_BUT_FIRST && earlier != ALL_BUT_FIRST)
        ledger_add_event(RECORD_GROWING_LIST,
                         &(struct ledger_event){.stack = stack_capture()->slot});
}

HOOK(opal_free_list_grow_st);
int opal_free_list_grow_st(void *list, void *a1, void *a2)
{
    if (rounds_begun && shim.is_on && shim.phase == PHASE_RUNNING) {
        lock_acquire();
        note_growth(list);
        lock_release();
    }
    return REAL(opal_free_list_grow_st)(list, a1, a2);
}
