import re

import pytest

from harness import (
    IS_5,
    LOST_AND_HANDED_OUT,
    ROOT,
    STEP_SITES,
    TRIGGERS,
    VERSION,
    check_known_results,
    counted_only,
    functions,
    known_results,
    needs_open_mpi_4,
    other_stack,
    summary,
)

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
    return module_user.commfault("audit", "--np", 2, "--calls", ",".join(CALLS), "--sites", STEP_SITES)


def test_every_known_result(audit):
    rows = known_results("5.0.11" if IS_5 else "4.1.4")
    # 5.0.7 also frees the local communicator too early there.
    rows = [row for row in rows if (VERSION, row[0]) != ("5.0.7", "MPI_Intercomm_create")]
    check_known_results(audit, rows)


def test_no_scenario_is_in_error(audit):
    assert audit.status == 1, audit
    assert audit.report["mpi"]["version"] == VERSION


def test_a_failed_split_is_one_finding_with_what_it_holds(audit):
    (finding,) = audit.causes_in("MPI_Comm_split/activate")
    assert (finding["kind"], finding["class"], finding["owner"]) == ("leak", "communicator", "mpi")
    assert (finding["call"], finding["count"], finding["ranks"]) == ("MPI_Comm_split", 2, [0, 1])
    assert finding["holds"] == [{"class": "group", "count": 2}, {"class": "proc", "count": 4}]
    assert audit.causes_in("MPI_Comm_split/nextcid") == [finding]


def test_frames_have_lines_or_else_offsets(audit):
    (finding,) = audit.causes_in("MPI_Comm_split/activate")
    innermost = finding["stack"][0]
    assert (innermost["function"], innermost["file"]) == ("ompi_comm_set_nb", None)
    assert "libmpi" in innermost["module"] and innermost["offset"] > 0
    own = next(frame for frame in finding["stack"] if frame["function"] == "split")
    assert own["file"].endswith("split_cases.c") and own["line"] > 0
    assert not any("libcommfault.so" in frame["module"] for frame in finding["stack"])


@needs_open_mpi_4
@pytest.mark.parametrize("topology", ["Cart", "Graph"])
def test_a_late_failure_of_activate_is_a_use_after_free(audit, topology):
    found = audit.causes_in(f"MPI_{topology}_create/coll_select")
    assert summary(found) == ["use-after-free", "use-after-free:communicator"]
    (finding,) = [finding for finding in found if finding["class"]]
    assert "ompi_comm_activate" in functions(other_stack(finding, "destroyed at"))
    assert functions(finding["stack"])[:2] == [
        "ompi_comm_free",
        f"mca_topo_base_{topology.lower()}_create",
    ]
    assert "ompi_comm_allocate" in functions(other_stack(finding, "made at"))


def test_sites_that_the_known_results_leave_out(audit):
    assert summary(audit.findings_of("MPI_Intercomm_merge/comm_set")) == ["leak:group"]
    assert summary(audit.findings_of("MPI_Comm_disconnect/free")) == ["swallowed-error"]
    assert summary(audit.findings_of("MPI_Comm_split_type:left-out/activate/2")) == LOST_AND_HANDED_OUT
    assert summary(audit.findings_of("MPI_Comm_split/add_comm")) == ["leak:request"]
    for scenario in ["MPI_Comm_dup/attr_copy", "MPI_Comm_split/coll_select", "MPI_Comm_free/free"]:
        assert audit.scenarios[scenario]["outcome"] == "clean"


def test_an_unreached_site_is_not_clean(audit):
    assert audit.scenarios["MPI_Comm_dup/fill_rest"]["outcome"] == "not-reached"


def test_waiting_for_a_failed_rank_is_no_hang(audit):
    name = "MPI_Comm_split:left-out/add_comm"
    assert audit.scenarios[name]["note"].startswith("Expected wait")
    assert summary(audit.findings_of(name)) == ["leak:request"]  # as when no rank is left out


