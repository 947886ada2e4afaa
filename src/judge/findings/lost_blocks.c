#include "src/judge/findings/lost_blocks.h"

#include "common/ompi_facts.h"
#include "reports/model/frames.h"
#include "src/judge/evidence/fault_path.h"
#include "src/judge/findings/other_class_leaks.h"

static Finding *finding_for(const Ledger *ledger, const struct ledger_event *block)
{
    Finding *finding =
        finding_new(ledger, KIND_HEAP_LEAK, OWNER_MPI, lost_object_birth_call(ledger, block),
                    ledger_stack(ledger, block->stack));

    finding->revision = 3;
    finding->scope = ledger_scope_at(ledger, block->serial);
    finding->detail = text_printf("A block of %s %s.", counted(block->lost.size, "byte"),
                                  lost_object_fate(ledger));
    return finding;
}

/* The copy of a message that nobody will receive. Timing decides in which call it is made. */
static bool holds_early_message(const Ledger *ledger, const struct ledger_event *block)
{
    EACH (const Frame *, frame, ledger_stack(ledger, block->stack)) {
        if (frame->origin == ORIGIN_MPI && ompi_takes_in_messages(frame_function(frame)))
            return true;
    }
    return false;
}

static void find_growing_lists(const Ledger *ledger, Collector *findings)
{
    EACH_EVENT (list, ledger, RECORD_GROWING_LIST) {
        Finding *finding = finding_for(ledger, list);
        finding->detail = text_of("A free list grew for as long as the call was repeated. The "
                                  "stack shows who found it empty.");
        collect(findings, finding, "free list")->object = list;
    }
}

void find_lost_blocks(const Ledger *ledger, Collector *findings, Collector *fault_free_losses)
{
    if (!lost_objects_were_sought(ledger))
        return;
    find_growing_lists(ledger, findings);
    EACH_EVENT (block, ledger, RECORD_LOST_BLOCK) {
        if (block->lost.holder || block->lost.caching || holds_early_message(ledger, block))
            continue;
        if (!ledger->header.fired_rules)
            collect(fault_free_losses, finding_for(ledger, block), NULL);
        if (!ledger_is_of_workload(ledger) && !fault_path_in_call(ledger, block->serial).fault)
            continue;
        Observation *observation = collect(findings, finding_for(ledger, block), NULL);
        observation->object = block;
        observation->serial = observation->birth_serial = block->serial;
    }
}

void drop_lost_blocks(GPtrArray *findings)
{
    for (guint index = findings->len; index-- > 0;) {
        if (((const Finding *)findings->pdata[index])->kind == KIND_HEAP_LEAK)
            g_ptr_array_remove_index(findings, index);
    }
}
