"""The mpi_call site, and the heap blocks that a program's clean-up loses."""
import pytest

from harness import marked_line, mpirun, summary


def sweep(user, job, *flags):
    return user.commfault("sweep", *flags, "--", *job)


def test_a_correct_clean_up_is_clean_after_every_call(user, program):
    result = sweep(user, mpirun(2, program("clean_up.c"), "set_up", 0), "--sites", "mpi_call", "--fork")
    assert result.status == 0, result
    for call in ["MPI_Comm_dup", "MPI_Type_commit", "MPI_Allreduce", "MPI_Type_free", "MPI_Comm_free"]:
        (scenario,) = [s for s in result.scenarios.values() if s["call"] == call]
        assert scenario["path"] == f"{call} returned error 17 without running"
        assert (scenario["outcome"], scenario.get("aborted")) == ("clean", None)


def test_a_careless_one_loses_the_datatype(user, program):
    job = mpirun(2, program("clean_up.c"), "set_up", 1)
    result = sweep(user, job, "--sites", "mpi_call", "--calls", "MPI_Type_*,MPI_Allreduce")
    assert result.defect["line"] == marked_line("clean_up.c", "row")
    assert result.defect["title"].endswith("after MPI_Type_commit fails")
    assert summary(user.replay(result.finding).findings) == ["leak:datatype"]


@pytest.mark.parametrize("call, received", [("MPI_Irecv", -1), ("MPI_Send", -1), ("MPI_Wait", 0)])
def test_the_error_goes_to_the_communicators_handler(user, program, call, received):
    result = user.inject(f"mpi_call:call={call},error=15", mpirun(1, program("clean_up.c"), "exchange"))
    assert result.out.startswith(f"handler of halo got 15\nreceived {received}\n"), result
    result.assert_clean()


def test_in_fortran_only_the_programs_own_calls_fail(user, program):
    job = mpirun(1, program("bindings.F90", "-DUSE_MODULE"))
    calls = {s["call"] for s in sweep(user, job, "--sites", "mpi_call", "--fork").scenarios.values()}
    assert "MPI_Comm_dup" in calls and not any(call and "c2f" in call for call in calls)


def test_the_default_handler_aborts(user, program):
    result = user.inject("mpi_call:call=MPI_Comm_size", mpirun(2, program("clean_up.c"), "set_up"))
    result.assert_clean()
    assert result.scenario["aborted"] and "open_solver" not in result.out


def test_some_ranks_only(user, program):
    job = mpirun(3, program("clean_up.c"), "set_up", 1)
    result = sweep(user, job, "--sites", "mpi_call", "--calls", "MPI_Allreduce", "--ranks", 1)
    (scenario,) = [s for s in result.scenarios.values() if s["site"]]
    assert scenario["rule"].endswith("ranks=1") and scenario["note"].startswith("Expected wait")


def test_valgrind_shows_the_block_that_only_the_error_path_loses(user, program):
    job = mpirun(1, program("clean_up.c"), "careless_set_up", 1)
    result = sweep(user, job, "--valgrind", "--sites", "comm_set")
    assert (summary(result.findings), result.finding["owner"]) == (["heap-leak"], "application")
    assert result.defect["line"] == marked_line("clean_up.c", "buffer")
    assert result.scenarios["no fault"]["outcome"] == "clean"


def test_valgrind_is_quiet_if_the_clean_up_frees_it(user, program):
    result = user.inject("comm_set", mpirun(1, program("clean_up.c"), "set_up", 0), "--valgrind")
    result.assert_clean()
    assert "Plain heap memory" not in result.out


def test_under_valgrind_the_stack_can_grow_after_a_fault(user, program):
    result = user.inject("comm_set", mpirun(1, program("deep_after_failure.c")), "--valgrind")
    result.assert_clean()
    assert "used x" in result.out
