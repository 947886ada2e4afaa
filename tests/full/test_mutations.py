"""Each edit drops or doubles one retain or release. The list was fixed before any of it was run."""
import pytest

from open_mpis import CART, DENSE_GROUPS, STOCK, OpenMpi, build_variant, double, drop

COMM = "communicator/comm.c"
INIT = "communicator/comm_init.c"
CID = "communicator/comm_cid.c"
GROUPS = "MPI_Group_*"
NO_FAULT = "proc_resolve"  # never reached on one host

# The edit, and a case of the audit and a site with which its line runs.
MUTATIONS = [
    (drop(COMM, 180), "MPI_Comm_dup_with_info", NO_FAULT),
    (double(COMM, 180), "MPI_Comm_dup_with_info", NO_FAULT),
    (drop(COMM, 196), "MPI_Intercomm_create", NO_FAULT),
    (double(COMM, 208), "MPI_Comm_split_type", NO_FAULT),
    (drop(COMM, 220), "MPI_Comm_dup_with_info", NO_FAULT),
    (double(COMM, 220), "MPI_Comm_dup:attributes", NO_FAULT),
    (drop(COMM, 261), GROUPS, NO_FAULT),
    (drop(COMM, 585), "MPI_Comm_split:inter", NO_FAULT),
    (drop(COMM, 1500), "MPI_Comm_free", NO_FAULT),
    (drop(COMM, 1952), "MPI_Cart_create", NO_FAULT),
    (double(COMM, 1964), "MPI_Cart_create", NO_FAULT),
    (drop(COMM, 2000), "MPI_Comm_dup:cart", NO_FAULT),
    (double(COMM, 2000), "MPI_Comm_dup:cart", NO_FAULT),
    (double(CID, 509), "MPI_Comm_dup_with_info", "add_comm"),
    (drop(CID, 590), "MPI_Comm_dup_with_info", "coll_select"),
    (drop(INIT, 429), "MPI_Cart_create", NO_FAULT),
    (double(INIT, 434), "MPI_Comm_dup_with_info", NO_FAULT),
    (drop(INIT, 451), "MPI_Comm_free", NO_FAULT),
    (drop("group/group.c", 40), GROUPS, NO_FAULT),
    (double("group/group_init.c", 226), GROUPS, NO_FAULT),
    (drop("group/group_init.c", 241), GROUPS, NO_FAULT),
    (double("group/group_plist.c", 259), GROUPS, NO_FAULT),
    (drop("mca/topo/base/topo_base_frame.c", 52), "MPI_Cart_create", NO_FAULT),
    (drop(CART, 168), "MPI_Cart_create", "nextcid"),
    (drop("mpi/c/intercomm_create.c", 177), "MPI_Intercomm_create", NO_FAULT),
    (drop("mpi/c/intercomm_merge.c", 141), "MPI_Intercomm_merge", "activate"),
]


@pytest.mark.parametrize(
    "edit, case, site",
    MUTATIONS,
    ids=[
        f"{e.file}:{e.line}-{'drop' if e.replacement == ';' else 'double'}" for e, *_ in MUTATIONS
    ],
)
def test_the_audit_catches_the_edit(user, edit, case, site):
    flags = ["--np", 2, "--calls", case, "--sites", site]
    assert OpenMpi(STOCK).audit(user, *flags, env=DENSE_GROUPS, output="stock").findings == []
    result = build_variant(user.folder / "variant", [edit]).audit(user, *flags, env=DENSE_GROUPS)
    print([(finding["kind"], finding["class"], finding["call"]) for finding in result.findings])
    assert result.findings, result
