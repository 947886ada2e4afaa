#include "preload/model/handles.h"

#include <sys/param.h>

#include "preload/model/birth_numbers.h"
#include "preload/model/holders.h"
#include "preload/model/releases.h"
#include "preload/model/requests.h"
#include "preload/ompi/classes.h"

static void publish(struct object *handle, enum record_type type,
                    const struct acquisition *acquisition)
{
    handle->variable = variable_hash(acquisition->variable);
    handle->record->call = ledger_call_name(acquisition->spec);
    handle->record->stack = acquisition->stack->slot;
    handle->record->serial = acquisition->serial;
    *ledger_stamp(handle->slot) = ledger.header->serial;
    __atomic_store_n(&handle->record->type, type, __ATOMIC_RELEASE);
    birth_number_assign(handle, acquisition->stack);
}

static void add_further_handle(struct object *object, const struct acquisition *acquisition)
{
    struct object *handle = object_reserve(object_class(object));

    handle->record->flags = acquisition->stack->serves_mpi ? FLAG_INTERNAL : 0;
    handle->record->target = object->slot;
    publish(handle, RECORD_HANDLE, acquisition);
    handle->older = object->handles ? object->handles : handle->slot;
    handle->newer = object->handles ? object_at(object->handles)->newer : handle->slot;
    object_at(handle->newer)->older = handle->slot;
    object_at(handle->older)->newer = handle->slot;
    object->handles = handle->slot;
}

static void remove_further_handle(struct object *object, const struct object *handle)
{
    object_at(handle->older)->newer = handle->newer;
    object_at(handle->newer)->older = handle->older;
    if (object->handles == handle->slot)
        object->handles = handle->older == handle->slot ? 0 : handle->older;
    ledger_release(handle->slot);
}

void handle_acquire(struct object *object, const struct acquisition *acquisition)
{
    object->holder_counts[HOLDER_HANDLES]++;
    object->release_stack = 0;
    object_set_dead_handle(object, object_has(object, FLAG_DEAD));
    ledger.header->last_handle_serial = acquisition->serial;
    if (object->record->serial < acquisition->serial || object_has(object, FLAG_HAS_HANDLE)) {
        add_further_handle(object, acquisition);
    } else {
        object->variable = variable_hash(acquisition->variable);
        object->record->flags |=
            FLAG_HAS_HANDLE | (acquisition->stack->serves_mpi ? FLAG_INTERNAL : 0);
        birth_number_assign(object, acquisition->stack);
    }
    if (object_class(object) == CLASS_COMMUNICATOR && !object_has(object, FLAG_INTERNAL)) {
        holders_set_possible_owner(object, EDGE_PARENT, NULL);
        holders_set_possible_owner(object, EDGE_CONTAINER, NULL);
    }
}

static struct object *object_for_handle(enum object_class class, const void *value)
{
    struct object *object = object_find(class, value);

    if (object && !object_has(object, FLAG_DEAD))
        return object;
    if (object) {
        /* The program has been given a datatype again that it had freed, as a part of another. */
        object_unlist(object);
        object_unpin(object->is_destroyed || !class_has_hooked_destructor(class) ? NULL : object);
    }
    object = object_reserve(class);
    object->pins = class_has_hooked_destructor(class); /* until the object is destroyed */
    object_list(object, value);
    return object;
}

struct object *handle_acquire_untracked(enum object_class class, const void *value,
                                        const struct acquisition *acquisition)
{
    if (acquisition->stack->serves_mpi)
        return NULL;
    struct object *object =
        class == CLASS_REQUEST ? request_at(value) : object_for_handle(class, value);
    if (object->holder_counts[HOLDER_HANDLES] == 0) {
        object->record->flags = FLAG_HAS_HANDLE;
        object->is_abandoned = object->is_nonblocking = false;
        publish(object, RECORD_OBJECT, acquisition);
    } else if (class == CLASS_REQUEST || object->record->serial < acquisition->serial) {
        add_further_handle(object, acquisition);
    } else {
        return object; /* a deprecated function has passed the call on to its successor */
    }
    object->holder_counts[HOLDER_HANDLES]++;
    ledger.header->last_handle_serial = acquisition->serial;
    return object;
}

/* Programs tend to release handles newest first or oldest first, so only a few at each end of the
 * ring are searched. */
static const struct object *find_further_handle(const struct object *object, uint32_t variable)
{
    enum {
        SEARCH_LENGTH = 8
    };
    const struct object *from_newest = object_at(object->handles);
    const struct object *from_oldest = object_at(from_newest->newer);

    for (unsigned step = 0; step < SEARCH_LENGTH; step++) {
        if (from_newest->variable == variable)
            return from_newest;
        if (from_oldest->variable == variable)
            return from_oldest;
        from_newest = object_at(from_newest->older);
        from_oldest = object_at(from_oldest->newer);
    }
    return NULL;
}

bool handle_release(struct object *object, const void *variable)
{
    if (object->holder_counts[HOLDER_HANDLES] == 0)
        return false;
    object->holder_counts[HOLDER_HANDLES]--;
    if (object->handles) {
        const struct object *handle = find_further_handle(object, variable_hash(variable));
        if (handle || !object_has(object, FLAG_HAS_HANDLE) ||
            object->variable != variable_hash(variable)) {
            remove_further_handle(object, handle ? handle : object_at(object->handles));
            return true;
        }
    }
    object->record->flags &= ~(FLAG_HAS_HANDLE | FLAG_INTERNAL);
    return true;
}

bool handle_release_untracked(struct object *object, const void *variable)
{
    if (!handle_release(object, variable) || object->holder_counts[HOLDER_HANDLES] > 0)
        return false;
    object->record->flags |= FLAG_DEAD;
    if (object_class(object) == CLASS_MESSAGE)
        holders_set_possible_owner(object, EDGE_PARENT, NULL);
    object_unpin(object_pin(object));
    return true;
}

void handles_note_last_release(struct object *object, const struct stack *stack)
{
    if (object->holder_counts[HOLDER_HANDLES] > 0 || object_has(object, FLAG_PREDEFINED) ||
        !object->is_listed || object->is_dead_handle || object->was_freed_by_mpi)
        return;
    releases_note(object, 0);
    object->release_stack = stack->slot;
    object_set_dead_handle(object, true);
}

void handles_forget(struct object *object)
{
    while (object->handles)
        remove_further_handle(object, object_at(object->handles));
}

uint32_t handles_newest_stack(void)
{
    enum {
        SEARCH_LENGTH = 64
    };
    const struct entry *entry = store.objects.first;

    for (size_t left = MIN(store.objects.count, SEARCH_LENGTH); left > 0; left--) {
        entry = entry->prev;
        const struct ledger_event *record = ((const struct object *)entry)->record;
        if (program_must_free(record, record))
            return record->stack;
    }
    return 0;
}
