#include "preload/faults/damage.h"

#include "preload/base/ledger_writer.h"
#include "preload/model/heap_objects.h"

enum {
    REMEMBERED_RETURNS = 8,
    MOST_RECORDS = 32,
};

static struct {
    uint32_t address_hash;
    uint32_t stack;
} returns[REMEMBERED_RETURNS];

static void record(enum damage damage, uint32_t stack)
{
    static unsigned count;

    if (count < MOST_RECORDS)
        ledger_add_event(RECORD_DAMAGE,
                         &(struct ledger_event){.stack = stack, .damage.reason = damage});
    count += count < MOST_RECORDS;
}

void damage_note_returned_request(const void *request)
{
    static unsigned next;

    if (!ledger.header->last_fault)
        return;
    if (heap_objects_have(request)) {
        next = (next + 1) % REMEMBERED_RETURNS;
        returns[next].address_hash = address_hash(request);
        returns[next].stack = stack_capture()->slot;
        return;
    }
    for (unsigned age = 0; age < REMEMBERED_RETURNS; age++) {
        unsigned index = (next + REMEMBERED_RETURNS - age) % REMEMBERED_RETURNS;
        if (returns[index].stack && returns[index].address_hash == address_hash(request)) {
            record(DAMAGE_RETURNED_TWICE, returns[index].stack);
            return;
        }
    }
}

void damage_note_pending_requests(void)
{
    if (!ledger.header->last_fault)
        return;
    EACH_HEAP_OBJECT (object) {
        if (object->is_request && object->serial == ledger.header->fault_serial)
            record(DAMAGE_STILL_PENDING, stack_join(object->stack));
    }
}
