"""A program that carries on after an error as if it had none, and its twins that do not."""
import platform

import pytest

from harness import marked_line, mpirun

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="single steps need x86-64")

LEVELS = ["-O0", "-O2"]
THROWING = """
#include <mpi.h>
#include <cstdio>
static void check(int error) { if (error) throw error; }
int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    try { check(MPI_Barrier(MPI_COMM_WORLD)); } catch (int) { std::puts("caught"); }
    return MPI_Finalize();
}"""
FORTRAN = """\
program sums
use mpi
integer :: error, sum
call MPI_Init(error)
call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN, error)
call MPI_Barrier(MPI_COMM_WORLD, error)
call MPI_Allreduce(1, sum, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
call use_default_on(error, sum)
call MPI_Finalize(error)
end
subroutine use_default_on(error, sum)
integer :: error, sum
if (error /= 0) sum = 0
end
"""


def sweep(user, job, calls="MPI_Allreduce", *flags):
    return user.commfault("sweep", "--sites", "mpi_call", "--calls", calls, *flags, "--", *job)


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("behaviour", ["ignores", "drops_a_code", "drops_a_passed_code", "goes_on_to_abort"])
def test_an_ignored_error_is_found_at_the_line_that_drops_it(user, program, behaviour, level):
    job = mpirun(2, program("reactions.c", level), behaviour)
    result = sweep(user, job, "MPI_Allreduce,MPI_Comm_dup")
    (defect,) = [defect for defect in result.defects if defect["kind"] == "swallowed-error"]
    assert (result.status, defect["owner"], defect["function"]) == (1, "application", behaviour)
    assert defect["line"] == marked_line("reactions.c", behaviour)


def test_a_function_that_reports_success_is_found_though_its_test_fails(user, program):
    defect = sweep(user, mpirun(2, program("reactions.c"), "its_test_notices")).defect
    line = marked_line("reactions.c", "its_test_notices")
    assert (defect["function"], defect["line"]) == ("careless_sum", line)
    assert user.replay(defect).defect["id"] == defect["id"]


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(
    "behaviour",
    ["retries", "falls_back", "falls_back_in_a_helper", "checks_a_variable", "counts_and_fails", "stops"],
)
def test_a_handled_error_is_quiet(user, program, behaviour, level):
    result = sweep(user, mpirun(1, program("reactions.c", level), behaviour))
    assert (result.status, result.findings, result.report["warnings"]) == (0, [], []), result
    assert [scenario["outcome"] for scenario in result.scenarios.values()] == ["clean", "clean"]


def test_a_thrown_error_is_quiet(user):
    user.write("throwing.cpp", THROWING)
    assert user.shell("mpicxx", "-g", "throwing.cpp", "-o", "throwing").returncode == 0
    result = sweep(user, mpirun(1, "./throwing"), "MPI_Barrier")
    assert (result.status, len(result.scenarios)) == (0, 2), result


def test_the_ignored_error_of_a_free_is_a_warning(user, program):
    result = sweep(user, mpirun(2, program("reactions.c"), "ignores_a_free"), "MPI_Comm_free")
    (warning,) = result.report["warnings"]
    assert (result.status, warning["kind"]) == (0, "swallowed-error"), result
    assert warning["stack"][0]["line"] == marked_line("reactions.c", "ignores_a_free")
    for form in ["text", "markdown", "html"]:
        assert "ignores the error from" in user.render(form, "commfault-out")


def test_the_report_says_when_they_cannot_be_seen(user, program):
    job = mpirun(1, program("reactions.c"), "ignores")
    result = user.commfault("sweep", "--sites", "mpi_call", "--", *job, env={"COMMFAULT_STEP": "off"})
    assert result.findings == [] and any("Ignored errors" in limit for limit in result.report["limits"])


def test_a_forked_sweep_finds_it_too(user, program):
    defect = sweep(user, mpirun(2, program("reactions.c"), "ignores"), "MPI_Allreduce", "--fork").defect
    assert defect["line"] == marked_line("reactions.c", "ignores")


def test_fortran_overwrites_one_error_and_hands_another_to_a_helper(user):
    user.write("sums.f90", FORTRAN)
    assert user.shell("mpifort", "-g", "sums.f90", "-o", "sums").returncode == 0
    defect = sweep(user, mpirun(1, "./sums"), "*").defect
    assert (defect["calls"], defect["line"]) == (["MPI_Barrier"], 6)
