#include "preload/faults/holdings.h"

#include "preload/model/heap_objects.h"
#include "preload/model/objects.h"

enum {
    MOST_FRAME_WORDS = 2048,
    MOST_HOLDINGS = 64, /* in one frame */
};

static const struct object *tracked_object_at(const void *word)
{
    static const enum object_class classes[] = {CLASS_NONE, CLASS_INFO, CLASS_DATATYPE,
                                                CLASS_OPERATION, CLASS_REQUEST};

    for (size_t index = 0; index < sizeof classes / sizeof *classes; index++) {
        const struct object *object = object_find(classes[index], word);
        if (object && object->record->type == RECORD_OBJECT &&
            !object_has(object, FLAG_DEAD | FLAG_PREDEFINED))
            return object;
    }
    return NULL;
}

/* Returns whether the word points at an object. */
static bool record_if_object(struct ledger_event *event, const void *word)
{
    const struct object *object = word ? tracked_object_at(word) : NULL;

    if (!object && !heap_objects_have(word))
        return false;
    event->target = object ? object->slot : 0;
    event->serial = object ? object->record->serial : 0;
    event->holding.address_hash = address_hash(word);
    ledger_add_event(RECORD_HOLDING, event);
    return true;
}

void holdings_record(const struct registers *registers, const void *returns_to,
                     uint32_t fault_stack, uint32_t level)
{
    uintptr_t frame_pointer = (uintptr_t)registers->kept[0] - (uintptr_t)registers->stack_pointer;
    struct ledger_event event = {.stack = fault_stack,
                                 .holding = {level, .frame_pointer = (int32_t)frame_pointer}};
    unsigned count = 0;

    for (size_t index = 0; index < KEPT_REGISTERS; index++) {
        event.holding.register_number = kept_register_numbers[index];
        record_if_object(&event, registers->kept[index]);
    }
    event.holding.register_number = -1;
    for (size_t index = 0; returns_to && index < MOST_FRAME_WORDS && count < MOST_HOLDINGS &&
                           registers->stack_pointer[index] != returns_to;
         index++) {
        event.holding.offset = (int32_t)(index * sizeof(void *));
        count += record_if_object(&event, registers->stack_pointer[index]);
    }
}
