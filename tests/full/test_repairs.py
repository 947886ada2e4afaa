"""Repairs prove the grouping: a fix where a defect points removes its findings, and no others."""
import dataclasses
import functools
import json

import pytest

from harness import STEP_SITES
from open_mpis import CART, DENSE_GROUPS, DUP_FIX, FREE_ON_ERROR, SOURCE_4, SOURCE_5, SPLIT_FIX
from open_mpis import Edit, after, before, drop

COMM = "communicator/comm.c"
CID = "communicator/comm_cid.c"
DPM = "dpm/dpm.c"
GRAPH = "mca/topo/base/topo_base_graph_create.c"
ADJACENT = "mpi/c/dist_graph_create_adjacent.c"
ADJACENT_BASE = "mca/topo/base/topo_base_dist_graph_create_adjacent.c"
DISCONNECT = "mpi/c/comm_disconnect.c"
INTERCOMM = "mpi/c/intercomm_create.c"
MERGE = "mpi/c/intercomm_merge.c"


@dataclasses.dataclass
class Repair:
    build: object
    title: str  # how the defect's title starts
    edits: list


def keep_until_known(file, call_line, test_line):
    """One more reference shows whether the failed step has released the communicator."""
    test = (
        "ompi_communicator_t *kept = new_comm; "
        "if (1 == ((opal_object_t *)kept)->obj_reference_count) new_comm = MPI_COMM_NULL; OBJ_RELEASE(kept);"
    )
    return [before(file, call_line, "OBJ_RETAIN(new_comm);"), before(file, test_line, test)]


def free_unless_taken(file, line):
    """A step that has given the array to the group has also taken its ownership."""
    test = "if (new_comm->c_local_group && new_comm->c_local_group->grp_proc_pointers != topo_procs)"
    return [before(file, line, test)]


RELEASE_GROUP = "OBJ_RELEASE(new_group_pointer);"
RELEASE_TOPOLOGY = "if (err) OBJ_RELEASE(topo);"
RELEASE_UNUSED_TOPOLOGY = "if (!err && MPI_COMM_NULL == *{}) OBJ_RELEASE(topo);"
REPORT_REFUSAL = "if (ompi_comm_free(comm)) ret = OMPI_ERRHANDLER_INVOKE(*comm, MPI_ERR_INTERN, FUNC_NAME);"
LOSES_COMMUNICATOR = "returns without freeing the new communicator"
LOSES_GROUP = "returns without freeing the new group"
LOSES_TOPOLOGY = "returns without freeing the new topology"

REPAIRS_4 = {
    "mca_topo_base_cart_create frees a heap block": free_unless_taken(CART, 167),
    "mca_topo_base_graph_create frees a heap block": free_unless_taken(GRAPH, 129),
    "mca_topo_base_cart_create frees or uses a dead communicator": keep_until_known(CART, 163, 165),
    "mca_topo_base_graph_create frees or uses a dead communicator": keep_until_known(GRAPH, 126, 128),
    "ompi_comm_idup_getcid causes a later crash": [drop(COMM, 1152, "ompi_comm_request_return")],
    "ompi_comm_request_progress drops the error": [
        before("communicator/comm_request.c", 123, "if (subreq->req_status.MPI_ERROR) rc = OMPI_ERROR;"),
        Edit("communicator/comm_request.c", 133, "request_item->callback", r"!rc && \g<0>"),
    ],
    "mca_topo_base_dist_graph_create_adjacent drops the error": [
        Edit(
            ADJACENT_BASE,
            46,
            r"(ompi_comm_dup_with_info.*);",
            r"if ((err = \1)) { ompi_comm_free(&intermediate_comm); return err; }",
        )
    ],
    "MPI_Comm_disconnect drops the error": [Edit(DISCONNECT, 75, r"ompi_comm_free.*", REPORT_REFUSAL)],
    f"ompi_comm_dup_with_info {LOSES_COMMUNICATOR}": DUP_FIX,
    f"ompi_comm_split_with_info {LOSES_COMMUNICATOR}": SPLIT_FIX,
    f"ompi_comm_create_group {LOSES_COMMUNICATOR}": [before(COMM, n, FREE_ON_ERROR) for n in (1223, 1233)],
    f"MPI_Intercomm_create {LOSES_COMMUNICATOR}": [before(INTERCOMM, n, FREE_ON_ERROR) for n in (204, 211)],
    f"ompi_comm_split_with_info {LOSES_GROUP}": [before(COMM, 581, "if (inter) OBJ_RELEASE(local_group);")],
    f"ompi_dpm_connect_accept {LOSES_GROUP}": [before(DPM, 531, RELEASE_GROUP)],
    f"MPI_Intercomm_create {LOSES_GROUP}": [before(INTERCOMM, 194, RELEASE_GROUP)],
    f"MPI_Intercomm_merge {LOSES_GROUP}": [before(MERGE, 113, RELEASE_GROUP)],
    f"MPI_Dist_graph_create_adjacent {LOSES_TOPOLOGY}": [before(ADJACENT, 106, RELEASE_TOPOLOGY)],
}

