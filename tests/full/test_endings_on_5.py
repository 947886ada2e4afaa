"""Endings and faults that only Open MPI 5 can show. tests/jobs/test_recorded_endings.py has the others."""
import pytest

from harness import CACHE, marked_line, summary
from open_mpis import OpenMpi, conda


@pytest.fixture
def run(user, program):
    def run_on_5(source, words, *flags):
        open_mpi = conda("5.0.11")
        job = open_mpi.job(2, program(source, "-Wl,--no-as-needed"), *words)
        return user.run(job, *flags, env=open_mpi.env)

    return run_on_5


def test_ranks_that_all_got_the_error_and_then_wait_for_each_other_hang(run):
    result = run("endings.c", ["creates_twice"], "--inject", "completion:call=MPI_Comm_dup")
    assert "hang" in summary(result.findings) and result.scenario["ending"]["how"] == "hang", result
    twin = run("endings.c", ["creates_twice"], "--inject", "nextcid:call=MPI_Comm_dup,ranks=0")
    assert "hang" not in summary(twin.findings) and twin.scenario["note"].startswith("Expected wait"), twin


def test_a_fatal_error_does_not_hide_what_was_lost_before_it(run):
    result = run("endings.c", ["graph_on_a_grid"])
    ending = result.scenario["ending"]
    assert (ending["call"], ending["stack"][0]["line"]) == (
        "MPI_Neighbor_alltoall",
        marked_line("endings.c", "exchanges"),
    )
    assert (result.status, result.finding["call"]) == (1, "MPI_Dist_graph_create_adjacent"), result
    assert run("endings.c", ["graph_on_a_grid", 1]).scenario["ending"] == {"how": "exit", "status": 0}


def test_a_failed_call_goes_to_the_handler_that_it_was_given(run):
    result = run("sessions.c", [], "--inject", "mpi_call:call=MPI_Comm_create_from_group")
    result.assert_clean()
    assert result.scenario["ending"] == {"how": "exit", "status": 0}


def test_an_unreachable_launcher_is_no_hang(run):
    result = run("endings.c", ["frees_null", 1], "--inject", "pmix:call=MPI_Init_thread,error=unreach")
    assert "hang" not in summary(result.findings) and "(PMIx_Init) failed" in result.scenario["path"], result


@pytest.mark.parametrize("variant, error", [(":fault-tolerant", "proc_failed"), ("", "out_of_resource")])
def test_a_request_completes_with_the_error_of_a_dead_peer(user, variant, error):
    case = f"MPI_Comm_create{variant}"
    audit = conda("5.0.11").audit(user, "--np", 2, "--calls", case, "--sites", "completion")
    assert f"failed with {error}" in audit.scenarios[f"{case}/completion"]["path"]


def test_a_defect_of_open_mpi_is_one_however_many_tests_meet_it(user):
    mpi = OpenMpi(CACHE / "python-3.12")

    def run_tests(count, *flags, **options):
        test = "def test_{}():\n    MPI.COMM_WORLD.Create_graph([1, 2], [1, 0]).Free()\n"
        user.write("test_graph.py", "from mpi4py import MPI\n" + "".join(map(test.format, range(count))))
        job = mpi.job(2, mpi.prefix / "bin/python3", "-m", "pytest", "test_graph.py")
        return user.run(job, *flags, env=mpi.env, **options)

    assert len(run_tests(3, output="before").defects) == 1
    more = run_tests(4, "--baseline", "before")
    assert (more.status, more.defect["change"]) == (0, "unchanged"), more