def test_it_opens_with_the_defects_and_shows_progress(audit, module_user):
    parts = re.findall(r"^MPI_Comm_split (.*)", audit.text, re.M)  # the matrix is cut to fit a terminal
    assert re.match(r" +ok +leak +(- +)?leak +leak +ok", "".join(parts))
    listed = re.findall(r"^\d+\. .*", audit.text, re.M)[: len(audit.defects)]
    assert len(listed) == len(audit.defects)
    for line, defect in zip(listed, audit.defects):
        assert line.split()[1:3] == [defect["kind"], "mpi"] and line.endswith(defect["title"])
    assert audit.out.count("For source lines, use an Open MPI that was configured with") == 1
    assert re.search(r"^Faults: (\d+) of \1,", audit.err, re.M) and "\r" not in audit.err
    assert (
        "| `MPI_Comm_split` | ok | **leak** |"
        in (module_user.folder / "commfault-out/report.md").read_text()
    )


def defect_of(audit, scenario_id):
    (defect_id,) = {finding["defect"] for finding in counted_only(audit.findings_of(scenario_id))}
    return next(defect for defect in audit.defects if defect["id"] == defect_id)


def test_every_finding_is_in_one_defect_and_the_worst_comes_first(audit):
    grouped = [finding for defect in audit.defects for finding in defect["findings"]]
    assert sorted(grouped) == sorted(finding["id"] for finding in audit.findings)
    order = ["use-after-free", "over-release", "crash", "hang", "swallowed-error", "leak"]
    same_rank = {"heap-leak": "leak", "ref-leak": "leak", "bad-error-return": "swallowed-error"}
    ranks = [
        (TRIGGERS.index(defect["trigger"]), order.index(same_rank.get(defect["kind"], defect["kind"])))
        for defect in audit.defects
    ]
    assert ranks == sorted(ranks) and len(set(ranks)) >= 6


@needs_open_mpi_4
@pytest.mark.parametrize(
    "scenario, function",
    [
        ("MPI_Comm_split/activate", "ompi_comm_split_with_info"),
        ("MPI_Comm_dup/nextcid", "ompi_comm_dup_with_info"),
        ("MPI_Intercomm_merge/comm_set", "MPI_Intercomm_merge"),
        ("MPI_Cart_create/activate", "mca_topo_base_cart_create"),
        ("MPI_Comm_disconnect/free", "MPI_Comm_disconnect"),
        ("MPI_Comm_dup:inter/activate", "ompi_comm_set"),
    ],
)
def test_a_stripped_build_gives_the_function_and_an_offset(audit, scenario, function):
    defect = defect_of(audit, scenario)
    assert (defect["function"], defect["file"], defect["line"]) == (function, None, None)
    assert "libmpi" in defect["module"] and defect["offset"] > 0
    assert "static function" in " ".join(defect["notes"])


def test_calls_that_share_a_mistake_share_a_defect(audit):
    defect = defect_of(audit, "MPI_Comm_split/activate")
    assert defect == defect_of(audit, "MPI_Comm_split_type:left-out/activate/2")
    assert defect != defect_of(audit, "MPI_Comm_split:inter/comm_set")
    assert defect["calls"] == ["MPI_Comm_split", "MPI_Comm_split_type"]
    assert defect["title"] == (
        "ompi_comm_split_with_info returns without freeing the new communicator "
        "after nextcid or activate fails"
    )


def test_what_follows_from_a_swallowed_error_points_to_it(audit):
    (cause,) = audit.causes_in("MPI_Comm_idup/coll_select")
    effects = [f for f in audit.findings_of("MPI_Comm_idup/coll_select") if f != cause]
    assert summary(effects) == ["over-release:communicator", "use-after-free:communicator"]
    assert {(f["caused_by"], f["defect"]) for f in effects} == {(cause["id"], cause["defect"])}


def test_no_report_points_at_the_workload(audit, module_user):
    places = [f.get("location", "") for f in audit.findings]
    for text in [*places, audit.out, module_user.render("sarif", "commfault-out")]:
        assert not re.search(r"(loader|runner|parents|_cases)\.c", text)