REPAIRS_5 = {
    "ompi_intercomm_create_from_groups frees a heap block": [drop(COMM, 1817, "free")],
    "ompi_comm_idup_getcid causes a later crash": [drop(COMM, 1471, "ompi_comm_request_return")],
    "mca_topo_base_cart_create crashes": [before(CART, 164, "if (cart)")],
    "mca_topo_base_graph_create crashes": [before(GRAPH, 110, "if (graph)")],
    "ompi_intercomm_create never frees the group": [after(COMM, 1715, RELEASE_GROUP)],
    "mca_topo_base_graph_create never frees the group": [after(GRAPH, 108, "OBJ_RELEASE(c_local_group);")],
    "MPI_Cart_create never frees the topology": [
        after("mpi/c/cart_create.c", 117, RELEASE_UNUSED_TOPOLOGY.format("comm_cart"))
    ],
    "MPI_Graph_create never frees the topology": [
        after("mpi/c/graph_create.c", 117, RELEASE_UNUSED_TOPOLOGY.format("comm_graph"))
    ],
    f"MPI_Intercomm_merge {LOSES_GROUP}": [before(MERGE, 123, RELEASE_GROUP)],
}

REPAIRS = [
    *(Repair(SOURCE_4, title, edits) for title, edits in REPAIRS_4.items()),
    *(Repair(SOURCE_5, title, edits) for title, edits in REPAIRS_5.items()),
]


@pytest.fixture(scope="module")
def stock_audit(module_user):
    @functools.cache
    def audit(version):
        build = SOURCE_4 if version == SOURCE_4.version else SOURCE_5
        flags = ["--np", 2, "--sites", STEP_SITES]
        return build.stock.audit(module_user, *flags, env=DENSE_GROUPS, output=version)

    return audit


def causes(audit, scenario_ids):
    """The defect of each finding in those scenarios that does not follow from another."""
    return {f["id"]: f["defect"] for scenario in scenario_ids for f in audit.causes_in(scenario)}


