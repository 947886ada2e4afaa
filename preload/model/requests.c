#include "preload/model/requests.h"

#include "preload/ompi/layout.h"

/* Only the PML's requests are seen to be destructed. So just the first few others stay. */
enum {
    KEPT_FOR_GOOD = 256
};

static struct object *latest; /* a wait tends to be for the request that was made last */

__attribute__((noinline)) static struct object *add(const void *request)
{
    static unsigned kept;
    struct object *object = object_reserve(CLASS_REQUEST);

    object->record->flags = FLAG_DEAD;
    object->pins = kept < KEPT_FOR_GOOD;
    kept += object->pins;
    object_list(object, request);
    return object;
}

struct object *request_at(const void *request)
{
    latest = store_find(CLASS_REQUEST, request);
    return latest ? latest : (latest = add(request));
}

struct object *request_held(const void *request)
{
    bool is_latest =
        latest && latest->entry.word.key == store_key(CLASS_REQUEST, request) && latest->is_listed;
    struct object *object = is_latest ? latest : store_find(CLASS_REQUEST, request);

    return object && object->holder_counts[HOLDER_HANDLES] ? object : NULL;
}

/* Open MPI may keep thousands of idle requests, and reuses the same few. Those come first. */
static void move_to_front(struct object *request)
{
    DL_DELETE(store.requests.first, &request->entry);
    DL_PREPEND(store.requests.first, &request->entry);
}

void request_set_point_to_point(const void *request, bool exists)
{
    struct object *object = object_pin(request_at(request));

    object->pins += exists - object->is_point_to_point;
    object->is_point_to_point = exists;
    move_to_front(object);
    object_unpin(object);
}

int32_t requests_pending_on(const void *communicator, int32_t most)
{
    int32_t count = 0;

    for (struct entry *entry = store.requests.first, *next; entry && count < most; entry = next) {
        struct object *request = (struct object *)entry;
        next = entry->next;
        if (request->is_point_to_point &&
            layout_request_communicator(object_address(request)) == communicator) {
            move_to_front(request);
            count++;
        }
    }
    return count;
}
