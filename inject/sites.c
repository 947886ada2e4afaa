#include "inject/sites.h"

#include <strings.h>

const struct site_spec site_specs[SITE_COUNT] = {
    [SITE_NEXTCID] = {"nextcid", "agreeing on an id", "ompi_comm_nextcid and _nb, on entry",
                      "new communicator without a context id", true, true},
    [SITE_FILL_REST] = {"fill_rest", "filling in groups", "ompi_comm_fill_rest, on entry",
                        "context id assigned, nothing else changed", true, true},
    [SITE_ACTIVATE] = {"activate", "activating it", "ompi_comm_activate and _nb, on entry",
                       "communicator complete and still alive", true, true},
    [SITE_ADD_COMM] = {"add_comm", "setting up messaging", "the PML's add_comm, inside activate",
                       "Open MPI itself releases the communicator", true, true},
    [SITE_COLL_SELECT] = {"coll_select", "choosing collectives",
                          "mca_coll_base_comm_select, inside activate",
                          "Open MPI itself releases the communicator", true, true},
    [SITE_COMM_SET] = {"comm_set", "making the object", "ompi_comm_set and _nb, on entry",
                       "no communicator yet", true, true},
    [SITE_ATTR_COPY] = {"attr_copy", "copying attributes", "ompi_attr_copy_all",
                        "communicator active, attributes missing", true, true},
    [SITE_FREE] = {"free", "freeing it", "ompi_comm_free, as when a delete callback refuses",
                   "communicator still alive", true, true},
    [SITE_PROC_RESOLVE] = {"proc_resolve", "a peer appears late",
                           "nothing: a peer's proc appears between two reads",
                           "sentinel and real pointer side by side", true, false},
    /* A call may succeed after this fault: doing without an allocation, such as a shrinking
     * realloc, is a correct recovery. */
    [SITE_ALLOC] = {"alloc", "allocating memory",
                    "one heap allocation that Open MPI makes inside the call",
                    "whatever that path leaves", false, false},
};

enum site site_from_name(const char *name)
{
    enum site site = 0;

    while (site < SITE_COUNT && strcasecmp(site_specs[site].name, name) != 0)
        site++;
    return site;
}
