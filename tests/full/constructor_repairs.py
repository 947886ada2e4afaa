"""Our repairs of the blocking constructors of Open MPI 5.0.7, made from the audit's report."""
import dataclasses

from open_mpis import CART, Edit, after, before, drop

CONSTRUCTORS = (
    "MPI_Comm_dup*,MPI_Comm_split*,MPI_Comm_create*,MPI_Cart_*,MPI_Graph_*,MPI_Dist_graph_*,MPI_Intercomm_*"
)

COMM = "communicator/comm.c"
CID = "communicator/comm_cid.c"
REQUEST = "communicator/comm_request.c"
CART_SUB = "mca/topo/base/topo_base_cart_sub.c"
GRAPH = "mca/topo/base/topo_base_graph_create.c"
DIST_GRAPH = "mca/topo/base/topo_base_dist_graph_create.c"
ADJACENT = "mca/topo/base/topo_base_dist_graph_create_adjacent.c"
MERGE = "mpi/c/intercomm_merge.c"

LOSES = "returns without freeing the new"
DROPS = "drops the error"
EARLIER_ERROR = "request->super.req_status.MPI_ERROR"
PASS_ERROR_ON = f"if ({EARLIER_ERROR}) return {EARLIER_ERROR};"
RELEASE_VALUE = "OBJ_RELEASE(value);"
UNLOCK_IDS = "ompi_comm_cid_lowest_id = INT64_MAX;"


@dataclasses.dataclass
class Repair:
    titles: list  # how the titles of the defects start; none if other defects hid this one
    edits: list
    variable: str = None  # of a leak: the one that the edits release


def discard(name):
    return f"{{ if ({name} && MPI_COMM_NULL != {name}) ompi_comm_free(&{name}); {name} = MPI_COMM_NULL; }}"


def give_up(request):
    return f"{{ ompi_request_cancel({request}); ompi_request_free(&{request}); }}"


def give_up_if_any(request):
    return f"{{ if (MPI_REQUEST_NULL != {request}) {give_up(request)} }}"


def finish_later(requests, count):
    return f"ompi_comm_request_schedule_append(request, NULL, {requests}, {count});"


def free_whole(line, file=COMM):
    return Edit(file, line, r"OBJ_RELEASE\(newcomp\)", "ompi_comm_free(&newcomp)")


def on_error(file, line, code):
    """Keeps the result of the call that starts on this line. `code` comes after the call."""
    return [before(file, line[0], "err = "), after(file, line[1], f"if (err) {{ {code} }}")]


def replace_topology(file, line):
    return before(
        file,
        line,
        "if ((*newcomm)->c_topo) OBJ_RELEASE((*newcomm)->c_topo); "
        "(*newcomm)->c_flags &= ~(OMPI_COMM_CART | OMPI_COMM_GRAPH);",
    )


# The caller of a failed step keeps the communicator, and frees it.
STEPS = [
    Repair(
        ["ompi_comm_activate_nb frees the communicator", "ompi_comm_activate_nb releases"],
        [drop(CID, 966), Edit(CID, 968, r".+", "")],
    ),
    Repair(
        [f"ompi_comm_activate_nb {LOSES} request"],
        [Edit(CID, 967, r"OBJ_RELEASE\(context\)", "ompi_comm_request_return(request)")],
        "request",
    ),
    Repair(
        ["ompi_comm_activate_nb_complete causes a later crash"],
        [drop(CID, 882), Edit(CID, 883, r".+", ""), before(CID, 1071, PASS_ERROR_ON)],
    ),
    Repair(
        ["ompi_comm_idup_getcid"],
        [drop(COMM, 1471, "ompi_comm_request_return"), drop(COMM, 1472), before(COMM, 1461, PASS_ERROR_ON)],
    ),
    Repair([], [drop(COMM, 1501), before(COMM, 1488, PASS_ERROR_ON)]),
    Repair(
        [f"ompi_comm_request_progress {DROPS}"],
        [after(REQUEST, 155, f"if (rc) {EARLIER_ERROR} = rc;"), Edit(REQUEST, 166, r".+", "")],
    ),
    Repair(["ompi_comm_nextcid waits for ever"], [before(CID, line, UNLOCK_IDS) for line in (714, 765)]),
    Repair(
        ["ompi_comm_ext_cid_new_block causes a later crash"],
        [
            Edit(CID, 318, "procs", "procs = NULL"),
            after(CID, 350, "if (!list) { rc = OMPI_ERR_OUT_OF_RESOURCE; goto fn_exit; }"),
        ],
    ),
    Repair(
        ["ompi_comm_allreduce_group_nb never frees the request"],
        [before(CID, 686, finish_later("&subreq", 1))],
        "subreq",
    ),
    Repair(
        [f"ompi_comm_allreduce_intra_bridge_nb {LOSES} request"],
        [
            Edit(CID, 1307, "NULL", "ompi_comm_allreduce_bridged_schedule_bcast"),
            Edit(CID, 1309, r".+", ""),
        ],
        "subreq",
    ),
    Repair([], [before(CID, 1171, give_up("subreqs[0]")), before(CID, 1250, give_up("subreq[1]"))]),
    Repair(
        [],
        [
            before(CID, 1493, finish_later("subreq", "subreq_count - 1")),
            before(CID, 1528, finish_later("subreq", 1)),
            before(CID, 1586, f"if (subreq_count > 1) {give_up('subreq[0]')}"),
        ],
    ),
]

