/* The operations by which Open MPI talks to other processes: collectives and messages, which it
 * calls through tables of functions, and PMIx's requests. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* No function here has more arguments. They are passed on as words. */
#define OPERATION_PARAMETERS                                                                       \
    void *a0, void *a1, void *a2, void *a3, void *a4, void *a5, void *a6, void *a7, void *a8,      \
        void *a9, void *a10
#define OPERATION_ARGUMENTS a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10
typedef int operation_function(OPERATION_PARAMETERS);

struct operation_spec {
    const char *name;
    unsigned slot;            /* its index in the table */
    unsigned communicator;    /* which argument that is */
    bool request_is_followed; /* the next argument receives it */
    bool has_status;          /* the next argument receives it, unless that is NULL */
};

/* MPI_Status, which is the same in every release. */
struct ompi_status {
    int source, tag, error, is_cancelled;
    size_t byte_count;
};

/* A communicator's table has pairs of a function and its module, and `slot` counts pairs. */
#define BOTH_FORMS(name, slot, communicator)                                                       \
    {#name, slot, communicator, false},                                                            \
    {                                                                                              \
        "i" #name, (slot) + 17, communicator, true                                                 \
    }
static const struct operation_spec collective_specs[] = {
    BOTH_FORMS(allgather, 0, 6),       BOTH_FORMS(allgatherv, 1, 7),
    BOTH_FORMS(allreduce, 2, 5),       BOTH_FORMS(alltoall, 3, 6),
    BOTH_FORMS(alltoallv, 4, 8),       BOTH_FORMS(alltoallw, 5, 8),
    BOTH_FORMS(barrier, 6, 0),         BOTH_FORMS(bcast, 7, 4),
    BOTH_FORMS(exscan, 8, 5),          BOTH_FORMS(gather, 9, 7),
    BOTH_FORMS(gatherv, 10, 8),        BOTH_FORMS(reduce, 11, 6),
    BOTH_FORMS(reduce_scatter, 12, 5), BOTH_FORMS(reduce_scatter_block, 13, 5),
    BOTH_FORMS(scan, 14, 5),           BOTH_FORMS(scatter, 15, 7),
    BOTH_FORMS(scatterv, 16, 8),       {"agree", 67, 6, false},
    {"iagree", 68, 6, true},
};

/* Only a build with fault tolerance has the slots from here on. */
enum {
    FIRST_AGREEMENT_SLOT = 67
};

/* The slots count from the PML's irecv_init; see layout_message_slots. */
static const struct operation_spec message_specs[] = {
    {"irecv", 1, 5, true},
    {"recv", 2, 5, false, true},
    /* Timing decides whether a short send gets a request of its own, so ranks and runs would
       differ. */
    {"isend", 4, 6, false},
    {"send", 5, 6, false},
};

enum {
    MESSAGE_TAG_ARGUMENT = 4,
    /* Under these, the leaders of two groups agree on a context id: up to 4.1, and from 5.0. */
    OLD_ALLREDUCE_TAG = -31080,
    ALLREDUCE_TAG = -9,
};

/* Collective components keep the other negative tags for themselves. */
static inline bool tag_may_be_a_creations(int tag)
{
    return tag >= 0 || tag == ALLREDUCE_TAG || tag == OLD_ALLREDUCE_TAG;
}

/* X(name, whether Open MPI may rightly go on without its answer). */
/* clang-format off */
#define PMIX_REQUESTS(X, prefix)                                                                   \
    X(prefix##PMIx_Init, false)                                                                    \
    X(prefix##PMIx_Get, true)                                                                      \
    X(prefix##PMIx_Put, true)                                                                      \
    X(prefix##PMIx_Commit, false)                                                                  \
    X(prefix##PMIx_Fence, false)                                                                   \
    X(prefix##PMIx_Fence_nb, false)                                                                \
    X(prefix##PMIx_Publish, false)                                                                 \
    X(prefix##PMIx_Lookup, false)                                                                  \
    X(prefix##PMIx_Spawn, false)                                                                   \
    X(prefix##PMIx_Connect, false)                                                                 \
    X(prefix##PMIx_Disconnect, false)

/* Up to 4.0, a PMIx that is built into Open MPI has a prefix on its names. */
#define PMIX_FUNCTIONS(X)                                                                          \
    PMIX_REQUESTS(X, )                                                                             \
    PMIX_REQUESTS(X, OPAL_MCA_PMIX2X_)                                                             \
    PMIX_REQUESTS(X, OPAL_MCA_PMIX3X_)                                                             \
    X(PMIx_Group_construct, false)                                                                 \
    X(PMIx_Group_destruct, false)                                                                  \
    X(PMIx_Data_pack, false)                                                                       \
    X(PMIx_Data_unpack, false)                                                                     \
    X(PMIx_Info_list_add, false)                                                                   \
    X(PMIx_Info_list_convert, false)
/* clang-format on */

/* The status with which the function fails for one of Open MPI's errors. */
static inline int pmix_status_for(const char *function, int error)
{
    switch (error) {
    case -2: /* out of resource */
        return -29;
    case -5: /* bad parameter */
        return -27;
    case -8: /* not supported */
        return -47;
    case -12: /* unreachable */
        /* PMIx_Init says so only once it has set itself up as a singleton, which is no failure. */
        return strstr(function, "PMIx_Init") ? -31 : -25;
    case -13: /* not found */
        return -46;
    case -15: /* timeout */
        return -24;
    default:
        return -1;
    }
}

/* PMIx's functions whose allocations belong to their caller. Before 4.2.3 most of them are macros.
 */
#define PMIX_DATA_FUNCTIONS(X)                                                                     \
    X(PMIx_App_create)                                                                             \
    X(PMIx_Info_create)                                                                            \
    X(PMIx_Proc_create)                                                                            \
    X(PMIx_Data_buffer_create)                                                                     \
    X(PMIx_Info_load) X(PMIx_Info_xfer) X(PMIx_Argv_append_nosize) X(PMIx_Value_unload)

/* Likewise, among those that can fail. */
static inline bool pmix_makes_data(const char *function)
{
    return strstr(function, "PMIx_Data_") || strstr(function, "PMIx_Info_list_");
}

/* The block that PMIx's own thread has made as the answer to a request that succeeded, or NULL. */
static inline void *pmix_answer_of(const char *function, void *const *arguments)
{
    enum {
        STRING = 3,
        BYTE_OBJECT = 27
    };
    const struct {
        char process_and_key[776];
        uint16_t type;
        void *data;
    } *published = arguments[0];

    if (strcmp(function, "PMIx_Group_construct") == 0)
        return *(void **)arguments[5];
    if (strcmp(function, "PMIx_Lookup") == 0 &&
        (published->type == STRING || published->type == BYTE_OBJECT))
        return published->data;
    return NULL;
}
