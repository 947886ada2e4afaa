"""Statements of 5.0.7 that no program would miss, model-labelled from the source.

HARMLESS was made before any result. HARMLESS_MISSES came from reading the statements that were missed,
so the benchmark also gives its figure without them.
"""
import re

ONCE = "frees what is made once, as MPI starts or ends"
NEVER_FREED = "counts a reference to a static object whose count nothing acts on"
OWNS_NOTHING = "destructs a lock or an empty list, which owns no memory"
FREED_LATER = "a later statement frees the same"
IS_DEFECT = "frees what is not its own, or is freed again"

# The function, a pattern for the statement, and the reason.
HARMLESS = [
    ("ompi_comm_finalize", "OBJ_DESTRUCT", ONCE),
    ("ompi_comm_request_fini", "", ONCE),
    ("ompi_comm_request_destruct", "", OWNS_NOTHING),
    ("ompi_comm_destruct", "c_lock", OWNS_NOTHING),
    ("ompi_comm_init_mpi3", "free", ONCE),
    ("ompi_group_finalize", "", ONCE),
    ("ompi_proc_finalize", "", ONCE),
    ("ompi_proc_complete_init", "", ONCE),
    ("ompi_proc_destruct", "convertor", NEVER_FREED),
    ("ompi_dpm_dyn_init", "", ONCE),
    ("mca_topo_base_find_available", "", ONCE),
    ("_mca_topo_base_select", "queried", OWNS_NOTHING),
]

# By function and line.
HARMLESS_MISSES = {
    ("ompi_comm_split_unguided", 1089): IS_DEFECT,
    ("ompi_intercomm_create_from_groups", 1817): IS_DEFECT,
    ("mca_topo_base_cart_sub", 138): IS_DEFECT,
    ("mca_topo_base_cart_sub", 139): IS_DEFECT,
    ("ompi_comm_free", 2167): FREED_LATER,
    ("ompi_comm_get_rprocs", 2324): FREED_LATER,
    ("ompi_comm_get_rprocs", 2347): FREED_LATER,
    ("ompi_comm_finalize", 373): ONCE,
    ("disconnect_waitall", 1903): ONCE,
    **{("cleanup_dpm_disconnect_objs", line): ONCE for line in (1746, 1748, 1750)},
    **{("disconnect_init", line): ONCE for line in (1827, 1840, 1841, 1851, 1852)},
}


def why_harmless(statement):
    """Returns None for a statement whose absence matters."""
    for function, pattern, reason in HARMLESS:
        if statement.function == function and re.search(pattern, statement.text):
            return reason
    return None
