#include "preload/model/heap_objects.h"

#include "preload/ompi/classes.h"
#include "preload/stacks/stacks.h"

struct heap_table heap_table;

static struct heap_object **link_to(const void *address)
{
    struct heap_object **link = heap_bucket_of(address);

    while (*link && heap_object_address(*link) != address)
        link = &(*link)->next_in_bucket;
    return link;
}

/* Another thread may be changing the chain. Its entries stay readable, and the walk is bounded. */
void heap_objects_note_free(const void *address)
{
    struct heap_object *object = __atomic_load_n(heap_bucket_of(address), __ATOMIC_ACQUIRE);

    for (size_t left = heap_table.count + 1; object && left > 0; left--) {
        if (heap_object_address(object) == address)
            object->is_freed = true;
        object = __atomic_load_n(&object->next_in_bucket, __ATOMIC_RELAXED);
    }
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
    object->next_in_bucket = *heap_bucket_of(address);
    __atomic_store_n(heap_bucket_of(address), object, __ATOMIC_RELEASE);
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
    __atomic_store_n(link, object->next_in_bucket, __ATOMIC_RELAXED);
    DL_DELETE(heap_table.oldest, object);
    heap_table.count--;
    arena_free(object, sizeof *object);
}

struct heap_object *heap_objects_find(const void *address)
{
    struct heap_object *object = *link_to(address);

    return object && !object->is_freed ? object : NULL;
}