def test_every_replay_gives_its_finding(audit, module_user):
    for finding in audit.findings:
        assert finding["id"] in [again["id"] for again in module_user.replay(finding).findings]


def test_the_workload_has_every_constructor_of_the_table(user):
    table = (ROOT / "inject/calls.def").read_text()
    constructors = set(re.findall(r"^CONSTRUCTOR\((MPI_\w+)", table, re.M))
    constructors |= set(re.findall(r"^CALL\((MPI_\w+), \d+, \S+, MAKES, COMMUNICATOR", table, re.M))
    cases = "".join(path.read_text() for path in (ROOT / "audit_workload/cases").glob("*.c"))
    assert len(constructors) > 20
    assert [name for name in constructors if f'{{"{name}",' not in cases] == []


def test_doctor(user):
    doctor = user.commfault("doctor")
    assert doctor.status == 0, doctor
    for subject in ["nextcid", "activate", "alloc", "communicator", "topology", "Valgrind"]:
        assert re.search(rf"^  {subject} +works", doctor.out, re.M)
    assert re.search(r"fill_rest +" + ("no: unreachable" if IS_5 else "works"), doctor.out)
    assert re.search(r"symbols +no: .*debug symbols", doctor.out)


def test_the_workload_loads_with_every_symbol_bound_at_once(user):
    """As in the packages that are linked with -z now. No release has every function of the cases."""
    flags = ["--np", 2, "--calls", "MPI_Comm_create", "--sites", "activate"]
    audit = user.commfault("audit", *flags, env={"LD_BIND_NOW": "1"})
    assert summary(audit.findings_of("MPI_Comm_create/activate")) == LOST_AND_HANDED_OUT, audit


def test_a_failure_that_all_ranks_were_given_is_followed_by_a_retry(audit):
    retry = audit.scenarios["MPI_Comm_dup/nextcid/retry"]
    assert (retry["outcome"], retry["follows"]) == ("clean", "MPI_Comm_dup/nextcid")
    assert audit.scenarios["MPI_Comm_idup/nextcid/retry"]["outcome"] == "not-reached"  # it has crashed


def test_steps_that_fail_for_real(audit):
    assert summary(audit.findings_of("MPI_Comm_split:no-ids")) == LOST_AND_HANDED_OUT
    assert summary(audit.findings_of("MPI_Comm_disconnect:refusing-delete")) == ["swallowed-error"]
    for case in ["MPI_Comm_split_type:no-ids", "MPI_Comm_free:refusing-delete"]:
        assert audit.scenarios[case]["outcome"] == "clean"


def test_the_default_audit_fails_the_constructors_own_allocations(user):
    audit = user.commfault("audit", "--np", 2, "--calls", "MPI_Cart_sub")
    failed = [scenario for scenario in audit.scenarios.values() if scenario["site"] == "alloc"]
    assert 4 <= len(failed) <= 30 and all(scenario["own_allocation"] for scenario in failed)
    own = [d for d in audit.defects if d["function"] == "mca_topo_base_cart_sub" and d["sites"] == ["alloc"]]
    assert {"use-after-free", "crash", "leak"} == {defect["kind"] for defect in own}
    assert [defect["rule"] for defect in own if defect["kind"] == "crash"] == ["unchecked-result"]
    assert any("--sites alloc fails them all" in limit for limit in audit.report["limits"])
    chosen = user.commfault("audit", "--np", 2, "--calls", "MPI_Cart_sub", "--sites", "comm_set")
    assert {scenario["site"] for scenario in chosen.scenarios.values()} == {None, "comm_set"}


def test_a_rank_that_others_wait_for_shows_what_it_has_lost(user):
    audit = user.commfault("audit", "--calls", "MPI_Comm_split:inter", "--sites", "message")
    waits = [name for name, s in audit.scenarios.items() if s.get("note", "").startswith("Expected wait")]
    lost = [name for name in waits if "leak:request" in summary(audit.findings_of(name))]
    assert 0 < len(lost) < len(waits), audit
