import re

import pytest

from harness import ROOT, check_known_results, functions, known_results, other_stack, summary

CALLS = [
    "MPI_Comm_dup",
    "MPI_Comm_idup",
    "MPI_Comm_split",
    "MPI_Comm_split_type",
    "MPI_Comm_create",
    "MPI_Cart_create",
    "MPI_Graph_create",
    "MPI_Dist_graph_create_adjacent",
    "MPI_Intercomm_create",
    "MPI_Intercomm_merge",
    "MPI_Comm_free",
    "MPI_Comm_disconnect",
]


@pytest.fixture(scope="module")
def audit(module_user):
    return module_user.commfault("audit", "--np", 2, "--calls", ",".join(CALLS))


def test_every_known_result(audit):
    check_known_results(audit, known_results("4.1.4"))


def test_no_scenario_is_in_error(audit):
    assert audit.status == 1, audit
    assert audit.report["mpi"]["version"] == "4.1.4"


def test_a_failed_split_is_one_finding_with_what_it_holds(audit):
    (finding,) = audit.findings_of("MPI_Comm_split/activate")
    assert (finding["kind"], finding["class"], finding["owner"]) == ("leak", "communicator", "mpi")
    assert (finding["call"], finding["count"], finding["ranks"]) == ("MPI_Comm_split", 2, [0, 1])
    assert finding["holds"] == [{"class": "group", "count": 2}, {"class": "proc", "count": 4}]
    assert audit.findings_of("MPI_Comm_split/nextcid") == [finding]


def test_frames_have_lines_or_else_offsets(audit):
    (finding,) = audit.findings_of("MPI_Comm_split/activate")
    innermost = finding["stack"][0]
    assert (innermost["function"], innermost["file"]) == ("ompi_comm_set_nb", None)
    assert "libmpi" in innermost["module"] and innermost["offset"] > 0
    own = next(frame for frame in finding["stack"] if frame["function"] == "split")
    assert own["file"].endswith("constructor_cases.c") and own["line"] > 0
    assert not any("libcommfault.so" in frame["module"] for frame in finding["stack"])


@pytest.mark.parametrize("topology", ["Cart", "Graph"])
def test_a_late_failure_of_activate_is_a_use_after_free(audit, topology):
    (finding,) = audit.findings_of(f"MPI_{topology}_create/coll_select")
    assert summary([finding]) == ["use-after-free:communicator"]
    assert "ompi_comm_activate" in functions(other_stack(finding, "destroyed at"))
    assert functions(finding["stack"])[:2] == [
        "ompi_comm_free",
        f"mca_topo_base_{topology.lower()}_create",
    ]
    assert "ompi_comm_allocate" in functions(other_stack(finding, "made at"))


def test_sites_that_the_known_results_leave_out(audit):
    assert summary(audit.findings_of("MPI_Intercomm_merge/comm_set")) == ["leak:group"]
    assert summary(audit.findings_of("MPI_Comm_disconnect/free")) == ["swallowed-error"]
    assert summary(audit.findings_of("MPI_Comm_split_type:left-out/activate/2")) == [
        "leak:communicator"
    ]
    for scenario in ["MPI_Comm_dup/attr_copy", "MPI_Comm_dup/add_comm", "MPI_Comm_free/free"]:
        assert audit.scenarios[scenario]["outcome"] == "clean"


def test_an_unreached_site_is_not_clean(audit):
    assert audit.scenarios["MPI_Comm_dup/fill_rest"]["outcome"] == "not-reached"


def test_waiting_for_a_failed_rank_is_no_hang(audit):
    scenario = audit.scenarios["MPI_Comm_split:left-out/add_comm"]
    assert scenario["outcome"] == "clean" and scenario["note"].startswith("Expected wait")


def test_it_opens_with_the_matrix_and_shows_progress(audit, module_user):
    assert re.search(r"^MPI_Comm_split +ok +leak +- +leak +ok +ok", audit.out, re.M)
    assert audit.out.index("MPI_Intercomm_merge") < audit.out.index("1. ")
    assert re.search(r"^Faults: (\d+) of \1,", audit.err, re.M) and "\r" not in audit.err
    assert (
        "| `MPI_Comm_split` | ok | **leak** |"
        in (module_user.folder / "commfault-out/report.md").read_text()
    )


def test_every_replay_gives_its_finding(audit, module_user):
    for finding in audit.findings:
        assert finding["id"] in [again["id"] for again in module_user.replay(finding).findings]


def test_the_workload_has_every_constructor_of_the_table(user):
    table = (ROOT / "inject/calls.def").read_text()
    constructors = set(re.findall(r"^CONSTRUCTOR\((MPI_\w+)", table, re.M))
    constructors |= set(re.findall(r"^CALL\((MPI_\w+), \d+, MAKES, COMMUNICATOR", table, re.M))
    cases = "".join(path.read_text() for path in (ROOT / "audit_workload/cases").glob("*.c"))
    assert len(constructors) > 20
    assert [name for name in constructors if f'{{"{name}",' not in cases] == []


def test_doctor(user):
    doctor = user.commfault("doctor")
    assert doctor.status == 0, doctor
    for subject in ["nextcid", "fill_rest", "alloc", "communicator", "topology", "Valgrind"]:
        assert re.search(rf"^  {subject} +works", doctor.out, re.M)
    assert re.search(r"symbols +no: .*debug symbols", doctor.out)
