"""The sites inside a creation's communication, and in the calls that start and end MPI."""
import pytest

from harness import CORRECT, IS_5, functions, mpirun, needs_open_mpi_4, summary


def workload(user, case, ranks=2):
    library = user.shell("mpicc", "--showme:libdirs").stdout.split()[0] + "/libmpi.so"
    return mpirun(ranks, next(user.prefix.rglob("workload")), library, case)


@pytest.mark.parametrize(
    "site, call, step",
    [
        ("collective", "MPI_Comm_split", "collective (allgather)"),
        ("message", "MPI_Comm_split", "message (irecv)"),
        ("comm_request", "MPI_Comm_idup", "comm_request"),
    ],
)
def test_a_failure_that_open_mpi_handles_well_is_clean(user, site, call, step):
    result = user.inject(f"{site}:call={call}", workload(user, call, 4))
    result.assert_clean()
    assert f"{step} failed with out_of_resource, and the call returned error" in result.scenario["path"]


def test_a_failed_request_to_the_launcher_loses_only_the_list_of_members(user):
    result = user.inject("pmix:call=MPI_Comm_join", workload(user, "MPI_Comm_join", 4))
    assert (result.defect["kind"], result.defect["function"]) == ("heap-leak", "ompi_dpm_connect_accept")
    assert "pmix (PMIx_Publish) failed with out_of_resource, and the call" in result.scenario["path"]


@needs_open_mpi_4
@pytest.mark.parametrize(
    "rule, case, function",
    [
        ("collective", "MPI_Comm_disconnect", "MPI_Comm_disconnect"),
        ("collective", "MPI_Intercomm_merge", "MPI_Intercomm_merge"),
        ("completion", "MPI_Comm_dup", "opal_progress"),
        ("add_procs", "MPI_Intercomm_create", "ompi_comm_get_rprocs"),
        ("comm_request", "MPI_Comm_dup:inter", "ompi_comm_set_nb"),
        ("add_comm", "MPI_Init", "ompi_mpi_init"),
        ("pmix", "MPI_Finalize", "ompi_mpi_finalize"),
    ],
)
def test_an_error_that_open_mpi_drops(user, rule, case, function):
    result = user.inject(f"{rule}:call={case.partition(':')[0]}", workload(user, case))
    (defect,) = [defect for defect in result.defects if defect["kind"] == "swallowed-error"]
    assert defect["function"] == function, result


def test_a_failed_send_loses_the_receive_before_it(user):
    result = user.inject("message:call=MPI_Intercomm_create,nth=2", workload(user, "MPI_Intercomm_create"))
    assert (summary(result.findings), result.finding["count"]) == (["leak:request"], 2)
    assert result.defect["function"] == ("ompi_intercomm_create" if IS_5 else "MPI_Intercomm_create")


def test_a_caller_that_ignores_a_failed_receive_crashes_on_its_status_every_time(user):
    def audit():
        result = user.commfault("audit", "--calls", "MPI_Dist_graph_create", "--sites", "message")
        failed = [name for name, s in result.scenarios.items() if "(recv) failed" in s.get("path", "")]
        return {name: sorted(result.scenarios[name]["findings"]) for name in failed}, result

    first, result = audit()
    assert first and all("crash" in summary(result.findings_of(name)) for name in first), result
    assert audit()[0] == audit()[0] == first


def test_the_loop_over_distributed_graphs_is_free_of_open_mpis_race_for_tags(user):
    for _ in range(8):  # with the race, half of the launches hang
        assert user.shell("timeout", 60, *workload(user, "MPI_Dist_graph_create:repeated", 4)).returncode == 0


def test_the_others_may_wait_for_a_rank_whose_message_failed(user):
    result = user.inject("message:call=MPI_Comm_split,ranks=1", workload(user, "MPI_Comm_split", 3))
    result.assert_clean()
    assert result.scenario["note"].startswith("Expected wait")


@pytest.mark.parametrize("site", ["collective", "message", "completion"])
def test_the_programs_own_communication_never_fails(user, program, site):
    result = user.inject(f"{site}:times=all", mpirun(2, program("repeated.c"), "communicate_meanwhile"))
    assert result.out.count("the creation gave") == 2, result
    assert result.scenario["call"] == "MPI_Comm_idup"


def test_the_hooks_change_nothing_until_a_rule_fires(user, program):
    rules = ";".join(f"{site}:nth=1000000" for site in ["collective", "message", "pmix", "mpi_call"])
    result = user.inject(rules, mpirun(3, program("correct.c"), CORRECT))
    assert result.out.startswith("done") and not result.findings, result
    assert result.scenario["outcome"] == "not-reached"


def test_only_a_rule_that_names_it_fires_in_the_start(user, program):
    job = mpirun(2, program("correct.c"), "groups")
    assert user.inject("add_procs:call=MPI_*", job).scenario["outcome"] == "not-reached"
    result = user.inject("add_procs:call=MPI_Init_thread", job)
    result.assert_clean()
    assert result.scenario["aborted"] and "done" not in result.out


def test_a_sweep_takes_the_newer_sites_only_on_request(user, program):
    def sites(*flags):
        job = mpirun(2, program("fallible.c"), "loop", 1)
        return [s["site"] for s in user.commfault("sweep", "--fork", *flags, "--", *job).scenarios.values()]

    assert not {"collective", "message", "completion", "pmix", "mpi_call", "kill"} & set(sites())
    assert sites("--sites", "collective").count("collective") == 3


def test_an_audit_says_which_points_it_skips(user):
    flags = ["audit", "--np", 2, "--sites", "collective", "--calls", "MPI_Comm_create"]
    short, whole = user.commfault(*flags), user.commfault(*flags, "--repeats")
    assert set(short.scenarios) < set(whole.scenarios)
    assert all(whole.scenarios[name].get("rule") == s.get("rule") for name, s in short.scenarios.items())
    assert "--repeats fails them all" in short.out and "limits" not in whole.report


@needs_open_mpi_4
def test_a_crash_of_the_audit_without_a_fault_is_a_finding(user):
    result = user.commfault("audit", "--calls", "MPI_Comm_split_type:inter")
    assert (result.status, summary(result.findings)) == (1, ["crash"])
    assert "ompi_comm_split_type" in functions(result.finding["stack"]) and not result.scenario["site"]


def test_no_rank_is_killed_without_fault_tolerance(user, program):
    result = user.inject("kill:ranks=1", mpirun(2, program("fallible.c"), "loop", 1))
    assert result.status == 3 and "--with-ft ulfm" in result.scenario["note"]