SETTING_UP = [
    Repair(
        [f"ompi_comm_set {LOSES} request"], [after(COMM, 176, "if (rc) ompi_request_free(&req);")], "req"
    ),
    Repair(
        [f"ompi_comm_set {LOSES} communicator", f"ompi_comm_set {LOSES} group"],
        [after(COMM, 177, f"if (rc) {discard('(*ncomm)')}")],
        "*ncomm",
    ),
    Repair(
        [f"ompi_comm_set_nb {DROPS}"],
        [
            after(COMM, 224, "newcomm->error_handler = errh; OBJ_RETAIN(errh);"),
            drop(COMM, 295),
            before(COMM, 274, "ret = "),
            after(COMM, 275, "if (ret) { ompi_comm_free(&newcomm); return ret; }"),
        ],
    ),
    Repair(
        [],
        [before(COMM, 316, "if (*req && ompi_request_wait(req, MPI_STATUS_IGNORE)) ompi_request_free(req);")],
    ),
    Repair(
        ["ompi_comm_set_nb never frees the group"],
        [before(COMM, 264, "if (!newcomm->c_remote_group) OBJ_RETAIN(remote_group);"), drop(COMM, 265)],
    ),
]

INTRACOMMUNICATORS = [
    Repair(
        [f"ompi_comm_create_w_info {LOSES} communicator"],
        [before(COMM, 480, f"if (rc) {discard('newcomp')}")],
        "newcomp",
    ),
    Repair(
        [f"ompi_comm_split_with_info {LOSES} communicator", "ompi_comm_split_with_info frees or uses"],
        [before(COMM, 723, f"if (rc) {discard('newcomp')} else ")],
        "newcomp",
    ),
    Repair(
        [f"ompi_comm_split_with_info {LOSES} group"],
        [before(COMM, 671, "if (inter) OBJ_RELEASE(local_group);")],
        "local_group",
    ),
    Repair(
        ["ompi_comm_split_type_core"],
        [after(COMM, line, "if (rc) goto exit;") for line in (1006, 1011)],
    ),
    Repair(["ompi_comm_split_unguided frees MPI_COMM_NULL"], [drop(COMM, 1089, "ompi_comm_free")]),
    Repair(
        ["ompi_comm_split_type takes a reference"],
        [before(COMM, 1203, RELEASE_VALUE), after("mpi/c/comm_split_type.c", 125, RELEASE_VALUE)],
    ),
    Repair(["ompi_comm_dup_with_info releases"], [free_whole(1336), free_whole(1354)]),
    Repair(["ompi_comm_create_group releases"], [free_whole(1547), free_whole(1558)]),
    Repair(
        [f"ompi_comm_create_from_group {LOSES} communicator"],
        [before(COMM, line, "ompi_comm_free(&newcomp);") for line in (1583, 1601)],
        "newcomp",
    ),
    Repair(
        ["MPI_Comm_create_from_group returns a code"],
        [Edit("mpi/c/comm_create_from_group.c", 111, "rc", "ompi_errcode_get_mpi_code(rc)")],
    ),
]

FREE_LEADERS = discard("leader_comm")

