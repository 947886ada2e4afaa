"""Lost objects of the classes whose holders are not known, and plain blocks that Open MPI loses."""
import json

import pytest

from harness import IS_5, VERSION, mpirun, needs_4_1_4, needs_open_mpi_4, summary


@pytest.fixture(scope="module")
def audit(module_user):
    calls = "MPI_Comm_dup:attributes,MPI_Comm_dup:self,MPI_File_open,MPI_Comm_split:reordered"
    sites = "nextcid,add_comm,collective"
    return module_user.commfault("audit", "--np", 2, "--calls", calls, "--sites", sites)


@needs_4_1_4
def test_a_class_goes_by_the_name_in_its_descriptor(audit):
    lost = audit.findings_of("MPI_File_open/nextcid")
    assert summary(lost) == ["leak:communicator", "leak:opal_convertor_t"]


@needs_open_mpi_4
def test_what_a_lost_object_holds_is_no_finding_of_its_own(audit):
    findings = audit.findings_of("MPI_Comm_dup:attributes/add_comm")
    assert summary(findings) == ["leak:opal_hash_table_t", "leak:request"]
    (table,) = [finding for finding in findings if finding["class"] != "request"]
    assert [held["count"] for held in table["holds"] if held["class"].startswith("attribute_")] == [2]
    assert summary(audit.findings_of("MPI_Comm_dup:attributes/nextcid")) == ["leak:communicator"]


def test_nothing_is_lost_unless_a_step_fails(audit):
    with_findings = [s["id"] for s in audit.scenarios.values() if not s["site"] and s["outcome"] != "clean"]
    assert with_findings == ["MPI_File_open:no-ids"]


@needs_4_1_4
def test_a_suppression_can_name_such_a_class(audit, module_user):
    entry = "  - reason: known\n    class: opal_convertor_t\n"
    module_user.write("known.yaml", "format: 1\nsuppressions:\n" + entry)
    result = module_user.report("commfault-out", "--suppressions", "known.yaml")
    assert summary(result.report["suppressed"]) == ["leak:opal_convertor_t"]


def against_first_revision(user, report):
    """As if a release without the later checks had found nothing."""
    baseline = {name: value for name, value in report.items() if name not in ("revision", "defects")}
    baseline["findings"] = [f for f in report["findings"] if f.get("revision", 1) == 1][1:]
    baseline["scenarios"] = [{**s, "findings": []} for s in report["scenarios"] if s.get("revision", 1) == 1]
    return user.write("first.json", json.dumps(baseline))


@needs_open_mpi_4
def test_an_older_baseline_says_nothing_about_later_checks(audit, module_user):
    baseline = against_first_revision(module_user, audit.report)
    result = module_user.report("commfault-out", "--baseline", baseline)
    changes = {(f["class"], f["call"]): f["change"] for f in result.findings if f["kind"] == "leak"}
    assert changes["communicator", "MPI_Comm_dup"] == "new"
    assert changes["request", "MPI_Comm_dup"] == "not-compared"  # a later class
    assert changes["communicator", "MPI_Comm_split"] == "not-compared"  # a later case
    assert {f["change"] for f in result.findings if f["kind"] == "swallowed-error"} == {"not-compared"}
    for form in ["text", "markdown", "html"]:
        assert "Renew the baseline" in module_user.render(form, "commfault-out", "--baseline", baseline)


def test_later_checks_alone_do_not_fail_it_but_do_fail_a_renewed_one(user):
    flags = ["audit", "--np", 1, "--calls", "MPI_Comm_split", "--sites", "add_comm"]
    report = user.commfault(*flags).report
    assert user.commfault(*flags, "--baseline", against_first_revision(user, report)).status == 0
    renewed = json.loads((user.folder / "first.json").read_text()) | {"revision": report["revision"]}
    assert user.commfault(*flags, "--baseline", user.write("second.json", json.dumps(renewed))).status == 1


@pytest.mark.parametrize("behaviour", ["fill_caches", "puts_of_columns", "intercommunicators"])
def test_caches_and_free_lists_are_no_leaks(user, program, behaviour):
    if IS_5 and behaviour == "intercommunicators":
        pytest.skip("Open MPI 5 really loses a group there")
    windows = [] if IS_5 else ["--mca", "osc", "pt2pt"]
    result = user.run(mpirun(2, *windows, program("repeated.c"), behaviour, 30))
    result.assert_clean()
    assert "Plain heap memory was not checked" in result.out


def test_what_the_programs_leaks_hold_is_not_open_mpis_loss(user, program):
    result = user.run(mpirun(1, program("repeated.c"), "forget_holders", 30))
    assert summary(result.findings) == ["leak:communicator", "leak:datatype", "leak:info"]
    assert {finding["owner"] for finding in result.findings} == {"application"}


@pytest.mark.skipif(VERSION == "4.1.0", reason="it loses no block there")
def test_valgrind_shows_a_block_lost_without_a_fault(user, program):
    result = user.run(mpirun(2, program("repeated.c"), "intercommunicators", 6), "--valgrind")
    (finding,) = [f for f in result.findings if not (IS_5 and f["class"] == "group")]
    assert (finding["kind"], finding["owner"], finding["call"]) == (
        "heap-leak",
        "mpi",
        "MPI_Intercomm_create",
    )
    assert finding["count"] >= 5


@needs_4_1_4
def test_the_audit_finds_a_lost_block_and_none_of_the_caches(user):
    """Each of these calls opens a framework, whose variables and classes stay until the process ends."""
    calls = "MPI_Intercomm_create:overlapping,MPI_Cart_create:self,MPI_Win_allocate,MPI_File_open"
    for flags in [], ["--no-fork"]:
        audit = user.commfault("audit", "--np", 2, "--calls", calls, "--sites", "proc_resolve", *flags)
        (block,) = [finding for finding in audit.findings if finding["kind"] == "heap-leak"]
        assert block["scenarios"] == ["MPI_Intercomm_create:overlapping"]
        assert "mca_base_component_to_string" in [frame["function"] for frame in block["stack"]]
