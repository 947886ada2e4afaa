/* Open MPI's classes of which the shim knows more than the name: X(its name, our object_class).
 * That holds for their subclasses too. Names that a release lacks do no harm. */
#pragma once

#include "common/ledger_format.h"

/* clang-format off */
#define HOOKED_CLASSES(X)                                                                          \
    X(ompi_communicator_t, COMMUNICATOR)                                                           \
    X(ompi_group_t, GROUP)                                                                         \
    X(mca_topo_base_module_t, TOPOLOGY)                                                            \
    X(mca_topo_base_comm_cart_2_2_0_t, TOPOLOGY)                                                   \
    X(mca_topo_base_comm_graph_2_2_0_t, TOPOLOGY)                                                  \
    X(mca_topo_base_comm_dist_graph_2_2_0_t, TOPOLOGY)                                             \
    X(ompi_proc_t, PROC)                                                                           \
    X(ompi_errhandler_t, ERRHANDLER)                                                               \
    X(ompi_win_t, WINDOW)                                                                          \
    X(ompi_file_t, FILE)                                                                           \
    X(ompi_instance_t, SESSION)                                                                    \
    X(mca_pml_ob1_comm_proc_t, PEER)                                                               \
    X(mca_bml_base_endpoint_t, CONTACT)                                                            \
    X(mca_btl_tcp_proc_t, CONTACT)                                                                 \
    X(ompi_datatype_t, DATATYPE)                                                                   \
    X(ompi_op_t, OPERATION)                                                                        \
    X(ompi_info_t, INFO)                                                                           \
    X(mca_pml_base_request_t, REQUEST)                                                             \
    X(mca_pml_cm_request_t, REQUEST)                                                               \
    X(mca_part_persist_request_t, REQUEST)
/* clang-format on */

#define REQUEST_CLASS_NAME "ompi_request_t"

/* Whether objects of the class are kept for the life of the process, whichever call makes them: the
 * registered parameters and components, and the chunks by which a free list grows. */
static inline bool class_is_kept_for_good(const char *name)
{
    return strncmp(name, "mca_base_", strlen("mca_base_")) == 0 ||
           strcmp(name, "opal_free_list_item_t") == 0;
}

/* Of the classes whose handles alone are followed, these have objects that Open MPI destroys and
 * frees. The others are numbers, plain memory, or reused from a list. */
static inline bool class_has_hooked_destructor(enum object_class class)
{
    return class == CLASS_DATATYPE || class == CLASS_OPERATION || class == CLASS_INFO;
}