INTERCOMMUNICATORS = [
    Repair(
        ["ompi_intercomm_create never frees the group"],
        [after(COMM, 1715, "OBJ_RELEASE(new_group_pointer);")],
        "new_group_pointer",
    ),
    Repair(
        [f"ompi_intercomm_create {LOSES} request"],
        [before(COMM, 1665, give_up("req")), before(COMM, 1669, "ompi_request_free(&req);")],
    ),
    Repair(
        [f"ompi_comm_allgather_emulate_intra {LOSES} request"],
        [
            before(COMM, 2045, "int posted = 0; sendreq = MPI_REQUEST_NULL;"),
            after(COMM, 2061, "posted++;"),
            after(COMM, 2102, f"while (rc && posted--) {give_up_if_any('req[posted]')}"),
            before(COMM, 2103, f"if (rc) {give_up_if_any('sendreq')}"),
        ],
    ),
    Repair(["ompi_intercomm_create_from_groups frees a heap block"], [drop(COMM, 1817, "free")]),
    Repair(
        ["ompi_proc_unpack never frees"],
        [
            before(COMM, 1860, "free(rprocs);"),
            *(before(COMM, line, FREE_LEADERS) for line in (1840, 1847, 1867, 1882)),
            free_whole(1882),
        ],
    ),
    Repair(
        ["MPI_Intercomm_create_from_groups returns a code"],
        [Edit("mpi/c/intercomm_create_from_groups.c", 107, "rc", "ompi_errcode_get_mpi_code(rc)")],
    ),
    Repair(
        [f"ompi_comm_get_rprocs {DROPS}"],
        [
            before(COMM, 2267, f"{give_up('req')} goto err_exit;"),
            before(COMM, 2271, "ompi_request_free(&req); goto err_exit;"),
            before(COMM, 2281, "goto err_exit;"),
        ],
    ),
    Repair(
        [f"ompi_comm_get_rprocs {LOSES} heap block"],
        [
            Edit(COMM, 2222, "recvbuf", "recvbuf = NULL"),
            before(COMM, 2312, give_up("req")),
            before(COMM, 2322, "ompi_request_free(&req);"),
            after(COMM, 2341, "recvbuf = NULL;"),
            before(COMM, 2396, "free(recvbuf);"),
        ],
        "recvbuf",
    ),
    Repair(
        [f"MPI_Intercomm_merge {DROPS}"],
        [Edit(MERGE, 99, "MPI_UNDEFINED == first", "first < 0 || first > 1")],
    ),
    Repair(
        [f"MPI_Intercomm_merge {LOSES} group"],
        [before(MERGE, 123, "OBJ_RELEASE(new_group_pointer);")],
        "new_group_pointer",
    ),
]


def release_unused_topology(file, handle):
    return after(file, 117, f"if (!err && MPI_COMM_NULL == *{handle}) OBJ_RELEASE(topo);")


GIVE_UP_SENDS = "for (j = 0; j < pending_reqs; j++) ompi_request_wait(&reqs[j], MPI_STATUS_IGNORE);"
FREE_WEIGHTS = "if (MPI_UNWEIGHTED != weights) free(temp);"

TOPOLOGIES = [
    Repair(["mca_topo_base_cart_create crashes"], [before(CART, 164, "if (cart)")]),
    Repair(["mca_topo_base_graph_create crashes"], [before(GRAPH, 110, "if (graph)")]),
    Repair(
        ["mca_topo_base_graph_create never frees the group"],
        [after(GRAPH, 108, "OBJ_RELEASE(c_local_group);")],
        "c_local_group",
    ),
    Repair(
        ["MPI_Cart_create never frees"], [release_unused_topology("mpi/c/cart_create.c", "comm_cart")], "topo"
    ),
    Repair(
        ["MPI_Graph_create never frees"],
        [release_unused_topology("mpi/c/graph_create.c", "comm_graph")],
        "topo",
    ),
    Repair(
        [f"MPI_Dist_graph_create_adjacent {LOSES} topology"],
        [after("mpi/c/dist_graph_create_adjacent.c", 116, "if (err) OBJ_RELEASE(topo);")],
        "topo",
    ),
    Repair(
        ["ompi_comm_copy_topo retains the topology"],
        [replace_topology(DIST_GRAPH, 300), replace_topology(ADJACENT, 37)],
    ),
    Repair(
        [f"mca_topo_base_dist_graph_distribute {DROPS}"], [after(DIST_GRAPH, 122, "if (err) goto bail_out;")]
    ),
    Repair(
        ["mca_topo_base_dist_graph_distribute crashes"],
        [
            *(after(DIST_GRAPH, n, f"if (err) {{ {GIVE_UP_SENDS} goto bail_out; }}") for n in (176, 187)),
            *on_error(DIST_GRAPH, (212, 214), f"{GIVE_UP_SENDS} {FREE_WEIGHTS} goto bail_out;"),
            *on_error(DIST_GRAPH, (248, 250), f"{GIVE_UP_SENDS} {FREE_WEIGHTS} goto bail_out;"),
        ],
    ),
]

