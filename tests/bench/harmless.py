"""Statements of 5.0.7 that no program would miss. Model-labelled from the source, before any result."""
import re

ONCE = "frees what is made once, as MPI starts or ends"
NEVER_FREED = "counts a reference to a static object whose count nothing acts on"
OWNS_NOTHING = "destructs a lock or an empty list, which owns no memory"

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


def why_harmless(statement):
    """Returns None for a statement whose absence matters."""
    for function, pattern, reason in HARMLESS:
        if statement.function == function and re.search(pattern, statement.text):
            return reason
    return None
