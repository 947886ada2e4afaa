#include "preload/ompi/pending_requests.h"

#include "preload/ompi/layout.h"

static struct known_request *known_requests;
/* The same, with those first that were made or found pending most recently. Open MPI may keep
 * thousands of idle ones, and reuses the same few. */
static struct known_request *by_recent_use;

struct known_request *pending_requests_find(const void *request)
{
    uintptr_t key = ~(uintptr_t)request;
    struct known_request *known;

    HASH_FIND(hh, known_requests, &key, sizeof key, known);
    return known;
}

void pending_requests_add(const void *request)
{
    if (pending_requests_find(request))
        return;
    struct known_request *known = arena_alloc(sizeof *known);
    known->disguised_address = ~(uintptr_t)request;
    HASH_ADD(hh, known_requests, disguised_address, sizeof known->disguised_address, known);
    DL_PREPEND(by_recent_use, known);
}

void pending_requests_remove(const void *request)
{
    struct known_request *known = pending_requests_find(request);

    if (known) {
        HASH_DELETE(hh, known_requests, known);
        DL_DELETE(by_recent_use, known);
        arena_free(known, sizeof *known);
    }
}

const struct known_request *pending_requests_first(void)
{
    return by_recent_use;
}

static void move_to_front(struct known_request *known)
{
    DL_DELETE(by_recent_use, known);
    DL_PREPEND(by_recent_use, known);
}

int32_t pending_requests_on(const void *communicator, int32_t most)
{
    int32_t count = 0;

    for (struct known_request *known = by_recent_use, *following; known && count < most;
         known = following) {
        following = known->next;
        if (layout_request_communicator(known_request_address(known)) == communicator) {
            move_to_front(known);
            count++;
        }
    }
    return count;
}