NO_MEMORY = "OMPI_ERR_OUT_OF_RESOURCE"
AS_INTER = "newcomm->c_flags |= OMPI_COMM_INTER;"  # or the destructor expects a remote group
DISCARD_GRID = "OBJ_RELEASE(topo); ompi_comm_free(&temp_comm);"
HANDLE_ERROR = "OMPI_ERRHANDLER_RETURN(err, old_comm, err, FUNC_NAME);"
HANDLE_NO_MEMORY = (
    "ompi_errhandler_invoke(errhandler, MPI_COMM_NULL, errhandler->eh_mpi_object_type, MPI_ERR_NO_MEM, "
    "FUNC_NAME)"
)


def check_allocation(file, line, name, clean_up):
    return after(file, line, f"if (!{name}) {{ {clean_up} return {NO_MEMORY}; }}")


ALLOCATIONS = [
    Repair(
        [f"ompi_comm_set_nb {LOSES} communicator"],
        [
            before(COMM, 221, "newcomm->error_handler = NULL; OBJ_RELEASE(newcomm);"),
            before(COMM, 234, "OBJ_RELEASE(newcomm);"),
            *(before(COMM, line, f"{AS_INTER} OBJ_RELEASE(newcomm);") for line in (250, 261)),
        ],
        "newcomm",
    ),
    Repair([], [before(CID, 955, "ompi_comm_request_return(request);")]),
    Repair([], [before(COMM, 1592, "ompi_comm_free(&newcomp);")]),
    Repair(["ompi_comm_split_with_info crashes"], [before(COMM, 704, "if (newcomp->super.s_info)")]),
    Repair(
        ["ompi_comm_split_unguided crashes"],
        [check_allocation(COMM, 1103, "split_info", "ompi_comm_free(&unguided_comm);")],
    ),
    Repair(
        ["ompi_intercomm_create_from_groups crashes"],
        [
            check_allocation(COMM, 1775, "leader_procs", "ompi_comm_free(&local_comm);"),
            before(COMM, 1791, "if (leader_group)"),
            drop(COMM, 1803, "free"),
            before(COMM, 1855, FREE_LEADERS),
            before(COMM, 1876, f"{FREE_LEADERS} ompi_comm_free(&newcomp);"),
        ],
    ),
    Repair(
        ["MPI_Intercomm_merge crashes"],
        [*(before(MERGE, line, "rc = ") for line in (105, 108)), before(MERGE, 111, "if (rc) goto exit;")],
    ),
    Repair(
        ["MPI_Comm_create_from_group does not run"],
        [Edit("mpi/c/comm_create_from_group.c", 103, NO_MEMORY, HANDLE_NO_MEMORY)],
    ),
    *(
        Repair(
            [f"MPI_{name}_create returns a code", f"MPI_{name}_create does not run"],
            [Edit(f"mpi/c/{name.lower()}_create.c", 100, "return err;", HANDLE_ERROR)],
        )
        for name in ("Cart", "Graph")
    ),
    Repair(
        [f"_mca_topo_base_select {LOSES} topology"],
        [before("mca/topo/base/topo_base_comm_select.c", 193, "OBJ_RELEASE(module);")],
        "module",
    ),
    Repair(
        ["mca_topo_base_cart_sub frees a heap block"],
        [drop(CART_SUB, 138, "free"), Edit(CART_SUB, 139, ".+", DISCARD_GRID)],
    ),
    Repair(
        ["mca_topo_base_cart_sub crashes"],
        [check_allocation(CART_SUB, 111, "d || !p", f"free(d); free(p); {DISCARD_GRID}")],
    ),
    Repair(
        [f"mca_topo_base_cart_sub {LOSES} topology"], [before(CART_SUB, 121, "OBJ_RELEASE(topo);")], "topo"
    ),
    Repair([], [after(DIST_GRAPH, 165, f"if (!reqs) {{ err = {NO_MEMORY}; goto bail_out; }}")]),
]

REPAIRS = [*STEPS, *SETTING_UP, *INTRACOMMUNICATORS, *INTERCOMMUNICATORS, *TOPOLOGIES, *ALLOCATIONS]
