#include "reports/stored/older_ledgers.h"

#include "inject/sites.h"

void older_ledger_complete(struct ledger_header *header, const union ledger_record *records)
{
    if (header->revision)
        return;
    header->last_fault = 0;
    for (uint32_t slot = LEDGER_FIRST_SLOT; slot < header->slots; slot++) {
        const struct ledger_event *fault = &records[slot].event;
        if (fault->type == RECORD_FAULT && fault->kind < SITE_COUNT &&
            (!header->last_fault || fault->serial > records[header->last_fault].event.serial))
            header->last_fault = slot;
    }
    /* They do not tell MPI_Abort from a fatal error. */
    if (header->state == LEDGER_ABORTED)
        header->ending = LEDGER_ENDED_BY_ABORT;
    else if (header->state == LEDGER_EXITED || header->state == LEDGER_FINALIZED)
        header->ending = LEDGER_ENDED_BY_EXIT;
}
