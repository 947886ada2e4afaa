#include "preload/ompi/pending_requests.h"

#include "preload/base/arena.h"
#include "preload/ompi/layout.h"

struct known_request {
    uintptr_t disguised_address; /* inverted, to hide it from Memcheck */
    UT_hash_handle hh;
};

static struct known_request *known_requests;

static struct known_request *find(const void *request)
{
    uintptr_t key = ~(uintptr_t)request;
    struct known_request *known;

    HASH_FIND(hh, known_requests, &key, sizeof key, known);
    return known;
}

void pending_requests_add(const void *request)
{
    if (find(request))
        return;
    struct known_request *known = arena_alloc(sizeof *known);
    known->disguised_address = ~(uintptr_t)request;
    HASH_ADD(hh, known_requests, disguised_address, sizeof known->disguised_address, known);
}

void pending_requests_remove(const void *request)
{
    struct known_request *known = find(request);

    if (known) {
        HASH_DELETE(hh, known_requests, known);
        arena_free(known, sizeof *known);
    }
}

int32_t pending_requests_on(const void *communicator)
{
    int32_t count = 0;

    for (const struct known_request *known = known_requests; known; known = known->hh.next)
        count += layout_request_communicator((void *)~known->disguised_address) == communicator;
    return count;
}
