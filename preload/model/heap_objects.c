#include "preload/model/heap_objects.h"

#include "preload/ompi/classes.h"

enum {
    MOST_YOUNG = 256,
    MOST_SURVIVORS = 96,
    /* The mark of a young object has a tag, which tells it from a dead one at the same address. */
    TAGS = UINT16_MAX >> MARK_STATE_BITS,
};

static struct heap_object young[MOST_YOUNG];
static unsigned young_count;

static void remove_from_store(struct heap_object *object)
{
    if (!object)
        return;
    store_remove(&store.heap_objects, &object->entry);
    arena_free(object, sizeof *object);
}

static void store_young(void)
{
    for (struct heap_object *object = young; object < young + young_count; object++) {
        if (!__atomic_compare_exchange_n(object->mark_place, &object->mark, BLOCK_OBJECT, false,
                                         __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            continue;
        remove_from_store(store_find(SPACE_HEAP_OBJECTS, heap_object_address(object)));
        struct heap_object *old = memcpy(arena_alloc(sizeof *old), object, sizeof *old);
        old->mark = BLOCK_OBJECT;
        store_add(&store.heap_objects, &old->entry, old->entry.word.key);
    }
    young_count = 0;
}

static void drop_dead_young(void)
{
    struct heap_object *kept = young;

    for (const struct heap_object *object = young; object < young + young_count; object++) {
        if (heap_object_lives(object) && kept++ != object)
            kept[-1] = *object;
    }
    young_count = (unsigned)(kept - young);
    if (young_count > MOST_SURVIVORS)
        store_young();
}

struct heap_object *heap_objects_add(const void *address, uint32_t class_name, uint32_t size)
{
    static unsigned tag;
    uint16_t *place = address_mark_place(address);
    const struct active_call *inner = innermost_call();
    const struct active_call *call = current_program_call();
    struct split_stack stack =
        inner ? stack_capture_within(inner->stack, inner->caller, inner->stack_address)
              : (struct split_stack){stack_capture()->slot};

    if (young_count == MOST_YOUNG)
        drop_dead_young();
    tag = tag == TAGS ? 1 : tag + 1;
    struct heap_object *object = &young[young_count++];
    *object = (struct heap_object){.entry.word.key = store_key(SPACE_HEAP_OBJECTS, address),
                                   .mark_place = place ? place : address_mark_make_place(address),
                                   .mark = (uint16_t)(tag << MARK_STATE_BITS | BLOCK_OBJECT),
                                   .class_name = class_name,
                                   .size = size,
                                   .call_number = ledger.header->call_count,
                                   .call = call ? call->spec : NULL,
                                   .serial = call ? call->serial : 0,
                                   .stack = stack};
    __atomic_store_n(object->mark_place, object->mark, __ATOMIC_RELAXED);
    return object;
}

void heap_objects_add_request(const void *address, const struct call_spec *call, uint64_t serial)
{
    static uint32_t class_name;

    if (!class_name)
        class_name = ledger_add_text(REQUEST_CLASS_NAME);
    struct heap_object *object = heap_objects_add(address, class_name, 0);
    object->is_request = true;
    object->call = call;
    object->serial = serial;
}

void heap_objects_remove(const void *address)
{
    if (address_mark(address) == BLOCK_OBJECT)
        remove_from_store(store_find(SPACE_HEAP_OBJECTS, address));
    if (heap_objects_have(address))
        block_set_state(address, BLOCK_PLAIN);
}

struct heap_object *heap_objects_find(const void *address)
{
    store_young();
    return heap_objects_have(address) ? store_find(SPACE_HEAP_OBJECTS, address) : NULL;
}

struct heap_object *heap_objects_oldest(void)
{
    store_young();
    return (struct heap_object *)store.heap_objects.first;
}

struct heap_object *heap_objects_before(const struct heap_object *newer)
{
    const struct entry *oldest = store.heap_objects.first;

    if (newer && newer->mark == BLOCK_OBJECT)
        return &newer->entry == oldest ? NULL : (struct heap_object *)newer->entry.prev;
    if (!newer)
        drop_dead_young();
    size_t index = newer ? (size_t)(newer - young) : young_count;
    return index ? &young[index - 1] : (struct heap_object *)(oldest ? oldest->prev : NULL);
}

void heap_objects_forget_blocks(uint64_t serial)
{
    for (struct heap_object *object = heap_objects_before(NULL), *older;
         object && object->serial >= serial; object = older) {
        older = heap_objects_before(object);
        if (heap_object_is_block(object) && object->serial == serial && heap_object_lives(object))
            heap_objects_remove(heap_object_address(object));
    }
}

void heap_objects_clear(void)
{
    for (struct heap_object *object; (object = heap_objects_oldest()); remove_from_store(object)) {
        if (heap_object_lives(object))
            block_set_state(heap_object_address(object), BLOCK_PLAIN);
    }
}
