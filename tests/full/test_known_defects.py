"""Edited builds of Open MPI, each beside its unedited twin."""
import json

import pytest

from harness import LOST_AND_HANDED_OUT, counted_only, functions, mpirun, other_stack, summary
from open_mpis import (
    CART,
    DENSE_GROUPS,
    DUP_FIX,
    SPLIT_FIX,
    SOURCE_4,
    WITHOUT_CART_CLEAN_UP,
    Edit,
    drop,
)

AUDIT = [
    "--np",
    2,
    "--calls",
    "MPI_Cart_create,MPI_Graph_create,MPI_Comm_dup,MPI_Comm_split",
    "--sites",
    "nextcid,fill_rest,activate,coll_select",
]

ALWAYS_DENSE = [Edit("group/group_init.c", 279, r"OMPI_GROUP_IS_DENSE\(group\)", "1")]
# Stock 4.1.4 retains a sparse group's procs, and its parent's, and never releases them.
WITHOUT_SPARSE_RETAINS = [
    drop("group/group_bitmap.c", line, "ompi_group_increment_proc_count") for line in (182, 184)
]


@pytest.fixture(scope="module")
def stock(module_user):
    return SOURCE_4.stock.audit(module_user, *AUDIT, env=DENSE_GROUPS, output="stock")


def audit_variant(user, name, edits):
    variant = SOURCE_4.variant(user.folder / name, edits)
    return variant.audit(
        user, *AUDIT, "--baseline", "stock", env=DENSE_GROUPS, output=f"{name}-out"
    )


def place(frame):
    return frame["file"].rpartition("/")[2], frame["line"]


def unbalanced(finding):
    return [
        (change["change"], place(change["stack"][0]))
        for change in finding["history"]
        if not change["folded"]
    ]


@pytest.mark.parametrize("call", ["MPI_Cart_create", "MPI_Graph_create"])
def test_the_caller_frees_what_activate_released(stock, call):
    (finding,) = [finding for finding in stock.findings_of(f"{call}/coll_select") if finding["class"]]
    assert summary([finding]) == ["use-after-free:communicator"]
    assert place(other_stack(finding, "destroyed at")[0]) == ("comm_cid.c", 590)
    assert functions(finding["stack"])[0] == "ompi_comm_free"
    assert [stock.scenarios[f"{call}/{site}"]["outcome"] for site in ("nextcid", "fill_rest")] == [
        "clean"
    ] * 2


def test_a_pull_request_that_drops_the_clean_up(stock, module_user):
    result = audit_variant(module_user, "careless", WITHOUT_CART_CLEAN_UP)
    for site in ["nextcid", "fill_rest"]:
        findings = result.findings_of(f"MPI_Cart_create/{site}")
        assert summary(findings) == ["heap-leak", "leak:communicator", "leak:topology"]
        assert {finding["change"] for finding in findings} == {"new"}
    markdown = (module_user.folder / "careless-out/report.md").read_text()
    assert result.status == 1 and markdown.startswith(
        "**commfault:** Worse than the baseline: 3 new"
    )
    assert "topo_base_cart_create.c:156" in markdown.partition("<details>")[0]
    sarif = json.loads(module_user.render("sarif", "careless-out"))
    assert f"ompi/{CART}" in [
        entry["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
        for entry in sarif["runs"][0]["results"]
    ]


@pytest.mark.parametrize("call, fix", [("MPI_Comm_split", SPLIT_FIX), ("MPI_Comm_dup", DUP_FIX)])
def test_a_pull_request_that_fixes_a_leak(stock, module_user, call, fix):
    result = audit_variant(module_user, call, fix)
    assert result.status == 0, result
    assert {(f["change"], f["call"]) for f in result.report["gone"]} == {("fixed", call)}
    assert summary(result.report["gone"]) == (
        LOST_AND_HANDED_OUT if call == "MPI_Comm_split" else ["leak:communicator"]
    )
    for site in ["nextcid", "activate", "coll_select"]:
        assert result.scenarios[f"{call}/{site}"]["outcome"] != "not-reached"
        assert counted_only(result.findings_of(f"{call}/{site}")) == []


def run_even_ranks(user, program, open_mpi):
    return user.run(open_mpi.job(4, program("fallible.c"), "even_ranks"), "--history")


@pytest.mark.parametrize(
    "others", [[], WITHOUT_SPARSE_RETAINS], ids=["alone", "without the retains"]
)
def test_a_sparse_group_that_releases_its_procs(user, program, others):
    result = run_even_ranks(
        user, program, SOURCE_4.variant(user.folder / "variant", ALWAYS_DENSE + others)
    )
    (finding,) = [finding for finding in result.findings if finding["kind"] == "over-release"]
    assert (finding["class"], finding["call"]) == ("proc", "MPI_Group_free")
    assert (sorted(finding["objects"]), finding["most_per_rank"]) == (["proc 0", "proc 2"], 2)
    assert unbalanced(finding) == [(-1, ("group_init.c", 241))]
    assert len(result.findings) == (1 if others else 2)


def test_the_unedited_sparse_build_releases_nothing_too_often(user, program):
    finding = run_even_ranks(user, program, SOURCE_4.stock).finding
    assert (summary([finding]), finding["call"], finding["most_per_rank"]) == (
        ["ref-leak:proc"],
        "MPI_Group_incl",
        6,
    )
    callers = {place(change["stack"][1]) for change in finding["history"] if not change["folded"]}
    assert callers <= {("group_bitmap.c", 182), ("group_bitmap.c", 184)} and callers


def test_sparse_groups_are_clean_without_those_retains(user, program):
    variant = SOURCE_4.variant(user.folder / "variant", WITHOUT_SPARSE_RETAINS)
    run_even_ranks(user, program, variant).assert_clean()
    user.run(variant.job(4, program("correct.c"), "groups")).assert_clean()


def test_the_debug_build_is_clean(user, program):
    user.run(
        SOURCE_4.stock.job(4, program("correct.c"), "everything_before_5"), env=DENSE_GROUPS
    ).assert_clean()


def test_valgrind_finds_a_dropped_free_on_an_error_path(user, program):
    def run(open_mpi):
        job = open_mpi.job(1, program("forgetful.c"), "cart")
        return user.inject("nextcid", job, "--valgrind", env=DENSE_GROUPS)

    run(SOURCE_4.stock).assert_clean()
    finding = run(SOURCE_4.variant(user.folder / "variant", [drop(CART, 167, "free")])).finding
    assert (finding["kind"], place(finding["stack"][0])) == (
        "heap-leak",
        ("topo_base_cart_create.c", 139),
    )


def test_the_shim_hides_no_leaked_object_from_memcheck(user):
    library = user.shell("mpicc", "--showme:libdirs").stdout.split()[0] + "/libmpi.so"
    job = mpirun(1, next(user.prefix.rglob("workload")), library, "MPI_Dist_graph_create")
    assert "leak:topology" in summary(user.inject("comm_set", job, "--valgrind").findings)
    log = next(user.folder.rglob("*.memcheck.xml")).read_text().partition("commfault: end")[0]
    assert any(
        "DefinitelyLost" in error and "mca_topo_base_comm_select" in error
        for error in log.split("<error>")
    )
