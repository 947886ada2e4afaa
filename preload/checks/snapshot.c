#include "preload/checks/snapshot.h"

#include <fcntl.h>
#include <unistd.h>

#include "preload/base/lock.h"
#include "preload/checks/pointer_search.h"
#include "preload/model/request_cache.h"
#include "preload/stacks/python_frames.h"

enum {
    MOST_BLOCKS_TO_HANDLE = 8,
    /* How much of an attribute's value is searched, whichever allocator it came from. */
    ATTRIBUTE_BYTES = 32,
};

static struct attribute {
    struct attribute_key {
        uintptr_t object; /* this and the value are inverted, to hide them from Memcheck */
        uintptr_t keyval;
    } key;
    uintptr_t value;
    UT_hash_handle hh;
} * attributes;

void snapshot_note_attribute(void *const *arguments)
{
    struct attribute_key key = {~(uintptr_t)arguments[0], (unsigned)integer_argument(arguments[1])};
    struct attribute *attribute;

    if (!ledger.header->interpreter)
        return;
    lock_acquire();
    /* NOLINTNEXTLINE(clang-analyzer-core.*): it takes the bytes of a struct for garbage */
    HASH_FIND(hh, attributes, &key, sizeof key, attribute);
    if (!attribute) {
        attribute = arena_alloc(sizeof *attribute);
        attribute->key = key;
        HASH_ADD(hh, attributes, key, sizeof key, attribute);
    }
    attribute->value = ~(uintptr_t)arguments[2];
    lock_release();
}

static bool stop_at_object(struct heap_object *object, void *context)
{
    (void)object;
    (void)context;
    return false;
}

/* An object's type has a type, whose type is that of all types. */
static bool is_python_object(const struct pointer_search *search, const char *address)
{
    struct python_types types = python_types();

    for (int step = 0; step < 3 && address; step++)
        address = pointer_search_read(search, address + types.type_offset);
    return address && address == types.type_of_types;
}

/* Python's own objects are not followed. The plugin knows which of them matter. */
static bool excuse_handle(const struct pointer_search *search, const void *word)
{
    struct ledger_event *copy = search->context;

    /* The classes before CLASS_INFO are all found by one search. */
    for (enum object_class class = CLASS_INFO - 1; class < CLASS_COUNT; class ++) {
        const struct object *object =
            class == CLASS_REQUEST ? request_object(word) : object_find(class, word);
        if (object)
            copy[object->slot].flags |= FLAG_EXCUSED;
    }
    return !is_python_object(search, word);
}

static bool is_on_dead_object(const struct attribute *attribute)
{
    const struct object *object = object_find(CLASS_NONE, (const void *)~attribute->key.object);

    return object && object_has(object, FLAG_DEAD);
}

static bool excuse_held_handles(void *copy, const struct memory_range *roots, size_t root_count)
{
    struct pointer_search search = {stop_at_object, copy, MOST_BLOCKS_TO_HANDLE, excuse_handle};

    if (!pointer_search_begin(&search))
        return false;
    for (size_t index = 0; index < root_count; index++)
        pointer_search_from(&search, roots[index].start, roots[index].size);
    for (const struct attribute *attribute = attributes; attribute;
         attribute = attribute->hh.next) {
        const void *value = (const void *)~attribute->value;
        if (is_on_dead_object(attribute))
            continue;
        pointer_search_from(&search, &value, sizeof value);
        pointer_search_from(&search, value, ATTRIBUTE_BYTES);
    }
    modules_refresh();
    for (const struct module *module = NULL; (module = modules_next(module));) {
        if (module->is_loaded && module->names_mpi &&
            (module->role == MODULE_LIBRARY || module->role == MODULE_PROGRAM) &&
            !module_runs_python(module))
            pointer_search_from(&search, module->data_start,
                                (size_t)(module->data_end - module->data_start) * sizeof(void *));
    }
    return pointer_search_end(&search);
}

bool snapshot_write(const char *path, const struct memory_range *roots, size_t root_count)
{
    size_t size = ledger.header->slots * sizeof(union ledger_record);
    union ledger_record *copy = arena_alloc(size);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    for (uint32_t slot = 0; slot < ledger.header->slots; slot++)
        copy[slot] = *ledger_record(slot);
    ((struct ledger_header *)copy)->flags |= LEDGER_SNAPSHOT;
    bool is_written = file >= 0 && excuse_held_handles(copy, roots, root_count) &&
                      write(file, copy, size) == (ssize_t)size;
    if (file >= 0)
        close(file);
    arena_free(copy, size);
    return is_written;
}
