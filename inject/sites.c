#include "inject/sites.h"

#include <strings.h>

#define STEP (IN_SWEEP | IN_AUDIT | MUST_BE_REPORTED)
#define OPERATION (IN_AUDIT | MUST_BE_REPORTED | SHARED_BY_CALLS)

const struct site_spec site_specs[SITE_COUNT] = {
    [SITE_NEXTCID] = {"nextcid", "agreeing on an id", "ompi_comm_nextcid and _nb, on entry",
                      "new communicator without a context id", STEP, 1, TRIGGER_PROGRAM},
    [SITE_FILL_REST] = {"fill_rest", "filling in groups", "ompi_comm_fill_rest, on entry",
                        "context id assigned, nothing else changed", STEP, 1, TRIGGER_RESOURCE},
    [SITE_ACTIVATE] = {"activate", "activating it", "ompi_comm_activate and _nb, on entry",
                       "communicator complete and still alive", STEP, 1, TRIGGER_PEER},
    [SITE_ADD_COMM] = {"add_comm", "setting up messaging", "the PML's add_comm, inside activate",
                       "Open MPI itself releases the communicator", STEP, 1, TRIGGER_RESOURCE},
    [SITE_COLL_SELECT] = {"coll_select", "choosing collectives",
                          "mca_coll_base_comm_select, inside activate",
                          "Open MPI itself releases the communicator", STEP, 1, TRIGGER_RESOURCE},
    [SITE_COMM_SET] = {"comm_set", "making the object", "ompi_comm_set and _nb, on entry",
                       "no communicator yet", STEP, 1, TRIGGER_RESOURCE},
    [SITE_ATTR_COPY] = {"attr_copy", "copying attributes", "ompi_attr_copy_all",
                        "communicator active, attributes missing", STEP, 1, TRIGGER_PROGRAM},
    [SITE_FREE] = {"free", "freeing it", "ompi_comm_free, as when a delete callback refuses",
                   "communicator still alive", STEP, 1, TRIGGER_PROGRAM},
    [SITE_PROC_RESOLVE] = {"proc_resolve", "a peer appears late",
                           "nothing: a peer's proc appears between two reads",
                           "sentinel and real pointer side by side", IN_SWEEP | IN_AUDIT, 1,
                           TRIGGER_PEER},
    /* A call may succeed after this fault: doing without an allocation, such as a shrinking
     * realloc, is a correct recovery. */
    [SITE_ALLOC] = {"alloc", "allocating memory",
                    "one heap allocation that Open MPI makes inside the call",
                    "whatever that path leaves", NUMBERS_VISITS, 1, TRIGGER_RESOURCE},
    [SITE_COLLECTIVE] = {"collective", "a collective",
                         "a collective that Open MPI runs inside the call",
                         "nothing sent or received", OPERATION | NUMBERS_VISITS, 2, TRIGGER_PEER},
    [SITE_MESSAGE] = {"message", "a message", "a PML send or receive inside the call",
                      "nothing sent or received", OPERATION | DEPENDS_ON_PEER, 2, TRIGGER_PEER},
    [SITE_COMPLETION] = {"completion", "completing a request",
                         "a nonblocking collective or message there, at its end",
                         "its request complete, with the error",
                         OPERATION | DEPENDS_ON_PEER | NUMBERS_VISITS, 2, TRIGGER_PEER},
    [SITE_PMIX] = {"pmix", "asking the launcher", "a PMIx request inside the call",
                   "request not made", OPERATION, 2, TRIGGER_PEER},
    [SITE_ADD_PROCS] = {"add_procs", "adding peers", "the PML's add_procs",
                        "procs made, but not reachable", OPERATION, 2, TRIGGER_PEER},
    [SITE_COMM_REQUEST] = {"comm_request", "getting a request",
                           "ompi_comm_request_get, as when its list cannot grow", "no request",
                           OPERATION | NUMBERS_VISITS, 2, TRIGGER_RESOURCE},
    [SITE_MPI_CALL] = {"mpi_call", "the call itself",
                       "the program's MPI call, through its error handler", "the call has not run",
                       0, 2, TRIGGER_PEER},
    [SITE_KILL] = {"kill", "a rank dies", "the rank dies at a step; needs fault tolerance on",
                   "the survivors' state", NUMBERS_VISITS, 2, TRIGGER_PEER},
};

enum site site_from_name(const char *name)
{
    enum site site = 0;

    while (site < SITE_COUNT && strcasecmp(site_specs[site].name, name) != 0)
        site++;
    return site;
}