@pytest.mark.parametrize("repair", REPAIRS, ids=[f"{r.build.version} {r.title}" for r in REPAIRS])
def test_a_fix_at_the_reported_place_removes_just_that_defect(user, stock_audit, repair):
    stock = stock_audit(repair.build.version)
    (defect,) = [defect for defect in stock.defects if defect["title"].startswith(repair.title)]
    for edit in repair.edits:
        assert defect["file"] == f"ompi/{edit.file}" and abs(edit.line - defect["line"]) <= 40
    seen_in = [s for s in stock.scenarios.values() if set(s["findings"]) & set(defect["findings"])]
    cases = sorted({scenario.get("unharmed", scenario["id"]) for scenario in seen_in})
    variant = repair.build.variant(user.folder / "variant", repair.edits)
    baseline = user.write("baseline.json", json.dumps(stock.report))
    flags = ["--np", 2, "--calls", ",".join(cases), "--sites", STEP_SITES, "--baseline", baseline]
    repaired = variant.audit(user, *flags, env=DENSE_GROUPS)
    fixed = [gone["id"] for gone in repaired.report["gone_defects"] if gone["change"] == "fixed"]
    assert (repaired.status, fixed) == (0, [defect["id"]]), repaired
    assert {other["owner"] for other in repaired.defects} <= {"mpi"}, repaired
    assert {repaired.scenarios[s["id"]]["outcome"] for s in seen_in} <= {"clean", "findings"}, repaired
    # A step that fails by itself is not followed, so what its dropped error led to stands as its own cause.
    unfollowed = {name for name, s in stock.scenarios.items() if s.get("provokes_error") and not s["site"]}
    same_way = set(stock.scenarios) - (unfollowed if "drops the error" in repair.title else set())
    earlier = causes(stock, set(repaired.scenarios) & same_way)
    left = {finding["id"] for finding in repaired.findings}
    with_other_causes = {finding["id"] for finding in stock.findings if len(finding["blames"]) > 1}
    assert defect["id"] not in [other["id"] for other in repaired.defects], repaired
    assert left & set(defect["findings"]) <= with_other_causes, repaired
    assert {earlier[gone] for gone in set(earlier) - left} <= {defect["id"]}, repaired


@pytest.mark.parametrize("build", [SOURCE_4, SOURCE_5], ids=lambda build: build.version)
def test_every_defect_of_a_source_build_has_its_line_and_text(stock_audit, build):
    for defect in stock_audit(build.version).defects:
        source = (build.tree.parent / defect["file"]).read_text().expandtabs(4).splitlines()
        (shown,) = [line for line in defect["excerpt"] if line["line"] == defect["line"]]
        assert shown["text"].split() == source[defect["line"] - 1].split()


def test_the_way_out_of_a_split_skips_the_free(stock_audit):
    title = f"ompi_comm_split_with_info {LOSES_COMMUNICATOR}"
    (defect,) = [d for d in stock_audit("4.1.4").defects if d["title"].startswith(title)]
    ran = [step["text"].strip() for step in defect["way_out"]]
    assert "ompi_comm_nextcid" in ran[0] and ran[2] == "goto exit;" and ran[-2] == "return rc;"
    assert not any("ompi_comm_free" in text for text in ran)


def test_a_fix_that_returns_the_error_but_leaks_on_its_own_way_out_is_red(user, stock_audit):
    function = "mca_topo_base_dist_graph_create_adjacent"
    careless = Edit(ADJACENT_BASE, 46, r"(ompi_comm_dup_with_info.*);", r"if ((err = \1)) return err;")
    variant = SOURCE_4.variant(user.folder / "variant", [careless])
    baseline = user.write("baseline.json", json.dumps(stock_audit("4.1.4").report))
    flags = ["--np", 2, "--calls", "MPI_Dist_graph_create_adjacent:info", "--sites", STEP_SITES]
    result = variant.audit(user, *flags, "--baseline", baseline, env=DENSE_GROUPS)
    failing = [defect["function"] for defect in result.defects if defect["change"] in ("new", "grown")]
    assert (result.status, failing) == (1, [function]), result


def test_a_fix_that_drops_a_second_free_but_also_the_only_one_is_red(user, stock_audit):
    variant = SOURCE_4.variant(user.folder / "variant", [drop(CART, 167, "free")])
    baseline = user.write("baseline.json", json.dumps(stock_audit("4.1.4").report))
    flags = ["--np", 2, "--calls", "MPI_Cart_create:self", "--sites", STEP_SITES, "--baseline", baseline]
    result = variant.audit(user, *flags, env=DENSE_GROUPS)
    failing = [(d["kind"], d["function"]) for d in result.defects if d["change"] in ("new", "grown")]
    assert (result.status, failing) == (1, [("heap-leak", "mca_topo_base_cart_create")]), result
