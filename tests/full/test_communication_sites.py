"""The sites and losses that only Open MPI 5, or an edited build, can show."""
import pytest

from harness import functions, marked_line, summary
from open_mpis import DENSE_GROUPS, SOURCE_4, SOURCE_5, Edit, conda, drop

FAULT_TOLERANT = ["--with-ft", "ulfm", "--mca", "async_mpi_finalize", 1]


@pytest.mark.parametrize(
    "site, call", [("completion", "MPI_Comm_split_type"), ("add_procs", "MPI_Intercomm_create")]
)
def test_a_failure_that_open_mpi_5_handles_well_is_clean(user, site, call):
    scenario = conda("5.0.11").audit(user, "--calls", call, "--sites", site).scenarios[f"{call}/{site}"]
    assert scenario["outcome"] == "clean" and "the call returned error" in scenario["path"]


@pytest.mark.parametrize("version", ["3.1.4", "4.0.5", "4.1.6"])
def test_the_hooks_find_each_releases_tables(user, version):
    flags = ["--np", 2, "--calls", "MPI_Comm_split:reordered,MPI_Comm_join"]
    audit = conda(version).audit(user, *flags, "--sites", "collective,pmix")
    paths = " ".join(scenario.get("path", "") for scenario in audit.scenarios.values())
    assert audit.status == 1, audit
    assert all(f"({name}) failed" in paths for name in ["allgather", "iallreduce", "PMIx_Publish"])


def test_a_component_that_falls_back_has_swallowed_nothing(user):
    audit = conda("5.0.11").audit(user, "--calls", "MPI_Comm_split:han", "--sites", "nextcid")
    scenario = audit.scenarios["MPI_Comm_split:han/nextcid"]
    assert "the call returned success" in scenario["path"]
    assert "swallowed-error" not in summary(audit.findings)
    assert any("mca_coll_han_comm_create_new" in functions(finding["stack"]) for finding in audit.findings)


def test_a_request_that_was_freed_while_pending_is_not_lost(user):
    audit = conda("5.0.11").audit(
        user, "--np", 2, "--calls", "MPI_Comm_split:reordered", "--sites", "message"
    )
    scenario = audit.scenarios["MPI_Comm_split:reordered/message/2"]
    assert scenario["outcome"] == "clean" and "message (send) failed" in scenario["path"]


def test_faults_in_a_sessions_start_and_end(user):
    audit = conda("5.0.11").audit(user, "--np", 2, "--calls", "MPI_Session_*", "--sites", "pmix")
    assert audit.status in (0, 1), audit
    scenario = audit.scenarios["MPI_Session_init/pmix"]
    assert "(PMIx_Init) failed" in scenario["path"] and scenario["outcome"] != "not-reached"


def survive(user, program, open_mpi, forgets):
    job = open_mpi.job(3, *FAULT_TOLERANT, program("survivors.c"), "recover", forgets)
    result = user.inject("kill:call=MPI_Comm_dup,ranks=2", job, env=open_mpi.env)
    assert "done" in result.out and "rank 2 died before comm_set" in result.scenario["path"], result
    return result


def test_what_the_survivors_of_a_death_lose(user, program):
    result = survive(user, program, conda("5.0.11"), 1)
    (own,) = [finding for finding in result.findings if finding["owner"] == "application"]
    assert (own["stack"][0]["line"], own["ranks"]) == (marked_line("survivors.c", "everyone"), [0, 1])
    assert "ompi_errhandler_proc_failed_internal" in [defect["function"] for defect in result.defects]


def test_survivors_that_lose_nothing_are_clean(user, program):
    repairs = [
        Edit("errhandler/errhandler.c", 408, r"OBJ_RELEASE\(afp\);", r"\g<0> OBJ_RELEASE(group);"),
        Edit("communicator/comm.c", 1336, r"OBJ_RELEASE\(newcomp\)", "ompi_comm_free(&newcomp)"),
    ]
    survive(user, program, SOURCE_5.variant(user.folder / "variant", repairs), 0).assert_clean()


def test_an_audit_kills_the_last_rank_at_each_step(user):
    audit = conda("5.0.11").audit(user, "--sites", "kill", "--calls", "MPI_Comm_create:fault-tolerant")
    kills = [scenario for scenario in audit.scenarios.values() if scenario["site"]]
    assert audit.status == 1 and len(kills) >= 5, audit
    assert all("rank 3 died" in scenario["path"] for scenario in kills)
    assert "ompi_comm_create_w_info" in [defect["function"] for defect in audit.defects]


@pytest.mark.parametrize("passes, found", [(1, []), (10, ["leak:opal_cstring_t"])])
def test_what_is_lost_at_each_repeat_is_a_leak(user, program, passes, found):
    open_mpi = conda("5.0.11")
    result = user.run(open_mpi.job(2, program("repeated.c"), "guided_splits", passes), env=open_mpi.env)
    assert summary(result.findings) == found
    assert all((f["call"], f["count"]) == ("MPI_Comm_split_type", 2 * passes) for f in result.findings)


def test_a_datatype_lost_at_each_put(user, program):
    open_mpi = conda("4.0.1")
    job = open_mpi.job(2, "--mca", "osc", "pt2pt", program("repeated.c"), "puts_of_columns", 50)
    findings = user.run(job).findings
    assert {(*summary([finding]), finding["owner"]) for finding in findings} == {("leak:datatype", "mpi")}
    # Timing decides at which stack a put arrives, and a stack that lost only one is not reported.
    assert 90 <= sum(finding["count"] for finding in findings) <= 100


def test_a_dropped_release_of_any_class_is_found(user):
    variant = SOURCE_4.variant(user.folder / "variant", [drop("communicator/comm.c", 1475)])
    flags = ["--np", 1, "--calls", "MPI_Comm_dup:attributes", "--sites", "proc_resolve"]
    assert SOURCE_4.stock.audit(user, *flags, env=DENSE_GROUPS).findings == []
    assert set(summary(variant.audit(user, *flags, env=DENSE_GROUPS).findings)) == {"leak:opal_hash_table_t"}
