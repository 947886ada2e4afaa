#include "preload/model/heap_objects.h"

#include "preload/ompi/classes.h"
#include "preload/stacks/stacks.h"

struct heap_table heap_table;

/* Neighbours in the heap are neighbours here, so that few pages are touched. */
static struct heap_object **bucket_of(const void *address)
{
    return &heap_table.buckets[((uintptr_t)address >> 5) % COUNT_OF(heap_table.buckets)];
}

static struct heap_object **link_to(const void *address)
{
    struct heap_object **link = bucket_of(address);

    while (*link && heap_object_address(*link) != address)
        link = &(*link)->next_in_bucket;
    return link;
}

struct heap_object *heap_objects_add(const void *address, uint32_t class_name, uint32_t size)
{
    const struct active_call *call = current_program_call();

    heap_objects_remove(address);
    struct heap_object *object = arena_alloc(sizeof *object);
    object->disguised_address = ~(uintptr_t)address;
    object->class_name = class_name;
    object->size = size;
    object->call = call ? call->spec : NULL;
    object->serial = call ? call->serial : 0;
    object->call_number = ledger.header->call_count;
    object->stack = stack_capture((const void *)(uintptr_t)class_name)->slot;
    object->next_in_bucket = *bucket_of(address);
    *bucket_of(address) = object;
    block_set_state(address, BLOCK_OBJECT);
    DL_APPEND(heap_table.oldest, object);
    heap_table.count++;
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
    struct heap_object **link = link_to(address);
    struct heap_object *object = *link;

    if (!object)
        return;
    *link = object->next_in_bucket;
    if (heap_objects_have(address))
        block_set_state(address, BLOCK_PLAIN);
    DL_DELETE(heap_table.oldest, object);
    heap_table.count--;
    arena_free(object, sizeof *object);
}

struct heap_object *heap_objects_find(const void *address)
{
    return heap_objects_have(address) ? *link_to(address) : NULL;
}
