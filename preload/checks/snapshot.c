#include "preload/checks/snapshot.h"

#include <fcntl.h>
#include <unistd.h>

#include "inject/decide.h"
#include "preload/base/lock.h"
#include "preload/checks/pointer_search.h"
#include "preload/stacks/python_frames.h"

enum {
    MOST_BLOCKS_TO_HANDLE = 8,
    /* How much of an attribute's value is searched, whichever allocator it came from. */
    ATTRIBUTE_BYTES = 32,
};

struct snapshot {
    union ledger_record *copy;
    const struct memory_range *roots;
    size_t root_count;
};

/* The members are inverted, to hide them from Memcheck. */
static struct attribute {
    struct word_entry object_and_keyval;
    uintptr_t object;
    uintptr_t value;
    struct attribute *next;
} * attributes;

void snapshot_note_attribute(void *const *arguments)
{
    static struct word_table table;
    uint64_t key = mix_bits((uintptr_t)arguments[0]) + (unsigned)integer_argument(arguments[1]);

    if (!ledger.header->interpreter)
        return;
    lock_acquire();
    struct attribute *attribute = word_table_get(&table, key, sizeof *attribute);
    if (!attribute->object)
        LL_PREPEND(attributes, attribute);
    attribute->object = ~(uintptr_t)arguments[0];
    attribute->value = ~(uintptr_t)arguments[2];
    lock_release();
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
    const struct snapshot *snapshot = search->context;

    /* The classes before CLASS_INFO are all found by one search. */
    for (enum object_class class = CLASS_INFO - 1; class < CLASS_COUNT; class ++) {
        const struct object *object = object_find(class, word);
        if (object)
            snapshot->copy[object->slot].event.flags |= FLAG_EXCUSED;
    }
    return !is_python_object(search, word);
}

static bool is_on_dead_object(const struct attribute *attribute)
{
    const struct object *object = object_find(CLASS_NONE, (const void *)~attribute->object);

    return object && object_has(object, FLAG_DEAD);
}

static void search_holders(struct pointer_search *search)
{
    const struct snapshot *snapshot = search->context;

    for (size_t index = 0; index < snapshot->root_count; index++)
        pointer_search_from(search, snapshot->roots[index].start, snapshot->roots[index].size);
    for (const struct attribute *attribute = attributes; attribute; attribute = attribute->next) {
        const void *value = (const void *)~attribute->value;
        if (is_on_dead_object(attribute))
            continue;
        pointer_search_from(search, &value, sizeof value);
        pointer_search_from(search, value, ATTRIBUTE_BYTES);
    }
    modules_refresh();
    for (const struct module *module = NULL; (module = modules_next(module));) {
        if (module->is_loaded && module->names_mpi &&
            (module->role == MODULE_LIBRARY || module->role == MODULE_PROGRAM) &&
            !module_runs_python(module))
            pointer_search_from(search, module->data_start,
                                (size_t)(module->data_end - module->data_start) * sizeof(void *));
    }
}

bool snapshot_write(const char *path, const struct memory_range *roots, size_t root_count)
{
    size_t size = ledger.header->slots * sizeof(union ledger_record);
    union ledger_record *copy = arena_alloc(size);
    struct pointer_search search = {0, MOST_BLOCKS_TO_HANDLE,
                                    &(struct snapshot){copy, roots, root_count},
                                    .see = excuse_handle};
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    for (uint32_t slot = 0; slot < ledger.header->slots; slot++)
        copy[slot] = *ledger_record(slot);
    ((struct ledger_header *)copy)->flags |= LEDGER_SNAPSHOT;
    bool is_written = file >= 0 && pointer_search_run(search, search_holders) &&
                      write(file, copy, size) == (ssize_t)size;
    if (file >= 0)
        close(file);
    arena_free(copy, size);
    return is_written;
}
