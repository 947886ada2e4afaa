#include "preload/ompi/pending_requests.h"

#include "preload/ompi/layout.h"

static struct known_request *known_requests;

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
}

void pending_requests_remove(const void *request)
{
    struct known_request *known = pending_requests_find(request);

    if (known) {
        HASH_DELETE(hh, known_requests, known);
        arena_free(known, sizeof *known);
    }
}

const struct known_request *pending_requests_first(void)
{
    return known_requests;
}

int32_t pending_requests_on(const void *communicator, int32_t most)
{
    int32_t count = 0;

    if (!known_requests)
        return 0;
    /* When requests pile up, the newest communicator's is among the newest. */
    for (const struct known_request *known =
             ELMT_FROM_HH(known_requests->hh.tbl, known_requests->hh.tbl->tail);
         known && count < most; known = known->hh.prev)
        count += layout_request_communicator(known_request_address(known)) == communicator;
    return count;
}
