"""Each edit drops or doubles one retain or release. The list was fixed before any of it was run."""
import pytest

from open_mpis import CART, DENSE_GROUPS, SOURCE_4, Edit, double, drop

COMM = "communicator/comm.c"
INIT = "communicator/comm_init.c"
CID = "communicator/comm_cid.c"
GROUPS = "MPI_Group_*"
DUP = "MPI_Comm_dup_with_info"
NO_FAULT = "proc_resolve"  # never reached on one host

SET = "ompi_comm_set_nb"
DESTRUCT = "ompi_comm_destruct"
INCREMENT = "ompi_group_increment_proc_count"
DECREMENT = "ompi_group_decrement_proc_count"
CART_CREATE = "mca_topo_base_cart_create"

# The edit; a case of the audit and a site with which its line runs; the edited function; and, for a
# dropped line, the function that has the other half of the pair.
MUTATIONS = [
    (drop(COMM, 180), DUP, NO_FAULT, [SET, DESTRUCT]),
    (double(COMM, 180), DUP, NO_FAULT, [SET]),
    (drop(COMM, 196), "MPI_Intercomm_create", NO_FAULT, [SET, DESTRUCT]),
    (double(COMM, 208), "MPI_Comm_split_type", NO_FAULT, [SET]),
    (drop(COMM, 220), DUP, NO_FAULT, [SET, DESTRUCT]),
    (double(COMM, 220), "MPI_Comm_dup:attributes", NO_FAULT, [SET]),
    (drop(COMM, 261), GROUPS, NO_FAULT, ["ompi_comm_group", "ompi_group_free"]),
    (drop(COMM, 585), "MPI_Comm_split:inter", NO_FAULT, ["ompi_comm_split_with_info"]),
    (drop(COMM, 1500), "MPI_Comm_free", NO_FAULT, ["ompi_comm_free", SET]),
    (drop(COMM, 1952), "MPI_Cart_create", NO_FAULT, ["ompi_comm_fill_rest", "ompi_comm_allocate"]),
    (double(COMM, 1964), "MPI_Cart_create", NO_FAULT, ["ompi_comm_fill_rest"]),
    (drop(COMM, 2000), "MPI_Comm_dup:cart", NO_FAULT, ["ompi_comm_copy_topo", DESTRUCT]),
    (double(COMM, 2000), "MPI_Comm_dup:cart", NO_FAULT, ["ompi_comm_copy_topo"]),
    (double(CID, 509), DUP, "add_comm", ["ompi_comm_activate_nb"]),
    # A miss: nothing shows that activate, and not its caller, was meant to release the communicator.
    (drop(CID, 590), DUP, "coll_select", ["ompi_comm_dup_with_info"]),
    (drop(INIT, 429), "MPI_Cart_create", NO_FAULT, [DESTRUCT, "MPI_Cart_create"]),
    (double(INIT, 434), DUP, NO_FAULT, [DESTRUCT]),
    (drop(INIT, 451), "MPI_Comm_free", NO_FAULT, [DESTRUCT, SET]),
    (
        drop("group/group.c", 40),
        GROUPS,
        NO_FAULT,
        ["ompi_group_free", "ompi_group_allocate_plist_w_procs"],
    ),
    (double("group/group_init.c", 226), GROUPS, NO_FAULT, [INCREMENT]),
    (drop("group/group_init.c", 241), GROUPS, NO_FAULT, [DECREMENT, INCREMENT]),
    (double("group/group_plist.c", 259), GROUPS, NO_FAULT, ["ompi_group_difference"]),
    (
        drop("mca/topo/base/topo_base_frame.c", 52),
        "MPI_Cart_create",
        NO_FAULT,
        ["mca_topo_base_module_destruct", CART_CREATE],
    ),
    (drop(CART, 168), "MPI_Cart_create", "nextcid", [CART_CREATE]),
    (
        drop("mpi/c/intercomm_create.c", 177),
        "MPI_Intercomm_create",
        NO_FAULT,
        ["MPI_Intercomm_create", DECREMENT],
    ),
    (drop("mpi/c/intercomm_merge.c", 141), "MPI_Intercomm_merge", "activate", ["MPI_Intercomm_merge"]),
]


@pytest.mark.parametrize(
    "edit, case, site, functions",
    MUTATIONS,
    ids=[f"{e.file}:{e.line}-{'drop' if e.replacement == ';' else 'double'}" for e, *_ in MUTATIONS],
)
def test_the_audit_names_the_edited_function(user, edit, case, site, functions):
    flags = ["--np", 2, "--calls", case, "--sites", site]
    SOURCE_4.stock.audit(user, *flags, env=DENSE_GROUPS, output="stock")
    variant = SOURCE_4.variant(user.folder / "variant", [edit])
    result = variant.audit(user, *flags, "--baseline", "stock", env=DENSE_GROUPS)
    first = result.defects[0]
    assert (
        result.status == 1 and first["change"] in ("new", "grown") and first["function"] in functions
    ), result


def test_an_audit_with_a_diff_fails_the_allocations_of_the_changed_function(user):
    """The new branch runs only if the new allocation fails, and then it loses the communicator."""
    flags = ["--np", 2, "--calls", f"{DUP}:hints", "--sites", "comm_set"]
    flags += ["--source-root", SOURCE_4.tree.parent]
    SOURCE_4.stock.audit(user, *flags, env=DENSE_GROUPS, output="stock")
    old = (SOURCE_4.tree / COMM).read_text().split("\n")[1018]
    added = "{ void *volatile note = malloc(8); if (!note) return OMPI_ERROR; free(note); }"
    variant = SOURCE_4.variant(user.folder / "variant", [Edit(COMM, 1019, "^", added)])
    user.write(
        "change.diff", f"--- a/ompi/{COMM}\n+++ b/ompi/{COMM}\n@@ -1019 +1019 @@\n-{old}\n+{added}{old}\n"
    )
    assert variant.audit(user, *flags, "--baseline", "stock", env=DENSE_GROUPS).status == 0
    result = variant.audit(user, *flags, "--baseline", "stock", "--diff", "change.diff", env=DENSE_GROUPS)
    assert (result.status, result.defects[0]["line"], result.defects[0]["sites"]) == (
        1,
        1019,
        ["alloc"],
    ), result
    assert [(line["line"], line["ran"]) for line in result.report["changed_lines"]] == [(1019, True)]
